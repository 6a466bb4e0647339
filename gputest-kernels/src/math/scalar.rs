//! The scalar types that a function takes and gives.

use gputest_runtime::prelude::*;

use super::format::{F16, F32, Format, INTEGER};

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
    pub const fn of<T: Float>() -> Self {
        if size_of::<T>() == size_of::<f16>() {
            Self::F16
        } else {
            Self::F32
        }
    }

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
        if self == Self::F32 {
            f32::from_bits(word).into()
        } else {
            self.decode_any(word)
        }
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
        [Self::F32, Self::F16]
            .into_iter()
            .find(|float| float.wgsl() == text)
    }

    fn accepted_values() -> String {
        "f32 or f16".to_owned()
    }
}
