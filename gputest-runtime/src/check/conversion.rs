//! Correct rounding to each scalar type, and exact widening from it.

use half::{bf16, f16};

/// What a scalar type does the same way, whether it is known when compiling or only at run time.
pub(super) trait Conversion {
    const NAME: &'static str;

    fn from_f64_nearest(x: f64) -> Self;

    fn into_f64(self) -> f64;
}

/// Rounds to an `f32` whose last bit says whether anything was lost, so that rounding that again,
/// to a type at least two bits shorter, gives what rounding once would.
#[inline]
fn round_to_odd(x: f64) -> f32 {
    let near = x as f32;
    if f64::from(near) == x || x.is_nan() {
        return near;
    }
    let was_rounded_outward = f64::from(near).abs() > x.abs();
    let truncated = near.to_bits() - u32::from(was_rounded_outward);
    f32::from_bits(truncated | 1)
}

/// Widens exactly. Unlike `half`'s own conversion, it makes no call and no test for CPU features.
#[inline(always)]
fn widen_f16(x: f16) -> f64 {
    // The bits are moved to their places in an f64. A product then corrects the exponent's bias,
    // and makes a subnormal normal.
    const REBIAS: f64 = f64::from_bits((1023 + 1023 - 15) << 52);
    let bits = u64::from(x.to_bits());
    let not_finite = if bits & 0x7c00 == 0x7c00 {
        0x7ff << 52
    } else {
        0
    };
    let sign = (bits & 0x8000) << 48;
    let magnitude = (bits & 0x7fff) << 42;
    f64::from_bits(sign | magnitude | not_finite) * REBIAS
}

/// Implements [`Conversion`] for types with their own two conversions, or for a list of integer types.
macro_rules! conversions {
    ($($type:ident: $nearest:expr, $widen:expr;)+) => {$(
        impl Conversion for $type {
            const NAME: &'static str = stringify!($type);

            #[inline]
            fn from_f64_nearest(x: f64) -> Self {
                $nearest(x)
            }

            #[inline(always)]
            fn into_f64(self) -> f64 {
                $widen(self)
            }
        }
    )+};
    ($($type:ident),+) => {
        conversions!($($type: |x: f64| x.round_ties_even() as $type, |x| x as f64;)+);
    };
}

conversions! {
    f16: |x| f16::from_f32(round_to_odd(x)), widen_f16;
    bf16: |x| bf16::from_f32(round_to_odd(x)), |x: bf16| f64::from(x.to_f32());
    f32: |x| x as f32, f64::from;
    f64: f64::from, f64::from;
}
conversions!(i8, i16, i32, i64, u8, u16, u32, u64);
