//! Scalar types as run-time values, and how far apart their values lie.

use super::conversion::Conversion;

/// A [`Number`](crate::Number) type as a value, for code that learns the type only at run time.
///
/// A value of the type is passed as its bits, in the low end of a `u64`.
///
/// ```
/// use gputest_runtime::{Number, ScalarType, f16};
///
/// let half = f16::SCALAR_TYPE;
/// assert_eq!(half, ScalarType::F16);
/// assert_eq!(half.nearest(1.0), 0x3c00);
/// assert_eq!(half.value(0x3c01), 1.0 + half.ulp(1.5));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScalarType {
    /// [`f16`](crate::f16).
    F16,
    /// [`bf16`](crate::bf16).
    Bf16,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// `i8`.
    I8,
    /// `i16`.
    I16,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// `u8`.
    U8,
    /// `u16`.
    U16,
    /// `u32`.
    U32,
    /// `u64`.
    U64,
}

/// Evaluates `$body` with `$T` standing for the Rust type of a [`ScalarType`].
macro_rules! with_type {
    ($scalar:expr, $T:ident => $body:expr) => {
        with_type!(@ $scalar, $T, $body; F16 half::f16, Bf16 half::bf16, F32 f32, F64 f64,
            I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    (@ $scalar:expr, $T:ident, $body:expr; $($variant:ident $type:ty),+) => {
        match $scalar {
            $(ScalarType::$variant => {
                type $T = $type;
                $body
            })+
        }
    };
}
pub(crate) use with_type;

impl ScalarType {
    /// Every type. The commonest come first, since a buffer's type is searched for in this order.
    pub(crate) const ALL: [Self; 12] = {
        use ScalarType::*;
        [F32, U32, I32, F16, Bf16, F64, I8, I16, I64, U8, U16, U64]
    };

    /// The name in Rust, as [`Number::TYPE_NAME`](crate::Number::TYPE_NAME) gives it.
    pub const fn name(self) -> &'static str {
        with_type!(self, T => T::NAME)
    }

    /// The size of a value in bytes.
    #[inline]
    pub const fn size(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    /// Whether it is a floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The value that has these bits. Only 64-bit integers can be rounded.
    // Only gputest-kernels needs it, so it is no part of the API.
    #[doc(hidden)]
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        let bytes = bits.to_le_bytes();
        with_type!(self, T => T::from_le_bytes(bytes.as_chunks().0[0]).into_f64())
    }

    /// The exact value that has these bits, or `None` for a float type.
    pub(crate) fn integer(self, bits: u64) -> Option<i128> {
        if self.is_float() {
            return None;
        }
        if !self.is_signed_integer() {
            return Some(bits.into());
        }
        // Shifting up and back down copies the sign into the bits that the type does not use.
        let unused = 64 - 8 * self.size();
        Some(((bits << unused).cast_signed() >> unused).into())
    }

    /// The bits of the value nearest to `x`, as [`Number::nearest`](crate::Number::nearest) rounds it.
    // Only gputest-kernels needs it, so it is no part of the API.
    #[doc(hidden)]
    #[inline]
    pub fn nearest(self, x: f64) -> u64 {
        let mut bytes = [0; 8];
        with_type!(self, T => bytes[..size_of::<T>()].copy_from_slice(&T::from_f64_nearest(x).to_le_bytes()));
        u64::from_le_bytes(bytes)
    }

    /// The gap between the two values of this type around `x`, or 1 for integers. At a power of
    /// two it is the smaller gap, as WGSL defines it.
    ///
    /// Past the largest finite value it goes on growing, as if the exponent had no limit.
    #[inline(always)]
    pub const fn ulp(self, x: f64) -> f64 {
        self.spacing().inward(x)
    }

    /// The most that a number of `roundings` in a row can change a value, as a fraction of it.
    ///
    /// That is `ku / (1 - ku)` for `k` roundings, where `u` is the gap above 1, since WGSL may
    /// round to either neighbour. It is infinite from `ku = 1`, and zero for integers.
    // Only gputest-kernels needs it, so it is no part of the API.
    #[doc(hidden)]
    #[inline(always)]
    pub const fn rounding_error(self, roundings: usize) -> f64 {
        let first_order = roundings as f64 * self.spacing().epsilon;
        if first_order < 1.0 {
            first_order / (1.0 - first_order)
        } else {
            f64::INFINITY
        }
    }

    #[inline(always)]
    pub(crate) const fn spacing(self) -> Spacing {
        // A table, since a `match` can become a jump, which a loop over 2^32 values cannot afford.
        const SPACINGS: &[Spacing; 12] = &{
            let mut all = [Spacing::INTEGER; 12];
            all[ScalarType::F16 as usize] = Spacing::of_float(-10, -24);
            all[ScalarType::Bf16 as usize] = Spacing::of_float(-7, -133);
            all[ScalarType::F32 as usize] = Spacing::of_float(-23, -149);
            all[ScalarType::F64 as usize] = Spacing {
                epsilon: f64::EPSILON,
                least: f64::from_bits(1),
            };
            all
        };
        SPACINGS[self as usize]
    }
}

/// How far apart the values of a type lie. Every ULP is measured by this.
#[derive(Clone, Copy)]
pub(crate) struct Spacing {
    /// The gap above 1, as a fraction of 1. It is zero for integers.
    pub epsilon: f64,
    /// The gap at zero.
    pub least: f64,
}

impl Spacing {
    const INTEGER: Self = Self {
        epsilon: 0.0,
        least: 1.0,
    };

    /// The spacing of a float type whose gaps above 1 and at zero are 2 to these exponents.
    const fn of_float(above_one: i64, at_zero: i64) -> Self {
        const fn power_of_two(exponent: i64) -> f64 {
            f64::from_bits((1023 + exponent).cast_unsigned() << 52)
        }
        Self {
            epsilon: power_of_two(above_one),
            least: power_of_two(at_zero),
        }
    }

    /// The gap between the magnitude of `x` and the next value further from zero.
    #[inline(always)]
    pub const fn outward(self, x: f64) -> f64 {
        const EXPONENT_BITS: u64 = 0x7ff << 52;
        let power_of_two_below = f64::from_bits(x.to_bits() & EXPONENT_BITS);
        let gap = power_of_two_below * self.epsilon;
        // Not `f64::max`, whose care for NaN costs more instructions.
        if gap > self.least { gap } else { self.least }
    }

    /// The gap on the side of zero, which is half as wide at a power of two.
    #[inline(always)]
    pub const fn inward(self, x: f64) -> f64 {
        // The least step towards zero changes the exponent of a power of two, and of nothing else.
        self.outward(x * const { 1f64.next_down() })
    }

    pub fn least_normal(self) -> f64 {
        self.least / self.epsilon
    }
}
