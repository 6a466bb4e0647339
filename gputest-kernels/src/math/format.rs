//! The scalar types that a function takes and gives, and the grid of values that each has.

use gputest_runtime::prelude::*;

/// A float type whose accuracy WGSL specifies: `f32` or `f16`.
pub trait Float: Number {
    // Its type cannot be named outside, which seals the trait.
    #[doc(hidden)]
    const SCALAR: Scalar;
}

impl Float for f32 {
    const SCALAR: Scalar = Scalar::F32;
}

impl Float for f16 {
    const SCALAR: Scalar = Scalar::F16;
}

/// What one 32-bit word of a buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    F32,
    /// In the low half of the word.
    F16,
    /// The bits of an f16 in a `u32`, for shaders that lack the type.
    F16Bits,
    I32,
    U32,
    Bool,
}

impl Scalar {
    pub fn wgsl(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::I32 => "i32",
            Self::U32 | Self::F16Bits => "u32",
            Self::Bool => "bool",
        }
    }

    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16 | Self::F16Bits)
    }

    /// Whether a device may take this argument for zero.
    #[inline(always)]
    pub fn is_flushable(self, x: f64) -> bool {
        self.is_float() && self.format().is_subnormal(x)
    }

    #[inline(always)]
    pub fn format(self) -> &'static Format {
        match self {
            Self::F32 => &F32,
            Self::F16 | Self::F16Bits => &F16,
            Self::I32 | Self::U32 | Self::Bool => &INTEGER,
        }
    }

    #[inline(always)]
    pub fn decode(self, word: u32) -> f64 {
        // A sweep cannot afford the table of jumps that a `match` becomes.
        if self == Self::F32 { f32::from_bits(word).into() } else { self.decode_any(word) }
    }

    #[inline(never)]
    fn decode_any(self, word: u32) -> f64 {
        match self {
            Self::F32 => f32::from_bits(word).into(),
            Self::F16 | Self::F16Bits => f16::from_bits(word as u16).widen(),
            Self::I32 => word.cast_signed().into(),
            Self::U32 | Self::Bool => word.into(),
        }
    }

    /// The word of the value nearest to `x`.
    #[inline(always)]
    pub fn encode(self, x: f64) -> u32 {
        match self {
            Self::F32 => f32::nearest(x).to_bits(),
            Self::F16 | Self::F16Bits => f16::nearest(x).to_bits().into(),
            Self::I32 => i32::nearest(x).cast_unsigned(),
            Self::U32 | Self::Bool => u32::nearest(x),
        }
    }

    /// A value of this type as reports show it: floats with their bits.
    pub fn show(self, word: u32) -> String {
        match self {
            Self::F32 => format!("{:?} ({word:#010x})", f32::from_bits(word)),
            Self::F16 | Self::F16Bits => {
                format!("{:?} ({:#06x})", self.decode(word) as f32, word as u16)
            }
            Self::I32 | Self::U32 | Self::Bool => self.decode(word).to_string(),
        }
    }
}

/// As the `type` of a case.
impl Param for Scalar {
    fn write_value(&self, text: &mut String) {
        text.push_str(self.wgsl());
    }

    fn parse_value(text: &str) -> Option<Self> {
        [Self::F32, Self::F16].into_iter().find(|float| float.wgsl() == text)
    }

    fn accepted_values() -> String {
        "f32 or f16".to_owned()
    }
}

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
pub const INTEGER: Format = Format { least_normal: power_of_two(52), ..Format::new(52, 1023) };

pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Format {
    const fn new(fraction_bits: u32, bias: i32) -> Self {
        let epsilon = power_of_two(-(fraction_bits as i32));
        let max = (2.0 - epsilon) * power_of_two(bias);
        let (least_normal, dropped) = (power_of_two(1 - bias), (1 << (52 - fraction_bits)) - 1);
        Self { fraction_bits, bias, max, least_normal, epsilon, dropped }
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
    use super::*;

    #[test]
    fn every_f16_has_its_neighbours_and_its_gaps() {
        for bits in 0..0x7bff {
            let (x, next) = (Scalar::F16.decode(bits), Scalar::F16.decode(bits + 1));
            assert_eq!([F16.round_down(x), F16.round_up(x), F16.round_down(-x)], [x, x, -x]);
            for between in [x + (next - x) / 1e6, x.midpoint(next), next.next_down()] {
                assert_eq!([F16.round_down(between), F16.round_up(between)], [x, next]);
                assert_eq!([F16.round_down(-between), F16.round_up(-between)], [-next, -x]);
                assert_eq!(F16.ulp(-between), next - x);
            }
            assert_eq!(F16.ulp(next), next - x);
        }
    }

    #[test]
    fn the_ulp_is_defined_beyond_both_ends_of_the_range() {
        assert_eq!([F32.ulp(0.0), F32.ulp(1e300)], [power_of_two(-149), power_of_two(104)]);
        assert_eq!([F16.ulp(1e-300), F16.ulp(f64::INFINITY)], [power_of_two(-24), 32.0]);
        assert_eq!(
            [INTEGER.ulp(0.0), INTEGER.ulp(4e9), INTEGER.round_down(-0.5)],
            [1.0, 1.0, -1.0]
        );
    }
}
