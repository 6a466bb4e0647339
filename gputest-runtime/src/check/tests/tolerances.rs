//! What a tolerance adds up to, and which ones are refused.

use super::*;
use crate::check::Judge;

/// Why `bounds` cannot judge pairs of f32 against `expected`.
fn refusal(bounds: Bounds<'_>, expected: &[f64]) -> Option<String> {
    let judge = Judge {
        layout: Layout::of::<[f32; 2]>(),
        expected: Values::of(expected),
        bounds,
        origin: 0,
    };
    judge.flawed_tolerance()
}

#[test]
fn a_tolerance_that_can_judge_nothing_passes_not_even_the_expected_value() {
    let ulps = |count: f64| Tolerance::ulps(count);
    let absolute = Tolerance::absolute;
    let relative = Tolerance::relative;
    // 2^22 ULPs of an f32 can be half of its value.
    let half = f64::from(1 << 22);
    for (tolerance, flaw) in [
        (ulps(-1.0), Some("negative")),
        (absolute(-1e-9), Some("negative")),
        (relative(-1e-9), Some("negative")),
        (absolute(f64::NAN), Some("NaN")),
        (absolute(f64::INFINITY), Some("infinite")),
        (ulps(f64::INFINITY), Some("infinite")),
        (Tolerance::sum::<f16>(1024, 1.0), Some("too short")),
        (relative(1.0), Some("as large as")),
        (relative(2.0), Some("as large as")),
        (ulps(2.0 * half), Some("as large as")),
        (relative(0.5) + ulps(half), Some("as large as")),
        (relative(0.5) + ulps(half - 1.0), None),
        (relative(0.99) + absolute(1e300), None),
        (Tolerance::sum::<f16>(1023, 1.0), None),
    ] {
        let each = |_, into: &mut [Tolerance]| into.fill(tolerance);
        for bounds in [Bounds::Same(tolerance), Bounds::Each(&each)] {
            let outcome = match flaw {
                None => (true, vec![]),
                Some(_) => (false, vec![0]),
            };
            assert_eq!(judge(&[1f32], &[1f32], bounds), outcome, "{tolerance}");
            assert_eq!(judge(&[1f64], &[1f32], bounds), outcome, "{tolerance}");
            let said = refusal(bounds, &[1.0, 1.0]);
            assert_eq!(said.is_some(), flaw.is_some(), "{tolerance}");
            assert!(
                said.unwrap_or_default().contains(flaw.unwrap_or_default()),
                "{tolerance}"
            );
        }
    }
}

#[test]
fn finite_parts_that_add_up_to_infinity_pass_no_integer() {
    let tolerance = Tolerance::absolute(f64::MAX) + Tolerance::ulps(f64::MAX);
    let each = |_, into: &mut [Tolerance]| into.fill(tolerance);
    assert_eq!(
        judge(&[1i32], &[2i32], Bounds::Each(&each)),
        (false, vec![0])
    );
}

#[test]
fn a_refusal_names_the_first_element_whose_tolerance_matters() {
    let each = |first: usize, into: &mut [Tolerance]| {
        into.fill(Tolerance::relative(if first == 0 { 0.5 } else { 2.0 }));
    };
    let expected = [1.0, 1.0, f64::NAN, f64::INFINITY, f64::NAN, 1.0];
    assert_eq!(
        refusal(Bounds::Each(&each), &expected).unwrap(),
        "the tolerance of element 2 (2 relative) is refused: \
         it is as large as the expected value itself"
    );
}

#[test]
fn the_bound_of_a_sum_is_the_documented_one() {
    // With u = 2^-10, ku / (1 - ku) is 3 for 768 terms.
    assert_eq!(
        Tolerance::sum::<f16>(768, 5.0),
        Tolerance::absolute(15.0) + Tolerance::ulps(1)
    );
    assert_eq!(Tolerance::sum::<f16>(2048, 0.0).absolute, f64::INFINITY);
    assert_eq!(Tolerance::sum::<f16>(1024, 0.0).absolute, f64::INFINITY);
    assert_eq!(Tolerance::sum::<i32>(768, 5.0), Tolerance::exact());
}

#[test]
fn tolerances_add_part_by_part_and_keep_their_options() {
    let parts = Tolerance::ulps(3) + Tolerance::absolute(0.25) + Tolerance::relative(1e-5);
    let both = parts.flushing().signed_zeros();
    assert_eq!(Tolerance::exact().to_string(), "exact");
    assert_eq!(
        (both + both).to_string(),
        "6 ULP + 0.5 absolute + 2e-5 relative, subnormals may flush, zeros are signed"
    );
    assert_eq!(parts.flushing() + parts.signed_zeros(), both + both);
    assert_eq!(both.flushing().signed_zeros(), both);
}
