//! The warnings and the saved files of host values, and of results in any order.

use super::*;
use crate::{Tolerance, bf16};

fn ramp() -> Vec<f32> {
    (1..=40).map(|index| index as f32).collect()
}

#[test]
fn host_values_get_the_warnings_of_an_output() {
    let session = &mut open();
    assert_clean(&run(session, |gpu| {
        let values = gpu.host(&ramp());
        values.assert_eq(ramp());
        values.assert_eq(ramp());
    }));

    let constant = run(session, |gpu| gpu.host(&[3u32; 16]).assert_eq([3; 16]));
    assert_warns(&constant, "weak-check", "every expected value");
    let wide = run(session, |gpu| {
        gpu.host(&ramp())
            .assert_close(ramp(), Tolerance::absolute(30.0));
    });
    assert_warns(&wide, "weak-check", "would also pass the constant");
    let nan = run(session, |gpu| {
        let values = gpu.host(&[f32::NAN]).read();
        gpu.check(values[0].max(0.0) == 0.0, "it is positive");
    });
    assert_warns(&nan, "nan-in-read", "the result made on line");
}

#[test]
fn any_order_cannot_show_that_work_in_place_was_done() {
    let session = &mut open();
    let reversed: Vec<f32> = ramp().into_iter().rev().collect();
    let overwrite = |gpu: &Gpu, start: &[f32]| {
        let results = gpu.in_out(start);
        each_element(gpu, "f32", "y[i] = x[i];")
            .bind(&gpu.input(&reversed))
            .bind(&results)
            .dispatch([1, 1, 1]);
        results.assert_eq_unordered(ramp());
        results
    };
    assert_clean(&run(session, |gpu| {
        overwrite(gpu, &[0.0; 40]);
    }));
    let only_moved = run(session, |gpu| {
        overwrite(gpu, &ramp());
    });
    assert_warns(
        &only_moved,
        "weak-check",
        "held the expected values already",
    );
    assert_clean(&run(session, |gpu| {
        overwrite(gpu, &ramp()).assert_eq(&reversed)
    }));
}

#[test]
fn saved_files_load() {
    let session = &mut open();
    let directory = tempfile::tempdir().unwrap();
    let saving = CaseRun {
        save_buffers: Some(directory.path()),
        ..PLAIN
    };
    let halves = [[1.5, 2.0], [3.0, -4.0]].map(|pair| pair.map(bf16::from_f32));
    let words = [1u128, 2];
    let outcome = run_as(session, &saving, &Requirements::new(), &|gpu| {
        drop(gpu.input(&halves).label("data"));
        gpu.host(&halves).label("halves").assert_eq(halves);
        gpu.host(&words).label("words").assert_eq(words);
        gpu.host(&[1u32, 2])
            .label("counts")
            .shape([2, 1])
            .assert_eq([1.0, 2.0]);
        gpu.host(&[1u32]).label("short").assert_eq_unordered([2, 1]);
    });
    assert_fails(&outcome, FailureKind::WrongValue, "1 is missing");

    assert_clean(&run(session, |gpu| {
        let load = |name: &str| gpu.npy(directory.path().join(format!("{name}.npy")));
        assert_eq!(load("0-data.input").to_vec::<[bf16; 2]>(), halves);
        for view in ["expected", "found"] {
            gpu.host(&halves)
                .assert_eq_npy(&load(&format!("1-halves.{view}")));
            gpu.host(&words)
                .assert_eq_npy(&load(&format!("2-words.{view}")));
            gpu.host(&[1u32, 2])
                .assert_eq_npy(&load(&format!("3-counts.{view}")));
        }
        assert_eq!(load("4-short.expected").to_vec::<u32>(), [2, 1]);
    }));
}

#[test]
fn an_object_of_an_unknown_device_is_refused() {
    use wgpu::BufferUsages;

    let session = &mut open();
    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, _queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    for usage in [
        BufferUsages::COPY_SRC,
        BufferUsages::STORAGE,
        BufferUsages::MAP_READ,
    ] {
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage,
            mapped_at_creation: false,
        });
        let outcome = run(session, |gpu| gpu.download::<u32>(&buffer).assert_eq([0]));
        let report = outcome.failure.expect("it is refused").to_string();
        assert!(report.contains("must belong to"), "{report}");
    }
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        usage: wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::TEXTURE_BINDING,
        ..crate::compat::plain_texture()
    });
    let outcome = run(session, |gpu| {
        gpu.download_texture::<u32>(&texture).assert_eq([0]);
    });
    assert_fails(&outcome, FailureKind::Validation, "must belong to");
    assert_clean(&run(session, copy));
}
