//! NaN, infinity, zero and other values that many wrong elements share.

use super::{Evidence, Finding, finding};
use crate::check::text::{exact, rough};

const NAN: &str = "NaN comes from 0/0, inf/inf or inf - inf, as after `exp` overflows; from \
                   `sqrt`, `log` or `pow` of a negative number; or from reading poison";
pub(super) const LOST: &str = "contributions are lost: skipped, or overwritten in a race";
const INFINITY: &str = "something overflowed, which in f16 is past 65504, or was divided by zero";

pub(super) fn explain(evidence: &Evidence<'_>) -> Option<Finding> {
    not_finite(evidence)
        .or_else(|| zeros(evidence))
        .or_else(|| one_value(evidence))
}

fn not_finite(evidence: &Evidence<'_>) -> Option<Finding> {
    if evidence.all(|expected, _| expected.is_nan()) {
        let help = "`min`, `max`, `clamp` and comparisons drop NaN, and WGSL lets a compiler \
                    assume that there is none: test the bits";
        return finding("NaN is expected of each, and was lost", help);
    }
    let count = |test: fn(f64) -> bool| {
        evidence
            .indices()
            .filter(|&index| test(evidence.found(index)))
            .count()
    };
    let all = evidence.of.wrong.len();
    match (count(f64::is_nan), count(f64::is_infinite)) {
        (0, 0) => None,
        (nan, _) if nan == all => finding("all NaN", NAN),
        (_, infinite) if infinite == all => finding("all infinite", INFINITY),
        (0, infinite) => finding(format!("{infinite} of them infinite"), INFINITY),
        (nan, 0) => finding(format!("{nan} of them NaN"), NAN),
        (nan, infinite) => finding(
            format!("{nan} of them NaN, and {infinite} infinite"),
            INFINITY,
        ),
    }
}

fn zeros(evidence: &Evidence<'_>) -> Option<Finding> {
    let least_normal = evidence.of.found.scalar.spacing().least_normal();
    if !evidence.all(|_, found| found == 0.0) {
        None
    } else if evidence.all(|expected, _| expected == 0.0) {
        finding(
            "zeros of the wrong sign",
            "WGSL does not promise the sign of a zero",
        )
    } else if least_normal.is_finite() && evidence.all(|expected, _| expected.abs() < least_normal)
    {
        finding(
            "subnormals flushed to zero",
            "WGSL allows that, and so does `Tolerance::flushing`",
        )
    } else {
        finding(
            "all zero",
            "look for a read past the end of a buffer, an integer division, an underflow, \
             or a loop that never ran",
        )
    }
}

fn one_value(evidence: &Evidence<'_>) -> Option<Finding> {
    let (first, found) = (evidence.of.wrong[0], evidence.of.found);
    let value = found.get(first);
    let varied = !evidence.all(|expected, _| expected == evidence.expected(first));
    if evidence.of.wrong.len() < 3 || !varied {
        return None;
    }
    let saturated =
        |expected: f64, found: f64| found.abs() == value.abs() && expected / found > 1.0;
    let len = found.len();
    // With no smaller value that is right, this is a count in which each update hid the others.
    if evidence.of.wrong.len() == len && value > 0.0 && evidence.all(|e, f| f == value && f < e) {
        return finding(
            format!("all are too low, and the same value, {}", rough(value)),
            LOST,
        );
    }
    if evidence.all(saturated) && (0..len).all(|index| found.get(index).abs() <= value.abs()) {
        let pattern = format!("saturated at a magnitude of {}", rough(value.abs()));
        return finding(
            pattern,
            "look for a clamp, or a conversion to a type that is too small",
        );
    }
    evidence.all(|_, found| found == value).then(|| {
        finding(
            format!(
                "all are the same value, {}",
                exact(found.scalar, found.bits(first))
            ),
            "look for an index that does not vary or is clamped, or a starting value that survives",
        )
    })?
}
