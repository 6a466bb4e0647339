//! The softmax of one row in f64, and the error that WGSL allows in it.

use std::iter::zip;

use crate::bound::format::most;
use crate::bound::{Arithmetic, Estimate, Terms};
use crate::ops::expected::ExpectedRow;

/// What the rows of one head share.
#[derive(Clone, Copy)]
pub struct Head {
    /// What the input is multiplied by.
    pub scale: f64,
    /// What the mask is multiplied by.
    pub slope: Estimate,
    /// A logit that takes its share of the sum, and has no output.
    pub sink: Option<f64>,
}

/// Each head's ALiBi slope. For a power of two, they are the geometric sequence that ends in
/// `2^-max_bias`. Further heads take every other slope of the sequence for twice as many.
pub fn slopes(arithmetic: Arithmetic, heads: usize, max_bias: f64) -> Vec<Estimate> {
    let slope = |place: usize, len: usize| {
        let scaled = arithmetic.exact(-max_bias) * arithmetic.exact(place as f64);
        (scaled / arithmetic.exact(len as f64)).exp2()
    };
    let power_of_two = 1 << heads.ilog2();
    let mut slopes = Vec::with_capacity(heads);
    for place in 1..=power_of_two {
        slopes.push(slope(place, power_of_two));
    }
    for further in 0..heads - power_of_two {
        slopes.push(slope(2 * further + 1, 2 * power_of_two));
    }
    slopes
}

/// Replaces `row` with the softmax of `row * scale + mask * slope`.
pub fn soft_max(arithmetic: Arithmetic, head: Head, mask: &[f64], mut row: ExpectedRow<'_>) {
    let scale = arithmetic.exact(head.scale).weight(2);
    let slope = head.slope.weight(2);
    let logit = |x: f64, bias: f64| scale.times(x).plus(slope, bias);

    let mut peak = head.sink.unwrap_or(f64::MIN);
    for (&x, &bias) in zip(&*row.values, mask) {
        peak = most(peak, logit(x, bias).value);
    }
    // Any error in the peak is the same in every term, and cancels in the quotient.
    let peak = arithmetic.exact(peak);

    let mut exponentials = Vec::with_capacity(mask.len());
    let mut terms = Terms::default();
    for (&x, &bias) in zip(&*row.values, mask) {
        let exponential = (logit(x, bias) - peak).exp();
        terms.push(exponential);
        exponentials.push(exponential);
    }
    let mut sum = arithmetic.sum(terms);
    if let Some(sink) = head.sink {
        sum = sum + (arithmetic.exact(sink) - peak).exp();
    }
    for (column, exponential) in exponentials.into_iter().enumerate() {
        row.set(column, exponential / sum);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::expected::apply_to_row;

    fn halvings(heads: usize, max_bias: f64) -> Vec<f64> {
        let slopes = slopes(Arithmetic::F32, heads, max_bias);
        slopes.iter().map(|slope| -slope.value.log2()).collect()
    }

    #[test]
    fn six_heads_take_four_slopes_and_two_between() {
        assert_eq!(halvings(6, 8.0), [2.0, 4.0, 6.0, 8.0, 1.0, 3.0]);
        assert_eq!(halvings(3, 0.0), [0.0; 3]);
    }

    #[test]
    fn a_sink_takes_its_share_unscaled() {
        let ln = f64::ln;
        let head = Head {
            scale: 0.5,
            slope: Arithmetic::F32.exact(0.25),
            sink: Some(ln(5.0)),
        };
        let mask = [4.0 * ln(3.0), 0.0];
        let mut values = [0.0, 2.0 * ln(2.0)];
        apply_to_row(&mut values, |row| {
            soft_max(Arithmetic::F32, head, &mask, row)
        });
        for (found, expected) in zip(values, [0.3, 0.2]) {
            assert!((found - expected).abs() < 1e-15, "{values:?}");
        }
    }
}
