//! What the word `own_verdict` excuses, and what it does not.

use super::*;
use crate::api::accept_own_verdict;

fn assert_on_the_host(gpu: &Gpu) {
    assert_eq!(gpu.scratch_from(&[7u32]).read(), [7]);
}

fn compare_an_empty_output(gpu: &Gpu) {
    gpu.output::<u32>(0).assert_eq([0u32; 0]);
}

/// A filter that keeps none of its many elements.
fn compare_an_empty_slice(gpu: &Gpu) {
    let x = gpu.input(&[1u32; 1000]);
    let y = gpu.output::<u32>(1000);
    each_element(gpu, "u32", "if x[i] > 1 { y[i] = x[i]; }")
        .bind(&x)
        .bind(&y)
        .dispatch([16, 1, 1]);
    y.slice(..0).assert_eq([0u32; 0]);
}

fn run_with_the_word(session: &mut Session, body: impl Fn(&Gpu)) -> Outcome {
    run(session, |gpu| {
        accept_own_verdict(gpu);
        body(gpu);
    })
}

#[test]
fn a_test_without_a_check_passes_only_with_the_word() {
    let mut session = open();
    for body in [
        assert_on_the_host,
        compare_an_empty_output,
        compare_an_empty_slice,
    ] {
        assert_fails(&run(&mut session, body), FailureKind::Test, "own_verdict");
        assert_clean(&run_with_the_word(&mut session, body));
    }
}

#[test]
fn an_output_must_still_be_checked() {
    let outcome = run_with_the_word(&mut open(), |gpu| {
        let _forgotten = gpu.output::<u32>(4);
    });
    assert_fails(&outcome, FailureKind::Test, "was never checked");
}
