//! Expected values and data from NumPy files.

use gputest_runtime::prelude::*;

use crate::{copy, fails};

const MATRIX: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

/// A file of format 1.0, as NumPy documents it, whose header has these three Python literals.
fn file_with(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}");
    let header = format!("{header:<117}\n");
    let mut file = b"\x93NUMPY\x01\x00".to_vec();
    file.extend((header.len() as u16).to_le_bytes());
    file.extend(header.bytes());
    file.extend(data);
    file
}

fn file<T: Element>(descr: &str, shape: &str, values: &[T]) -> Vec<u8> {
    file_with(descr, "False", shape, bytemuck::cast_slice(values))
}

/// Checks two rows of three against a file.
fn check_matrix(gpu: &Gpu, file: &[u8]) {
    gpu.host(&MATRIX)
        .shape([2, 3])
        .assert_eq_npy(&gpu.npy_bytes(file));
}

#[gputest(category("smoke"))]
fn files_give_data_and_expected_values(gpu: &Gpu) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("matrix.npy");
    std::fs::write(&path, file("<f4", "(2, 3)", &MATRIX)).unwrap();
    let run = |gpu: &Gpu, error: f32| {
        let matrix = gpu.npy(&path);
        assert_eq!(matrix.shape(), [2, 3]);
        let mut data = matrix.to_vec::<f32>();
        data[5] += error;
        let output = gpu.output::<f32>(6);
        copy(gpu, &gpu.input(&data), &output);
        output
            .slice(..3)
            .assert_eq_npy(&gpu.npy_bytes(&file("<f4", "(3,)", &MATRIX[..3])));
        output.assert_close_npy(&matrix, Tolerance::absolute(0.25));
    };
    run(gpu, 0.25);
    // The output has no shape of its own, so the report takes the file's.
    fails(
        gpu,
        &["wrong value:", "[1, 2] (index 5) expected 6.0"],
        |gpu| run(gpu, 0.5),
    );

    fails(
        gpu,
        &["cannot read the file `", "absent.npy", "include_bytes!"],
        |gpu| {
            drop(gpu.npy("absent.npy"));
        },
    );
}

#[gputest(category("smoke"))]
fn shapes_of_files_are_checked(gpu: &Gpu) {
    check_matrix(gpu, &file("<f4", "(1, 2, 3)", &MATRIX));
    for shape in ["(3, 2)", "(6,)"] {
        fails(gpu, &["has the shape [2, 3]", "a shape mismatch"], |gpu| {
            check_matrix(gpu, &file("<f4", shape, &MATRIX));
        });
    }
    for (shape, len) in [("(5,)", 5), ("(0,)", 0)] {
        fails(gpu, &["a shape mismatch"], |gpu| {
            gpu.host(&MATRIX)
                .assert_eq_npy(&gpu.npy_bytes(&file("<f4", shape, &MATRIX[..len])));
        });
    }
    let single = gpu.npy_bytes(&file("<f4", "()", &[2.5f32]));
    gpu.host(&[2.5f32]).assert_eq_npy(&single);

    let rows = MATRIX.as_chunks::<3>().0;
    let of_vectors = gpu.npy_bytes(&file("<f4", "(2, 3)", &MATRIX));
    gpu.host(rows).assert_eq_npy(&of_vectors);
    gpu.host(&of_vectors.to_vec::<[f32; 3]>()).assert_eq(rows);
    let of_pairs = file("<f4", "(3, 2)", &MATRIX);
    fails(gpu, &["a shape mismatch"], |gpu| {
        gpu.host(rows).assert_eq_npy(&gpu.npy_bytes(&of_pairs))
    });
    fails(gpu, &["elements of 3 scalars"], |gpu| {
        drop(gpu.npy_bytes(&of_pairs).to_vec::<[f32; 3]>())
    });
}

