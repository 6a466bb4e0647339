//! `debugPrintf` and `debugAssert`, through `gpu.kernel` and through a library.

use std::cell::RefCell;

use wgpu::{Features, ShaderSource};

use super::libraries::{dispatch, module};
use super::*;

/// Two invocations run `statements`, and then each copies its element.
fn shader(directives: &str, statements: &str) -> String {
    format!(
        "enable wgpu_debug_printf; {directives}
        @group(0) @binding(0) var<storage> x: array<u32>;
        @group(0) @binding(1) var<storage, read_write> y: array<u32>;
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {{
            {statements}
            y[i] = x[i];
        }}"
    )
}

fn copy_with(gpu: &Gpu, source: &str) {
    let x = gpu.input(&[7u32, 9]);
    let y = gpu.output::<u32>(2);
    gpu.kernel(source).bind(&x).bind(&y).dispatch([1, 1, 1]);
    y.assert_eq([7, 9]);
}

/// The lines that the body's shaders have printed by its end.
fn printed(session: &mut Session, requirements: &Requirements, body: impl Fn(&Gpu)) -> Vec<String> {
    let lines = RefCell::new(Vec::new());
    let outcome = session.run(&PLAIN, requirements, &|run| {
        body(&Gpu::new(run));
        let mut own = Vec::new();
        let printer = run.printer().unwrap();
        printer.finish(&run.device().readback, &mut own).unwrap();
        lines.replace(own);
    });
    assert_clean(&outcome);
    lines.take()
}

#[test]
fn lines_name_their_place_and_invocation_and_keep_their_order() {
    let first = shader(
        "",
        r#"debugPrintf("a %u %03d", x[i], -i32(i)); debugPrintf("b %.2f%%\n", f32(x[i]) / 4);"#,
    );
    let second = shader(
        "",
        r#"if i == 1 { debugPrintf("%x %e %g", 255, 1500.0, 0.25); }"#,
    );
    let both = |gpu: &Gpu| {
        copy_with(gpu, &first);
        copy_with(gpu, &second);
    };
    let expected = [
        "wgsl:5 (0, 0, 0): a 7 000",
        "wgsl:5 (0, 0, 0): b 1.75%",
        "wgsl:5 (1, 0, 0): a 9 -01",
        "wgsl:5 (1, 0, 0): b 2.25%",
        "wgsl:5 (1, 0, 0): ff 1.500000e+03 0.25",
    ];
    let last_adapter = Backend::ALL
        .into_iter()
        .flat_map(probe)
        .rfind(|it| it.unusable.is_none());
    let on_last_adapter = Session::open(&last_adapter.unwrap()).unwrap();
    for mut session in [
        open(),
        open().sanitizing(true),
        open().with_coverage(true),
        on_last_adapter,
    ] {
        assert_eq!(printed(&mut session, &Requirements::new(), both), expected);
    }
}

#[test]
fn wide_and_narrow_numbers_are_printed_whole() {
    let features = Features::SHADER_F16 | Features::SHADER_F64 | Features::SHADER_INT64;
    let source = shader(
        &format!("enable f16; {}", crate::compat::ENABLE_F64),
        r#"if i == 0 { debugPrintf("%f %.17g %lx %ld", f16(x[0]) / 2, f64(x[0]) * 1e300lf, u64(x[0]) << 40, -(i64(x[0]) << 40)); }"#,
    );
    let session = &mut open_first(|device| device.features.contains("SHADER_F64"));
    let lines = printed(session, &Requirements::new().requires(features), |gpu| {
        copy_with(gpu, &source)
    });
    let expected = "wgsl:5 (0, 0, 0): 3.500000 6.9999999999999998e+300 70000000000 -7696581394432";
    assert_eq!(lines, [expected]);
}

