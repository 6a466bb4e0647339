//! The grid of values that a type has, and arithmetic in `f64` that the references share.

/// A binary floating-point format, seen from `f64`.
#[derive(Debug, PartialEq)]
pub struct Format {
    pub fraction_bits: u32,
    pub bias: i32,
    pub max: f64,
    pub least_normal: f64,
    /// The gap above 1.
    pub epsilon: f64,
    /// The bits of an `f64` that are past the fraction.
    dropped: u64,
}

pub const F32: Format = Format::new(23, 127);
pub const F16: Format = Format::new(10, 15);

/// Integers are the subnormals of a format whose normal numbers start at 2^52.
pub const INTEGER: Format = Format {
    least_normal: power_of_two(52),
    ..Format::new(52, 1023)
};

pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Format {
    const fn new(fraction_bits: u32, bias: i32) -> Self {
        let epsilon = power_of_two(-(fraction_bits as i32));
        let max = (2.0 - epsilon) * power_of_two(bias);
        let (least_normal, dropped) = (power_of_two(1 - bias), (1 << (52 - fraction_bits)) - 1);
        Self {
            fraction_bits,
            bias,
            max,
            least_normal,
            epsilon,
            dropped,
        }
    }

    /// Chooses between the figures that WGSL gives for f32 and for f16.
    #[inline(always)]
    pub fn either(&self, single: f64, half: f64) -> f64 {
        if self.bias == F16.bias { half } else { single }
    }

    #[inline(always)]
    pub fn is_subnormal(&self, x: f64) -> bool {
        x.abs() < self.least_normal && x != 0.0
    }

    /// WGSL's ULP: at a power of two the smaller gap, and past the largest value the last one.
    /// It is `Number::ulp` for a type that is known only at run time.
    #[inline(always)]
    pub fn ulp(&self, x: f64) -> f64 {
        const EXPONENT: u64 = 0x7ff << 52;
        let (least, most) = (self.least_normal.to_bits() | 1, self.max.to_bits());
        let inside = (x.to_bits() & u64::MAX >> 1).max(least).min(most);
        f64::from_bits(inside.wrapping_sub(1) & EXPONENT) * self.epsilon
    }

    /// The greatest value that is at most `x`, as if the exponent had no upper limit.
    #[inline(always)]
    pub fn round_down(&self, x: f64) -> f64 {
        if self.is_subnormal(x) {
            std::hint::cold_path();
            let gap = self.least_normal * self.epsilon;
            return (x / gap).floor() * gap;
        }
        let away = if x < 0.0 { self.dropped } else { 0 };
        f64::from_bits(x.to_bits().wrapping_add(away) & !self.dropped)
    }

    #[inline(always)]
    pub fn round_up(&self, x: f64) -> f64 {
        -self.round_down(-x)
    }
}

/// The exponent that C's `frexp` gives a normal number.
#[inline(always)]
pub fn frexp_exponent(x: f64) -> i32 {
    (x.abs().to_bits() >> 52) as i32 - 1022
}

/// `a + b`, and exactly what rounding it lost.
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// `f64::min` without its care for NaN, which makes it one instruction.
#[inline(always)]
pub fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn most(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[cfg(test)]
mod tests {
    use gputest_runtime::prelude::*;

    use super::*;

    #[test]
    fn every_f16_has_its_neighbours_and_its_gaps() {
        for bits in 0..0x7bff {
            let (x, next) = (
                f16::from_bits(bits).widen(),
                f16::from_bits(bits + 1).widen(),
            );
            assert_eq!(
                [F16.round_down(x), F16.round_up(x), F16.round_down(-x)],
                [x, x, -x]
            );
            for between in [x + (next - x) / 1e6, x.midpoint(next), next.next_down()] {
                assert_eq!([F16.round_down(between), F16.round_up(between)], [x, next]);
                assert_eq!(
                    [F16.round_down(-between), F16.round_up(-between)],
                    [-next, -x]
                );
                assert_eq!(F16.ulp(-between), next - x);
            }
            assert_eq!([F16.ulp(next), f16::ulp(next)], [next - x; 2]);
        }
    }

    #[test]
    fn the_ulp_is_defined_beyond_both_ends_of_the_range() {
        assert_eq!(
            [F32.ulp(0.0), F32.ulp(1e300)],
            [power_of_two(-149), power_of_two(104)]
        );
        assert_eq!(
            [F16.ulp(1e-300), F16.ulp(f64::INFINITY)],
            [power_of_two(-24), 32.0]
        );
        assert_eq!(
            [INTEGER.ulp(0.0), INTEGER.ulp(4e9), INTEGER.round_down(-0.5)],
            [1.0, 1.0, -1.0]
        );
    }
}
