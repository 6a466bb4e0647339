//! The arguments on which each function is likeliest to be wrong, and that samples seldom hit.

use std::f64::consts::TAU;

use gputest_runtime::prelude::*;

use crate::bound::format::{Format, power_of_two};
use crate::math::standard::StandardFunction;
use crate::math::word::Word;

/// Returns at least `count` rows. A function uses as many of a row's first values as it has
/// arguments.
pub fn rows(function: StandardFunction, float: Word, count: usize, rng: Rng) -> Vec<[f64; 4]> {
    use StandardFunction::{Cos, Sin, Tan};
    let mut generator = HardArguments {
        float,
        format: float.format(),
        rng,
    };
    let mut rows = Vec::with_capacity(count);
    for _ in 0..count {
        let [x, y, z] = generator.for_function(function);
        // Only the widest `normalize` has a fourth argument.
        rows.push([x, y, z, -x]);
    }
    if matches!(function, Cos | Sin | Tan) {
        for angle in near_right_angles(float.format()) {
            rows.push([angle; 4]);
        }
    }
    rows
}

/// This generates random arguments of one float type.
struct HardArguments {
    float: Word,
    format: &'static Format,
    rng: Rng,
}

impl HardArguments {
    fn for_function(&mut self, function: StandardFunction) -> [f64; 3] {
        use StandardFunction::*;
        match function {
            Pow | Pown | Powr => self.for_power(function),
            Fma => self.for_fma(),
            Rootn => {
                let x = self.any_float();
                let degree = self.rng.uniform(-9.0..9.0).round();
                [x, degree, 0.0]
            }
            Ldexp => {
                // Choosing the exponent of the result keeps most results in range.
                let x = self.any_float();
                let shift = (self.any_exponent() - x.abs().log2()).round();
                [x, shift, 0.0]
            }
            // These are hardest when x is nearly equal to y, or nearly a multiple of it.
            Atan2 | Atan2pi | Fdim | Fmax | Fmin | Fmod | Nextafter | Normalize => {
                let y = self.any_float();
                let multiple = self.rng.uniform(0.0..3.0).powi(3).ceil();
                let x = self.near(y * multiple);
                let z = self.near(y);
                [x, y, z]
            }
            // These have a zero or the end of their domain at 1.
            Acos | Acosh | Acospi | Asin | Asinpi | Atanh | Log | Log2 => {
                [self.near(1.0), 0.0, 0.0]
            }
            // The rest get arguments near an integer or a half.
            _ => {
                let bits = f64::from(self.format.fraction_bits) + 2.0;
                let halves = self.rng.uniform(0.0..bits).exp2();
                [self.near(0.5 * halves.floor()), 0.0, 0.0]
            }
        }
    }

    /// Aims at results over the whole range. Those at its ends magnify the logarithm's error most.
    fn for_power(&mut self, function: StandardFunction) -> [f64; 3] {
        let x = if self.rng.below(4) == 0 {
            self.any_float()
        } else {
            self.near(1.0)
        };
        let y = self.any_exponent() / x.abs().log2();
        if function == StandardFunction::Powr {
            // `powr` is NaN for any negative base.
            [x.abs(), y, 0.0]
        } else if x < 0.0 {
            // A negative base has only whole powers.
            [x, y.round(), 0.0]
        } else {
            [x, y, 0.0]
        }
    }

    /// Aims at a sum that cancels, or at a product that is a tie which only a far smaller z breaks.
    fn for_fma(&mut self) -> [f64; 3] {
        if self.rng.below(2) == 0 {
            let x = self.any_float();
            let y = self.near(1.0);
            let z = self.near(x * y);
            return [x, y, z];
        }
        // Two integers of just over half the precision have a product that only just fails to fit.
        let least = power_of_two(self.format.fraction_bits as i32 / 2 + 1);
        let x = self.rng.uniform(least..2.0 * least).floor();
        let y = self.rng.uniform(least..2.0 * least).floor();
        let z = self.any_float();
        [x, y, z]
    }

    /// Returns an exponent from under the least subnormal's to over the largest value's.
    fn any_exponent(&mut self) -> f64 {
        let bias = f64::from(self.format.bias);
        let lowest = -bias - f64::from(self.format.fraction_bits) - 1.0;
        self.rng.uniform(lowest..bias + 2.0)
    }

    fn any_float(&mut self) -> f64 {
        let magnitude = self.any_exponent().exp2();
        self.round_with_either_sign(magnitude)
    }

    /// Returns `x` or `-x`, with any number of its last bits changed.
    fn near(&mut self, x: f64) -> f64 {
        let bits_kept = self.rng.below(self.format.fraction_bits as usize + 2) as i32;
        let change = self.rng.uniform(-1.0..1.0) * power_of_two(-bits_kept);
        self.round_with_either_sign(x * (1.0 + change))
    }

    fn round_with_either_sign(&mut self, x: f64) -> f64 {
        let signed = if self.rng.below(2) == 0 { x } else { -x };
        self.float.decode(self.float.encode(signed))
    }
}

/// Returns, for each exponent, the multiples of its ULP that come nearest to whole right angles.
///
/// The multipliers are the denominators of the continued fraction of one ULP in right angles.
fn near_right_angles(format: &Format) -> Vec<f64> {
    let fraction_bits = format.fraction_bits as i32;
    // A multiplier must fit in the significand.
    let limit = 2.0 / format.epsilon;
    let mut angles = Vec::new();
    for ulp_exponent in -fraction_bits..=format.bias - fraction_bits {
        let ulp = power_of_two(ulp_exponent);
        // The sine and cosine reduce a huge angle accurately, which a division by π would not.
        let (sine, cosine) = (4.0 * ulp).sin_cos();
        let mut remainder = sine.atan2(cosine).abs() / TAU;
        let mut previous = 0.0;
        let mut denominator = 1.0;
        while denominator < limit {
            angles.push(denominator * ulp);
            let next = remainder.recip().floor() * denominator + previous;
            previous = denominator;
            denominator = next;
            remainder = remainder.recip().fract();
        }
    }
    angles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_f32_nearest_to_a_right_angle_is_tried() {
        let distance = |angle: f64| angle.sin().abs().min(angle.cos().abs());
        let mut angles = near_right_angles(Word::F32.format());
        // A tiny angle is near zero right angles, which is no hard case.
        angles.retain(|&angle| angle > 1.0);
        angles.sort_by(|&left, &right| distance(left).total_cmp(&distance(right)));
        assert_eq!(angles[0], 16_367_173.0 * power_of_two(72));
    }

    #[test]
    fn most_powers_are_finite_and_far_from_one() {
        let mut far_from_one = 0;
        for [x, y, ..] in rows(StandardFunction::Pow, Word::F32, 1000, Rng::new(1)) {
            let exponent = x.powf(y).abs().log2();
            if (16.0..149.0).contains(&exponent.abs()) {
                far_from_one += 1;
            }
        }
        assert!(far_from_one > 600);
    }
}