#[test]
fn a_flood_is_bounded_and_hides_no_assertion() {
    let flood = r#"for (var k = 0u; k < 500u; k++) { debugPrintf("%u", k); }"#;
    let session = &mut open();
    let lines = printed(session, &Requirements::new(), |gpu| {
        copy_with(gpu, &shader("", flood))
    });
    assert_eq!(lines.len(), 257);
    assert!(lines[256].starts_with("744 more lines"), "{}", lines[256]);

    let source = shader(
        "",
        &format!(r#"{flood} debugAssert(x[i] < 9u, "x is %u", x[i]);"#),
    );
    let outcome = run(session, |gpu| copy_with(gpu, &source));
    assert_fails(
        &outcome,
        FailureKind::WrongValue,
        "an assertion fails at wgsl:5: x is 9",
    );
    assert_fails(
        &outcome,
        FailureKind::WrongValue,
        "invocation (1, 0, 0) of `main`",
    );
}

#[test]
fn a_librarys_assertion_is_checked_with_no_flag() {
    let on_case_device = |gpu: &Gpu, source: &str| {
        let module = module(gpu.device(), ShaderSource::Wgsl(source.into()));
        dispatch(gpu, gpu.device(), gpu.queue(), &module);
    };
    let on_own_device = |gpu: &Gpu, source: &str| {
        let descriptor = wgpu::DeviceDescriptor::default();
        let (device, queue) = gpu
            .block_on(gpu.adapter().request_device(&descriptor))
            .unwrap();
        dispatch(
            gpu,
            &device,
            &queue,
            &module(&device, ShaderSource::Wgsl(source.into())),
        );
        device.destroy();
    };
    let all_features = Requirements::new().adapter_features();
    for mut session in [open(), open().sanitizing(true)] {
        for library in [&on_case_device as &dyn Fn(&Gpu, &str), &on_own_device] {
            let mut with = |statement| {
                run_as(&mut session, &PLAIN, &all_features, &|gpu| {
                    library(gpu, &shader("", statement))
                })
            };
            assert_clean(&with("debugAssert(i < 2u);"));
            assert_fails(
                &with("debugAssert(i < 1u);"),
                FailureKind::WrongValue,
                "gather:5: debugAssert(i < 1u)",
            );
        }
    }
}

#[test]
fn a_kernel_with_every_buffer_that_it_may_have_can_print() {
    let with_buffers = |count: u32, limit: u32| {
        let declare = |n| format!("@group(0) @binding({n}) var<storage, read_write> b{n}: u32;");
        let declarations: String = (0..count).map(declare).collect();
        let stores: String = (0..count).map(|n| format!("b{n} = 1u;")).collect();
        let source = format!(
            "enable wgpu_debug_printf; {declarations}
            @compute @workgroup_size(1) fn main() {{ {stores} debugAssert(b0 < {limit}u); }}"
        );
        run(&mut open(), |gpu| {
            let buffers = Vec::from_iter((0..count).map(|_| gpu.scratch::<u32>(1)));
            buffers
                .iter()
                .fold(gpu.kernel(&source), Kernel::bind)
                .dispatch([1, 1, 1]);
            gpu.check(buffers[0].read() == [1], "");
        })
    };
    assert_clean(&with_buffers(8, 2));
    assert_fails(
        &with_buffers(8, 1),
        FailureKind::WrongValue,
        "an assertion fails",
    );
    assert_fails(&with_buffers(9, 2), FailureKind::Validation, "limit");
}

#[test]
fn printing_hides_no_race_from_the_sanitizer() {
    let with_barrier = |barrier: &str| {
        let statements = format!(
            r#"debugPrintf("%u", i); if i == 0 {{ atomicStore(&total, 0u); }} {barrier} atomicAdd(&total, 1u);"#
        );
        let source = shader("var<workgroup> total: atomic<u32>;", &statements);
        run(&mut open().sanitizing(true), |gpu| copy_with(gpu, &source))
    };
    assert_clean(&with_barrier("workgroupBarrier();"));
    assert_fails(&with_barrier(""), FailureKind::Sanitizer, "total");
}

#[test]
fn a_bad_call_is_refused_with_its_line() {
    let session = &mut open();
    let outcome = run(session, |gpu| {
        copy_with(gpu, &shader("", r#"debugPrintf("%s", i);"#))
    });
    assert_fails(&outcome, FailureKind::Validation, "wgsl:5: in a format");
    let outcome = run(session, |gpu| {
        copy_with(gpu, &shader("", "debugAssert(i);"))
    });
    assert_fails(&outcome, FailureKind::Validation, "debugAssert(i)");
}
