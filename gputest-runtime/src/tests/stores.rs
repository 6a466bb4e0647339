//! A report on a wrong value names the line and the invocation that have stored it.

use bytemuck::{Pod, Zeroable};
use wgpu::{BufferUsages, ShaderSource};

use super::libraries::{commands, module};
use super::*;

/// What the report says of who has stored the first wrong element.
fn stored(session: &mut Session, body: impl Fn(&Gpu)) -> Option<String> {
    let failure = run(session, body).failure.unwrap();
    assert_eq!(failure.kind, FailureKind::WrongValue, "{failure}");
    let mut details = failure.diagnostic.details.into_iter();
    Some(
        details
            .find(|it| it.label == gputest_metadata::diagnostic::Label::Stored)?
            .text,
    )
}

/// Runs each statement as a dispatch of 128 invocations, and expects a copy from element `first` on.
fn copy_by(statements: &[&str], first: usize) -> impl Fn(&Gpu) {
    move |gpu| {
        let x = gpu.random::<u32>(100, 1..1000);
        let y = gpu.output::<u32>(100);
        for statement in statements {
            each_element(gpu, "u32", statement)
                .bind(&x)
                .bind(&y)
                .dispatch([2, 1, 1]);
        }
        // Its stores are to the same offset of a buffer of the same size.
        let other = gpu.scratch::<u32>(100);
        each_element(gpu, "u32", "y[i] = 5u;")
            .bind(&x)
            .bind(&other)
            .dispatch([2, 1, 1]);
        y.slice(first..).assert_eq(&x.host()[first..]);
    }
}

#[test]
fn the_last_dispatch_that_stored_the_element_is_named() {
    let stray = "if i == 66u { y[i + 4u] = 0u; }";
    let expected = "at wgsl:5: y[i + 4u] = 0u\nby invocation (66, 0, 0) of `main`, which is (2, 0, 0) in workgroup (1, 0, 0)";
    for mut session in [open(), open().sanitizing(true)] {
        for first in [0, 50] {
            let statements = ["y[i] = x[i];", stray, "if i == 3u { y[i] = x[i]; }"];
            assert_eq!(
                stored(&mut session, copy_by(&statements, first)).unwrap(),
                expected
            );
        }
    }
}

#[test]
fn an_element_that_nothing_stored_names_nobody_and_one_that_many_did_counts_them() {
    let session = &mut open();
    assert_eq!(
        stored(session, copy_by(&["if i > 0u { y[i] = x[i]; }"], 0)),
        None
    );
    let many = stored(session, copy_by(&["y[0] = 0u;"], 0)).unwrap();
    assert!(many.contains("are the last of the 100 stores"), "{many}");
    let four = "if i == 0u { y[0] = 1u; y[0] = 2u; y[0] = 3u; y[0] = 4u; }";
    let last = stored(session, copy_by(&[four], 0)).unwrap();
    let stores = ["= 1u", "= 2u", "= 3u", "= 4u"].map(|store| last.find(store));
    assert!(stores[0].is_none() && stores[1].is_some(), "{last}");
    assert!(stores.is_sorted(), "{last}");
}

#[test]
fn a_member_is_traced_through_structs_matrices_and_vectors() {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Body {
        id: [u32; 2],
        turn: [[f32; 2]; 2],
    }
    let source = "struct Body { id: vec2u, turn: mat2x2f }
        @group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
        fn skew(i: u32, row: u32) { bodies[i].turn[1][row] = 3.0; }
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) group: vec3u) {
            if group.y == 0u { bodies[2].id.y = 1u; }
            if group.y == 1u { skew(2u, 0u); }
            if group.y == 2u { skew(2u, 1u); }
        }";
    let lines = stored(&mut open(), |gpu| {
        let mut expected = [Body::zeroed(); 4];
        let bodies = gpu.in_out(&expected);
        gpu.kernel(source).bind(&bodies).dispatch([1, 3, 1]);
        expected[2] = Body {
            id: [0, 1],
            turn: [[0.0, 0.0], [3.0, 4.0]],
        };
        bodies.assert_eq(expected);
    });
    let expected = "at wgsl:3: bodies[i].turn[1][row] = 3.0\nby invocation (0, 2, 0) of `main`, which is (0, 0, 0) in workgroup (0, 2, 0)";
    assert_eq!(lines.unwrap(), expected);
}

#[test]
fn a_strided_element_is_traced_to_its_place_in_the_buffer() {
    let lines = stored(&mut open(), |gpu| {
        let x = gpu.input(&[1u32]);
        let y = gpu.output::<u32>(2).strided(5, [3]);
        let statement = "if i == 5u || i == 8u { y[i] = x[0]; }";
        each_element(gpu, "u32", statement)
            .bind(&x)
            .bind(&y)
            .dispatch([1, 1, 1]);
        y.assert_eq([1, 2]);
    });
    assert!(lines.unwrap().contains("by invocation (8, 0, 0)"));
}

#[test]
fn a_librarys_store_is_named_with_no_flag() {
    let source = "@group(0) @binding(0) var<storage> x: array<u32>;
        @group(0) @binding(1) var<storage, read_write> y: array<atomic<u32>>;
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {
            atomicAdd(&y[i], x[i]);
        }";
    let library = |gpu: &Gpu, y: &wgpu::Buffer| {
        let module = module(gpu.device(), ShaderSource::Wgsl(source.into()));
        let x = gpu.input(&[1u32, 5]);
        gpu.queue()
            .submit([commands(gpu.device(), &module, [x.buffer(), y])]);
    };
    let in_our_buffer = |gpu: &Gpu| {
        let y = gpu.in_out(&[0u32, 0]);
        library(gpu, y.buffer());
        y.assert_eq([1, 2]);
    };
    let in_its_own = |gpu: &Gpu| {
        let y = gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 8,
            usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        library(gpu, &y);
        gpu.download_byte_range::<u32>(&y, 4..).assert_eq([2]);
    };
    let session = &mut open();
    for body in [&in_our_buffer as &dyn Fn(&Gpu), &in_its_own] {
        let lines = stored(session, body).unwrap();
        assert!(lines.starts_with("at gather:4: atomicAdd"), "{lines}");
        assert!(lines.contains("by invocation (1, 0, 0)"), "{lines}");
    }
    assert_clean(&run(session, copy));
}