#[gputest(category("smoke"))]
fn types_of_files_are_checked(gpu: &Gpu) {
    check_matrix(gpu, &file("<f8", "(2, 3)", &MATRIX.map(f64::from)));
    let singles = file("<f4", "(6,)", &MATRIX);
    gpu.host(&MATRIX.map(f16::from_f32))
        .assert_eq_npy(&gpu.npy_bytes(&singles));
    gpu.host(&gpu.npy_bytes(&singles).to_vec::<bf16>())
        .assert_eq(MATRIX.map(f64::from));

    let counts = |values: [f64; 2]| file("<f8", "(2,)", &values);
    gpu.host(&[1u32, 2])
        .assert_eq_npy(&gpu.npy_bytes(&counts([1.0, 2.0])));
    fails(gpu, &["holds u32", "holds f64: a type mismatch"], |gpu| {
        gpu.host(&[1u32, 2])
            .assert_eq_npy(&gpu.npy_bytes(&counts([1.25, 2.0])));
    });

    // The bytes are the right ones.
    fails(
        gpu,
        &["holds f32", "holds u32", "astype(np.float32)"],
        |gpu| {
            check_matrix(gpu, &file("<u4", "(2, 3)", &MATRIX));
        },
    );
    fails(gpu, &["holds f16: a type mismatch"], |gpu| {
        check_matrix(gpu, &file("<f2", "(2, 3)", &MATRIX.map(f16::from_f32)));
    });
    fails(gpu, &["i32 is asked for"], |gpu| {
        drop(gpu.npy_bytes(&singles).to_vec::<i32>())
    });
    fails(gpu, &["round the values to bf16"], |gpu| {
        drop(
            gpu.npy_bytes(&file("<f4", "(1,)", &[0.1f32]))
                .to_vec::<bf16>(),
        );
    });
    for descr in ["|b1", "<c8", "|O", "<U1"] {
        fails(gpu, &["which are not numbers", "astype"], |gpu| {
            check_matrix(gpu, &file(descr, "(2, 3)", &MATRIX));
        });
    }
}

#[gputest(category("smoke"))]
fn other_orders_are_converted(gpu: &Gpu) {
    let big_endian = MATRIX.map(f32::to_be_bytes);
    check_matrix(gpu, &file(">f4", "(2, 3)", &big_endian));

    let in_fortran_order =
        |values: &[f32]| file_with("<f4", "True", "(2, 3)", bytemuck::cast_slice(values));
    check_matrix(gpu, &in_fortran_order(&[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]));
    fails(gpu, &["4 of 6"], |gpu| {
        check_matrix(gpu, &in_fortran_order(&MATRIX))
    });

    let volume = file_with(
        "|u1",
        "True",
        "(2, 3, 2)",
        &[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11],
    );
    gpu.host(&gpu.npy_bytes(&volume).to_vec::<u8>())
        .assert_eq(0..12);
}

#[gputest(category("smoke"))]
fn damaged_files_are_refused(gpu: &Gpu) {
    let sound = file("<f4", "(2, 3)", &MATRIX);
    check_matrix(gpu, &sound);
    let refuses = |words: &str, file: &[u8]| {
        fails(
            gpu,
            &["test: the file given on line", words, "help:"],
            |gpu| check_matrix(gpu, file),
        );
    };
    refuses("is empty", &[]);
    refuses("is not a NumPy file", b"1.0, 2.0, 3.0");
    refuses("np.savez", b"PK\x03\x04");
    refuses("header that is damaged or cut off", &sound[..40]);
    refuses(
        "promises 24 bytes of data, and 23 follow",
        &sound[..sound.len() - 1],
    );
    refuses("after the end of its array", &sound.repeat(2));
    refuses(
        "too large",
        &file("<f4", "(4294967296, 4294967296)", &MATRIX),
    );
    for len in 1..sound.len() {
        refuses("", &sound[..len]);
    }
}

#[gputest(category("smoke"))]
fn a_host_test_reads_files_too(host: &gputest_runtime::Host) {
    let contents = file("<f4", "(2, 3)", &MATRIX);
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, &contents).unwrap();
    host.values(&MATRIX).assert_eq_npy(&host.npy(&saved));

    let report = host.must_fail(|host| {
        let mut wrong = MATRIX;
        wrong[5] += 1.0;
        host.values(&wrong)
            .assert_eq_npy(&host.npy_bytes(&contents));
    });
    assert!(report.contains("[1, 2] (index 5) expected 6.0"), "{report}");
}
