//! The softmax of one row in f64, and the error that WGSL allows in it.

use std::iter::zip;

use crate::ops::reduce;
use crate::ops::slack::{Slack, ULP};

/// Each head's ALiBi slope. For a power of two, they are the geometric sequence that ends in
/// `2^-max_bias`. Further heads take every other slope of the sequence for twice as many.
pub fn slopes(heads: usize, max_bias: f64) -> Vec<f64> {
    let sequence = |len: usize| (1..=len).map(move |i| (-max_bias * i as f64 / len as f64).exp2());
    let power_of_two = 1 << heads.ilog2();
    sequence(power_of_two)
        .chain(sequence(2 * power_of_two).step_by(2))
        .take(heads)
        .collect()
}

/// Replaces `row` with the softmax of `row * scale + mask * slope`, beside the logit `sink`.
pub fn row(
    scale: f64,
    (mask, slope): (&[f64], f64),
    sink: Option<f64>,
    row: &mut [f64],
    slacks: &mut [Option<Slack>],
) {
    // `exp2` has 3 + 2|x| ULP, and magnifies the 3.5 ULP of its argument by under |x|.
    let slope_ulps = 3.0 + 5.5 * slope.log2().abs();
    // An absolute error in a logit is a relative one in its exponential. Both parts go through a
    // product and a sum.
    let mut errors = Vec::with_capacity(row.len());
    let mut peak = sink.unwrap_or(f64::MIN);
    for (value, mask) in zip(&mut *row, mask) {
        let (scaled, bias) = (*value * scale, mask * slope);
        errors.push((2.0 * scaled.abs() + (slope_ulps + 2.0) * bias.abs()) * ULP);
        *value = scaled + bias;
        peak = peak.max(*value);
    }

    // `exp` has 3 + 2|x| ULP, and x is a rounded difference.
    let exponential = |logit: f64| ((logit - peak).exp(), (3.0 + 3.0 * (peak - logit)) * ULP);
    let (mut sum, sink_error) = sink.map_or((0.0, 0.0), exponential);
    let mut terms_error = sum * sink_error;
    for (value, error) in zip(&mut *row, &mut errors) {
        let (term, own_error) = exponential(*value);
        (*value, *error) = (term, *error + own_error);
        sum += term;
        terms_error += term * *error;
    }

    // The terms, their sum, the addition of the sink and the quotient.
    let shared_error = terms_error / sum + reduce::sum_error(row.len()) + 3.5 * ULP;
    for ((value, slack), error) in zip(zip(row, slacks), errors) {
        *value /= sum;
        *slack = Slack::of(*value * (error + shared_error));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn six_heads_take_four_slopes_and_two_between() {
        let halvings: Vec<_> = slopes(6, 8.0)
            .into_iter()
            .map(|slope| -slope.log2())
            .collect();
        assert_eq!(halvings, [2.0, 4.0, 6.0, 8.0, 1.0, 3.0]);
        assert_eq!(slopes(3, 0.0), [1.0; 3]);
    }

    #[test]
    fn a_sink_takes_its_share_unscaled() {
        let ln = f64::ln;
        let mut values = [0.0, 2.0 * ln(2.0)];
        row(
            0.5,
            (&[4.0 * ln(3.0), 0.0], 0.25),
            Some(ln(5.0)),
            &mut values,
            &mut [None; 2],
        );
        assert!(
            zip(values, [0.3, 0.2]).all(|(a, b)| (a - b).abs() < 1e-15),
            "{values:?}"
        );
    }
}
