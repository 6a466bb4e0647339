//! Wrong values that are close to the right ones.

use super::{Evidence, Finding, finding};
use crate::check::scalar_type::ScalarType;
use crate::check::text::rough;
use crate::check::values::Values;

pub(super) fn explain(evidence: &Evidence<'_>) -> Option<Finding> {
    let (scalar, judge) = (evidence.of.found.scalar, evidence.judge);
    let largest = |of: &dyn Fn(usize) -> f64| evidence.indices().map(of).fold(0.0, f64::max);
    let error = |index: usize| (evidence.found(index) - evidence.expected(index)).abs();
    let scale = largest_finite(judge.expected);
    let (worst, epsilon) = (largest(&error), scalar.spacing().epsilon);
    if !scalar.is_float() || worst > scale / 16.0 {
        return cancellation(evidence, worst, scale);
    }
    let fits_in = |short: ScalarType, value: f64| short.value(short.nearest(value)) == value;
    for short in [ScalarType::Bf16, ScalarType::F16, ScalarType::F32] {
        let needs_more = |&index: &usize| !fits_in(short, evidence.expected(index));
        if short.size() < scalar.size()
            && evidence.all(|_, found| fits_in(short, found))
            && evidence.indices().any(|index| needs_more(&index))
        {
            let pattern = format!("each has only the precision of {}", short.name());
            return finding(
                pattern,
                "an intermediate value or an accumulator has that type",
            );
        }
    }
    if let Some(finding) = cancellation(evidence, worst, scale) {
        return Some(finding);
    }
    let ulps = largest(&|index| error(index) / scalar.spacing().outward(evidence.expected(index)));
    let relative = largest(&|index| error(index) / evidence.expected(index).abs());
    if ulps <= 16.0 {
        let help = "that is the size of rounding: derive the tolerance from what WGSL allows";
        finding(format!("none is more than {} ULP off", rough(ulps)), help)
    } else if worst <= 16.0 * epsilon * scale {
        finding(
            format!(
                "small values lost their digits: no error is over {}",
                rough(worst)
            ),
            "nearly equal numbers cancel: rearrange the formula, or allow an absolute error",
        )
    } else if evidence.of.wrong.len() * 64 < evidence.of.found.len() {
        // A lack of precision would not spare nearly all of them.
        None
    } else {
        let bits = -relative.min(worst / scale).log2();
        let whose = if relative * scale <= worst * 4.0 {
            ""
        } else {
            " of the largest value"
        };
        finding(
            format!("close, but right to only {} bits{whose}", bits.floor()),
            "look for cancellation, a rough constant or approximation, or a short intermediate type",
        )
    }
}

/// Errors of the size that rounding has in an input, or in its square, that dwarfs the results.
fn cancellation(evidence: &Evidence<'_>, worst: f64, scale: f64) -> Option<Finding> {
    let epsilon = evidence.of.found.scalar.spacing().epsilon;
    evidence
        .of
        .inputs
        .iter()
        .filter(|(_, input)| input.scalar.is_float())
        .find_map(|(name, input)| {
            let largest = largest_finite(*input);
            let sizes = [(largest, ""), (largest * largest, "the squares of ")];
            let explains = |size: f64| {
                size > 100.0 * scale
                    && (epsilon * size / 16.0..epsilon * size * 64.0).contains(&worst)
            };
            let (size, what) = sizes.into_iter().find(|&(size, _)| explains(size))?;
            finding(
                format!(
                    "errors as of rounding {what}{name}, which reach {}",
                    rough(size)
                ),
                "the result is a small difference of large numbers: avoid that cancellation",
            )
        })
}

fn largest_finite(values: Values<'_>) -> f64 {
    let sizes = (0..values.len()).map(|index| values.get(index).abs());
    sizes.filter(|size| size.is_finite()).fold(0.0, f64::max)
}
