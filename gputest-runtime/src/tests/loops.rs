//! Loops that Mesa's software drivers cut short. Some are endless, so these run on no other driver.
#![cfg(target_os = "linux")]

use super::*;

fn open_software(backend: Backend) -> Session {
    open_first(|device| device.backend == backend && device.name.starts_with("llvmpipe"))
}

const COUNTED: &str =
    "var sum = 0u; for (var k = 0u; k < arrayLength(&x); k++) { sum += x[k]; } y[0] = sum;";

const RETURNING: &str = "var sum = 0u; var k = 0u;
    loop { if k == arrayLength(&x) { y[0] = sum; return; } sum += x[k]; k++; }";

fn sum(gpu: &Gpu, statement: &str, n: usize, error: u32) {
    let x = gpu.random::<u32>(n, 1..100);
    let y = gpu.output::<u32>(1);
    each_element(gpu, "u32", statement)
        .bind(&x)
        .bind(&y)
        .dispatch([1, 1, 1]);
    y.assert_eq([x.host().iter().sum::<u32>() + error]);
}

#[test]
fn a_right_kernel_is_not_blamed_for_a_cut_loop() {
    let mut sessions = [
        open_software(Backend::Vulkan),
        open_software(Backend::Vulkan).sanitizing(true),
        open_software(Backend::Gl),
    ];
    for session in &mut sessions {
        for statement in [COUNTED, RETURNING] {
            assert_clean(&run(session, |gpu| sum(gpu, statement, 60_000, 0)));
            let wrong = run(session, |gpu| sum(gpu, statement, 60_000, 1));
            assert_fails(&wrong, FailureKind::WrongValue, "1 of 1");
            let cut = run(session, |gpu| sum(gpu, statement, 70_000, 0));
            assert_fails(
                &cut,
                FailureKind::LoopCut,
                "the driver cut a loop of `main` short",
            );
        }
    }
}

#[test]
fn a_cut_loop_meets_must_fail_and_is_not_taken_for_the_outer_case() {
    let session = &mut open_software(Backend::Vulkan);
    let planted = |error: u32| {
        move |gpu: &Gpu| {
            let report = gpu.must_fail(|gpu| sum(gpu, COUNTED, 70_000, 0));
            assert!(
                report.starts_with("wrong value: the driver cut a loop"),
                "{report}"
            );
            sum(gpu, COUNTED, 100, error);
        }
    };
    assert_clean(&run(session, planted(0)));
    assert_fails(&run(session, planted(1)), FailureKind::WrongValue, "1 of 1");
}

#[test]
fn under_the_sanitizer_an_endless_loop_is_a_warning() {
    let session = &mut open_software(Backend::Vulkan).sanitizing(true);
    let after_a_copy = |rest: &'static str| {
        move |gpu: &Gpu| {
            let x = gpu.random::<u32>(8, 1..100);
            let y = gpu.output::<u32>(8);
            let kernel = each_element(gpu, "u32", &format!("y[i] = x[i]; {rest}"));
            kernel.bind(&x).bind(&y).dispatch([1, 1, 1]);
            y.assert_eq(x.host());
        }
    };
    let bounded = "for (var k = 3u; k >= 1u; k--) { y[i] = max(y[i], min(k, x[i])); }";
    assert_clean(&run(session, after_a_copy(bounded)));
    let wrapping = "for (var k = 3u; k >= 0u; k--) { y[i] = max(y[i], min(k, x[i])); }";
    let waiting = "loop { if y[i] == 0u { return; } y[i] = x[i]; }";
    for endless in [wrapping, waiting] {
        assert_warns(
            &run(session, after_a_copy(endless)),
            "loop-cut",
            "may never end",
        );
    }
}
