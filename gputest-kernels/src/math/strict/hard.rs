//! The arguments on which each function is likeliest to be wrong, and that samples seldom hit.

use std::f64::consts::TAU;

use gputest_runtime::prelude::*;

use crate::math::format::{Format, power_of_two};
use crate::math::scalar::Scalar;
use crate::math::standard::StandardFunction;

/// At least `count` rows. A function takes as many of a row's first places as it has arguments.
pub fn rows(function: StandardFunction, float: Scalar, count: usize, rng: Rng) -> Vec<[f64; 4]> {
    use StandardFunction::*;
    let mut draw = Draw {
        float,
        format: float.format(),
        rng,
    };
    let mut rows: Vec<_> = (0..count).map(|_| draw.row(function)).collect();
    if matches!(function, Cos | Sin | Tan) {
        rows.extend(near_right_angles(float.format()).map(|x| [x; 4]));
    }
    rows
}

struct Draw {
    float: Scalar,
    format: &'static Format,
    rng: Rng,
}

impl Draw {
    fn row(&mut self, function: StandardFunction) -> [f64; 4] {
        use StandardFunction::*;
        let (x, y, z) = match function {
            Pow | Pown | Powr => self.power(function),
            Fma => self.fma(),
            Rootn => (self.any(), self.rng.uniform(-9.0..9.0).round(), 0.0),
            Ldexp => {
                let x = self.any();
                (x, (self.exponent() - x.abs().log2()).round(), 0.0)
            }
            // Nearly equal, or nearly a multiple.
            Atan2 | Atan2pi | Fdim | Fmax | Fmin | Fmod | Nextafter | Normalize => {
                let (y, times) = (self.any(), self.rng.uniform(0.0..3.0).powi(3).ceil());
                (self.near(y * times), y, self.near(y))
            }
            Acos | Acosh | Acospi | Asin | Asinpi | Atanh | Log | Log2 => {
                (self.near(1.0), 0.0, 0.0)
            }
            // Near an integer or a half.
            _ => {
                let halves = self
                    .rng
                    .uniform(0.0..f64::from(self.format.fraction_bits) + 2.0)
                    .exp2();
                (self.near(0.5 * halves.floor()), 0.0, 0.0)
            }
        };
        [x, y, z, -x]
    }

    /// Results over the whole range. Those at its ends magnify the logarithm's error most.
    fn power(&mut self, function: StandardFunction) -> (f64, f64, f64) {
        let x = if self.rng.below(4) == 0 {
            self.any()
        } else {
            self.near(1.0)
        };
        let y = self.exponent() / x.abs().log2();
        match function {
            StandardFunction::Powr => (x.abs(), y, 0.0),
            _ => (x, if x < 0.0 { y.round() } else { y }, 0.0),
        }
    }

    /// A sum that cancels, or a product that is often a tie which only a far smaller z breaks.
    fn fma(&mut self) -> (f64, f64, f64) {
        if self.rng.below(2) == 0 {
            let (x, y) = (self.any(), self.near(1.0));
            return (x, y, self.near(x * y));
        }
        let half_the_bits = power_of_two(self.format.fraction_bits as i32 / 2 + 1);
        let [x, y] = [(); 2].map(|()| self.rng.uniform(half_the_bits..2.0 * half_the_bits).floor());
        (x, y, self.any())
    }

    /// From under the least subnormal's to over the largest value's.
    fn exponent(&mut self) -> f64 {
        let bias = f64::from(self.format.bias);
        self.rng
            .uniform(-bias - f64::from(self.format.fraction_bits) - 1.0..bias + 2.0)
    }

    fn any(&mut self) -> f64 {
        let magnitude = self.exponent().exp2();
        self.either_sign(magnitude)
    }

    /// `x` or `-x`, with any number of its last bits changed.
    fn near(&mut self, x: f64) -> f64 {
        let kept = self.rng.below(self.format.fraction_bits as usize + 2) as i32;
        let change = self.rng.uniform(-1.0..1.0) * power_of_two(-kept);
        self.either_sign(x * (1.0 + change))
    }

    fn either_sign(&mut self, x: f64) -> f64 {
        let signed = if self.rng.below(2) == 0 { x } else { -x };
        self.float.decode(self.float.encode(signed))
    }
}

/// For each exponent, the multiples of its ULP that come nearest to whole right angles. They are
/// the denominators of the continued fraction of one ULP in right angles.
fn near_right_angles(format: &Format) -> impl Iterator<Item = f64> {
    let (bits, most) = (format.fraction_bits as i32, 2.0 / format.epsilon);
    (-bits..=format.bias - bits)
        .map(power_of_two)
        .flat_map(move |ulp| {
            let (sine, cosine) = (4.0 * ulp).sin_cos();
            let first = (0.0, 1.0, sine.atan2(cosine).abs() / TAU);
            let next = |&(before, last, rest): &(f64, f64, f64)| {
                Some((
                    last,
                    rest.recip().floor() * last + before,
                    rest.recip().fract(),
                ))
            };
            let denominators = std::iter::successors(Some(first), next).map(|(_, last, _)| last);
            denominators
                .take_while(move |&count| count < most)
                .map(move |count| count * ulp)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_f32_nearest_to_a_right_angle_is_tried() {
        let distance = |x: &f64| x.sin().abs().min(x.cos().abs());
        let all = near_right_angles(Scalar::F32.format()).filter(|&x| x > 1.0);
        let nearest = all.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        assert_eq!(nearest, Some(16_367_173.0 * power_of_two(72)));
    }

    #[test]
    fn most_powers_are_finite_and_far_from_one() {
        let rows = rows(StandardFunction::Pow, Scalar::F32, 1000, Rng::new(1));
        let telling =
            |row: &&[f64; 4]| (16.0..149.0).contains(&row[0].powf(row[1]).abs().log2().abs());
        assert!(rows.iter().filter(telling).count() > 600);
    }
}
