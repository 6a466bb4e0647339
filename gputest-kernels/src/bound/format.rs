//! The grid of values that a type has, and arithmetic in `f64` that the references share.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;

/// A float type whose accuracy WGSL specifies: `f32` or `f16`. No other type can implement it.
///
/// This is the bound for a test's type parameter:
///
/// ```no_run
/// use gputest_kernels::math::{Float, Function, Inputs};
/// use gputest_runtime::prelude::*;
///
/// #[gputest(T = [f32, f16], requires(T::FEATURES))]
/// fn square<T: Float>(gpu: &Gpu) {
///     Function::<T, 1>::new("", "x * x", |[x]| x * x).ulps(1).check(gpu, Inputs::Sampled);
/// }
/// ```
pub trait Float: Number {}

impl Float for f32 {}
impl Float for f16 {}

/// The grid of a [`ScalarType`], with the figures that rounding to it needs worked out once.
#[derive(Debug, PartialEq)]
pub struct Format {
    pub scalar: ScalarType,
    pub fraction_bits: u32,
    pub bias: i32,
    /// The largest finite value.
    pub max: f64,
    pub least_normal: f64,
    /// The gap above 1.
    pub epsilon: f64,
    /// The bits of an `f64` that are past the fraction.
    dropped: u64,
}

pub const F16: Format = Format::of_float(ScalarType::F16);
pub const BF16: Format = Format::of_float(ScalarType::Bf16);
pub const F32: Format = Format::of_float(ScalarType::F32);
pub const F64: Format = Format::of_float(ScalarType::F64);

/// Integers are the subnormals of a format whose normal numbers start at 2^52.
pub const INTEGER: Format = Format {
    scalar: ScalarType::I64,
    least_normal: power_of_two(52),
    ..F64
};

pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Format {
    /// The format of a type. All the integer types share one, which has no ends.
    #[inline(always)]
    pub const fn of(scalar: ScalarType) -> &'static Self {
        match scalar {
            ScalarType::F16 => &F16,
            ScalarType::Bf16 => &BF16,
            ScalarType::F32 => &F32,
            ScalarType::F64 => &F64,
            _ => &INTEGER,
        }
    }

    /// Derives every figure from the type's ULP, so that none can disagree with the judge's.
    const fn of_float(scalar: ScalarType) -> Self {
        let epsilon = scalar.ulp(1.5);
        let least_normal = scalar.ulp(0.0) / epsilon;
        // `frexp` counts one more than the exponent of a power of two.
        let fraction_bits = (1 - frexp_exponent(epsilon)).cast_unsigned();
        let bias = 2 - frexp_exponent(least_normal);
        Self {
            scalar,
            fraction_bits,
            bias,
            max: (2.0 - epsilon) * power_of_two(bias),
            least_normal,
            epsilon,
            dropped: (1 << (52 - fraction_bits)) - 1,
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

    /// Whether its fraction has room for `x`, whatever the exponent.
    #[inline(always)]
    pub fn holds(&self, x: f64) -> bool {
        x.to_bits() & self.dropped == 0
    }

    /// The whole number up to which it holds them all.
    #[inline(always)]
    pub fn last_whole(&self) -> f64 {
        2.0 / self.epsilon
    }

    /// Whichever of the two has the shorter fraction.
    #[inline(always)]
    pub fn shorter(&'static self, other: &'static Self) -> &'static Self {
        if other.fraction_bits < self.fraction_bits {
            other
        } else {
            self
        }
    }

    /// The type's ULP, which past the largest value stays the last one, as in WGSL.
    #[inline(always)]
    pub fn ulp(&self, x: f64) -> f64 {
        self.scalar.ulp(least(x.abs(), self.max))
    }

    /// The greatest value that is at most `x`, as if the exponent had no upper limit.
    #[inline(always)]
    pub fn round_down(&self, x: f64) -> f64 {
        if self.is_subnormal(x) {
            std::hint::cold_path();
            let gap = self.least_normal * self.epsilon;
            return (x / gap).floor() * gap;
        }
        // Clearing bits rounds towards zero, so a negative number is first moved away from it.
        let away = if x < 0.0 { self.dropped } else { 0 };
        f64::from_bits(x.to_bits().wrapping_add(away) & !self.dropped)
    }

    /// The least value that is at least `x`.
    #[inline(always)]
    pub fn round_up(&self, x: f64) -> f64 {
        -self.round_down(-x)
    }
}

/// The exponent that C's `frexp` gives a normal number.
#[inline(always)]
pub const fn frexp_exponent(x: f64) -> i32 {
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

/// `f64::max` without its care for NaN.
#[inline(always)]
pub fn most(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_the_figures_of_its_type() {
        for (format, fraction_bits, bias, max) in [
            (F16, 10, 15, f16::MAX.widen()),
            (BF16, 7, 127, bf16::MAX.widen()),
            (F32, 23, 127, f32::MAX.widen()),
            (F64, 52, 1023, f64::MAX),
        ] {
            assert_eq!(format.fraction_bits, fraction_bits);
            assert_eq!(format.bias, bias);
            assert_eq!(format.max, max);
        }
    }

    #[test]
    fn every_f16_has_its_neighbours_and_its_gaps() {
        for bits in 0..0x7bff {
            let x = f16::from_bits(bits).widen();
            let next = f16::from_bits(bits + 1).widen();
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
