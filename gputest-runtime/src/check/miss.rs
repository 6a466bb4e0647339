//! How far off some wrong values are, by which `fuzz` tells a fault from a doubtful tolerance.

use gputest_metadata::observed::Miss;

use super::judge::{Bounds, Judge};
use super::values::Values;

/// Measures the values of `found` at the indices `wrong`.
pub(crate) fn measure(judge: &Judge<'_>, found: Values<'_>, wrong: &[usize]) -> Miss {
    let mut has_finite_reference = false;
    let mut largest_error = 0_f64;
    let mut tolerances = 0_f64;
    let mut ulps = 0_f64;
    let mut were_to_be_exact = true;
    for &index in wrong {
        let expected = judge.expected.get(index);
        if !expected.is_finite() {
            continue;
        }
        has_finite_reference = true;
        let (mut error, gap) = judge.error(index, found.bits(index));
        if error.is_nan() {
            error = f64::INFINITY;
        }
        largest_error = largest_error.max(error);
        let allowed = judge.tolerance(index).allowance(expected, gap);
        ulps = ulps.max(error / gap);
        were_to_be_exact &= allowed == 0.0 && gap <= 1.0;
        // A value with no error is wrong since it was never written, and no tolerance would help.
        let multiple = if error > 0.0 {
            error / allowed
        } else {
            f64::INFINITY
        };
        tolerances = tolerances.max(multiple);
    }

    let mut miss = Miss {
        has_finite_reference,
        breaks_a_derived_bound: has_finite_reference && matches!(judge.bounds, Bounds::Derived(_)),
        tolerances: Some(tolerances).filter(|multiple| multiple.is_finite()),
        compared_bytes: found.bytes.len() as u64,
        ..Miss::default()
    };
    let scalar = judge.layout.scalar;
    if scalar.is_float() && largest_error > 0.0 {
        let magnitudes = (0..judge.expected.len()).map(|index| judge.expected.get(index).abs());
        let largest = magnitudes.filter(|it| it.is_finite()).fold(0.0, f64::max);
        miss.share_of_largest = Some(largest_error / largest).filter(|share| share.is_finite());
        miss.error = Some(largest_error).filter(|error| error.is_finite());
        // JSON has no infinity.
        miss.ulps_from_exact = were_to_be_exact.then_some(ulps.min(f64::MAX));
        miss.epsilon = scalar.spacing().epsilon;
    }
    miss
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::{DerivedBounds, Layout, Tolerance};

    #[test]
    fn it_says_whether_the_broken_bound_was_derived() {
        let is_derived = |bounds| {
            let judge = Judge {
                layout: Layout::of::<f32>(),
                expected: Values::of(&[1f64]),
                bounds,
                origin: 0,
            };
            measure(&judge, Values::of(&[2f32]), &[0]).breaks_a_derived_bound
        };
        let derived = DerivedBounds {
            errors: &[0.25],
            error_weight: 1.0,
            store_ulps: 1.0,
        };
        assert!(is_derived(Bounds::Derived(&derived)));
        assert!(!is_derived(Bounds::Same(Tolerance::absolute(0.25))));
    }
}
