//! The scalar types, as a bound for generic tests.

use std::fmt::Debug;

use half::{bf16, f16};

use super::conversion::Conversion;
use super::element::{Comparable, Element};
use super::scalar_type::ScalarType;

/// A scalar: `f16`, `bf16`, `f32`, `f64`, or an integer of 8 to 64 bits.
///
/// This is the bound for a test's type parameter. Every number is a [`ShaderType`](crate::ShaderType).
pub trait Number:
    Element
    + Debug
    + Default
    + PartialOrd
    + Comparable<Self>
    + for<'a> Comparable<&'a Self>
    + Comparable<f64>
    + for<'a> Comparable<&'a f64>
{
    /// The name in Rust, which is also the name in WGSL where that has the type.
    const TYPE_NAME: &'static str;

    /// The type as a value.
    const SCALAR_TYPE: ScalarType;

    /// The nearest value, ties to even. Integers saturate.
    ///
    /// Use this for references: `f16::from_f64` and `bf16::from_f64` round twice.
    ///
    /// ```
    /// # use gputest_runtime::prelude::*;
    /// let just_past_a_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
    /// assert_eq!(f16::nearest(just_past_a_tie).to_bits(), 0x3c01);
    /// ```
    fn nearest(x: f64) -> Self;

    /// The same value as an `f64`. Only 64-bit integers can be rounded.
    fn widen(self) -> f64;

    /// The gap between the two values of this type around `x`, or 1 for integers. At a power of
    /// two it is the smaller gap, as WGSL defines it.
    fn ulp(x: f64) -> f64 {
        Self::SCALAR_TYPE.ulp(x)
    }

    /// `wgsl` with `name` declared as this type, and the extension enabled that it needs. Every line
    /// keeps its number.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case<T: Number>(gpu: &Gpu) {
    /// let kernel = gpu.kernel(&T::alias("Scalar", "var<private> x: Scalar;"));
    /// # }
    /// ```
    fn alias(name: &str, wgsl: &str) -> String {
        let enable = match Self::SCALAR_TYPE {
            ScalarType::F16 => "enable f16; ",
            ScalarType::F64 => crate::compat::ENABLE_F64,
            ScalarType::I16 | ScalarType::U16 => "enable wgpu_int16; ",
            _ => "",
        };
        format!("{enable}{wgsl}\nalias {name} = {};\n", Self::TYPE_NAME)
    }
}

macro_rules! numbers {
    ($($scalar:ident $type:ident),+) => {$(
        impl Number for $type {
            const TYPE_NAME: &'static str = Self::NAME;
            const SCALAR_TYPE: ScalarType = ScalarType::$scalar;

            #[inline]
            fn nearest(x: f64) -> Self {
                Self::from_f64_nearest(x)
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into_f64()
            }
        }
    )+};
}

numbers!(F16 f16, Bf16 bf16, F32 f32, F64 f64);
numbers!(I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64);

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries each finite value, the tie above it, and both neighbours of that tie.
    fn rounds_every_tie(scalar: ScalarType, infinity: u64, past_the_largest: f64) {
        for bits in 0..infinity {
            let above = if bits + 1 == infinity {
                past_the_largest
            } else {
                scalar.value(bits + 1)
            };
            let tie = scalar.value(bits).midpoint(above);
            let even = bits + bits % 2;
            for (x, right) in [
                (scalar.value(bits), bits),
                (tie.next_down(), bits),
                (tie, even),
                (tie.next_up(), bits + 1),
            ] {
                assert_eq!(scalar.nearest(x), right, "{x:e}");
                assert_eq!(scalar.nearest(-x), right | 0x8000, "{x:e}");
            }
        }
        assert_eq!(scalar.nearest(1e300), infinity);
        assert_eq!(scalar.nearest(1e-300), 0);
        assert!(scalar.value(scalar.nearest(f64::NAN)).is_nan());
    }

    #[test]
    fn halves_round_once() {
        rounds_every_tie(ScalarType::F16, 0x7c00, 65536.0);
        rounds_every_tie(ScalarType::Bf16, 0x7f80, 2f64.powi(128));
    }

    #[test]
    fn every_f16_widens_exactly() {
        for x in (0..=u16::MAX).map(f16::from_bits) {
            assert_eq!(x.widen().to_bits(), x.to_f64().to_bits());
        }
    }

    #[test]
    fn the_ulp_at_a_power_of_two_is_the_smaller_gap() {
        assert_eq!(
            [f32::ulp(1.0), f32::ulp(-1.5)],
            [2f64.powi(-24), 2f64.powi(-23)]
        );
        assert_eq!(
            [f16::ulp(0.0), f16::ulp(65504.0), u32::ulp(1e9)],
            [2f64.powi(-24), 32.0, 1.0]
        );
    }
}
