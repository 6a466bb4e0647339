//! A test that catches the panic of a failed check, as proptest does.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::collection::vec;
use proptest::test_runner::Config;

use super::*;

/// Doubles `data` with a kernel that is wrong for every value above `largest_right`.
fn double(gpu: &Gpu, data: &[u32], largest_right: u32) {
    let x = gpu.input(data);
    let y = gpu.output::<u32>(data.len());
    each_element(
        gpu,
        "u32",
        &format!("y[i] = 2 * min(x[i], {largest_right}u);"),
    )
    .bind(&x)
    .bind(&y)
    .dispatch([1, 1, 1]);
    y.assert_eq(data.iter().map(|value| 2 * value));
}

fn double_many_inputs(gpu: &Gpu, largest_right: u32) {
    let config = Config {
        cases: 32,
        failure_persistence: None,
        ..Config::default()
    };
    proptest::proptest!(config, |(data in vec(1..100u32, 1..60))| {
        double(gpu, &data, largest_right);
    });
}

fn ignore_failure(body: impl FnOnce()) {
    assert!(catch_unwind(AssertUnwindSafe(body)).is_err());
}

#[test]
fn the_report_is_of_the_smallest_input() {
    let mut session = open();
    let outcome = run(&mut session, |gpu| double_many_inputs(gpu, 6));
    assert_fails(&outcome, FailureKind::WrongValue, "minimal failing input");
    let failure = outcome.failure.unwrap();
    let report: String = failure.to_string().split_whitespace().collect();
    assert!(report.contains("data=[7,]"), "{failure}");
    assert_eq!(failure.diagnostic.mismatch.unwrap().shape, [1]);

    assert_clean(&run(&mut session, |gpu| double_many_inputs(gpu, 100)));
}

#[test]
fn a_caught_failure_fails_the_case_whatever_passes_after_it() {
    let mut session = open();
    let outcome = run(&mut session, |gpu| {
        ignore_failure(|| gpu.check(false, "planted"));
        copy(gpu);
    });
    assert_fails(&outcome, FailureKind::WrongValue, "planted");
    assert_clean(&run(&mut session, copy));
}

#[test]
fn must_fail_neither_takes_a_caught_failure_nor_counts_it() {
    let outcome = run(&mut open(), |gpu| {
        ignore_failure(|| gpu.check(false, "outer"));
        let report = gpu.must_fail(|gpu| gpu.check(false, "inner"));
        assert!(report.contains("inner") && !report.contains("outer"));
    });
    let failure = outcome.failure.unwrap();
    assert_eq!(failure.diagnostic.headline, "outer");
    assert!(failure.diagnostic.details.is_empty(), "{failure}");
}

#[test]
fn wrong_values_do_not_hide_a_caught_fault_of_another_kind() {
    let outcome = run(&mut open(), |gpu| {
        ignore_failure(|| {
            let _kernel = gpu.kernel("no shader");
        });
        gpu.check(false, "its effect");
    });
    assert_fails(&outcome, FailureKind::Validation, "had 2 in all");
}
