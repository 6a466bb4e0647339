//! ALiBi: the slope by which each head multiplies its mask.

use crate::bound::{Arithmetic, Estimate};

/// Panics at a `max_bias` that makes no sense.
pub fn assert_sensible(max_bias: f32, has_mask: bool) {
    assert!(
        (0.0..=64.0).contains(&max_bias),
        "max_bias must be from 0 to 64"
    );
    assert!(
        has_mask || max_bias == 0.0,
        "max_bias scales the mask, so it needs mask=1"
    );
}

/// Each head's slope. For a power of two, they are the geometric sequence that ends in
/// `2^-max_bias`. Further heads take every other slope of the sequence for twice as many.
pub fn slopes(arithmetic: Arithmetic, heads: usize, max_bias: f32) -> Vec<Estimate> {
    if max_bias == 0.0 {
        return vec![arithmetic.exact(1.0); heads];
    }
    let slope = |place: usize, len: usize| {
        let scaled = arithmetic.load((-max_bias).into()) * arithmetic.exact(place as f64);
        let mut slope = (scaled / arithmetic.exact(len as f64)).exp2();
        // ggml raises the rounded ratio to this power, which multiplies its error.
        slope.error += place as f64 * arithmetic.format.epsilon * slope.value;
        slope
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

#[cfg(test)]
mod tests {
    use super::*;

    fn halvings(heads: usize, max_bias: f32) -> Vec<f64> {
        let slopes = slopes(Arithmetic::F32, heads, max_bias);
        slopes.iter().map(|slope| -slope.value.log2()).collect()
    }

    #[test]
    fn six_heads_take_four_slopes_and_two_between() {
        assert_eq!(halvings(6, 8.0), [2.0, 4.0, 6.0, 8.0, 1.0, 3.0]);
        assert_eq!(halvings(3, 0.0), [0.0; 3]);
    }
}
