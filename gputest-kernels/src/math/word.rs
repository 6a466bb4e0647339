//! The types of the scalars that a function takes and gives, each in a 32-bit word of a buffer.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;

use crate::bound::Float;
use crate::bound::format::{F16, F32, Format, INTEGER};
use crate::bound::interval::Interval;
use crate::param::WgslFloat;

/// This says what one 32-bit word of a buffer holds. Apart from `F16Bits` and `Bool`, each variant
/// is the [`ScalarType`] of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    F32,
    /// An f16 lies in the low half of the word.
    F16,
    /// A shader that lacks the f16 type keeps the bits of one in a `u32`.
    F16Bits,
    I32,
    U32,
    /// A `bool` of the shader is stored as 0 or 1.
    Bool,
}

impl Word {
    pub const fn of<T: Float>() -> Self {
        match T::SCALAR_TYPE {
            ScalarType::F16 => Self::F16,
            _ => Self::F32,
        }
    }

    /// Returns the type whose bits the word holds.
    #[inline(always)]
    fn scalar(self) -> ScalarType {
        match self {
            Self::F32 => ScalarType::F32,
            Self::F16 | Self::F16Bits => ScalarType::F16,
            Self::I32 => ScalarType::I32,
            Self::U32 | Self::Bool => ScalarType::U32,
        }
    }

    /// Returns the type that a shader sees.
    pub fn wgsl(self) -> &'static str {
        match self {
            Self::F16Bits => "u32",
            Self::Bool => "bool",
            number => number.scalar().name(),
        }
    }

    // A sweep asks this and `format` of every input, so they do not go by way of `scalar`.
    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16 | Self::F16Bits)
    }

    #[inline(always)]
    pub fn format(self) -> &'static Format {
        match self {
            Self::F32 => &F32,
            Self::F16 | Self::F16Bits => &F16,
            Self::I32 | Self::U32 | Self::Bool => &INTEGER,
        }
    }

    /// Returns whether a device may treat this argument as zero.
    #[inline(always)]
    pub fn is_flushable(self, value: f64) -> bool {
        self.is_float() && self.format().is_subnormal(value)
    }

    /// Returns the values that a shader may see when it loads `value` from such a word.
    #[inline(always)]
    pub fn loaded(self, value: f64) -> Interval {
        let point = Interval::point(self.format(), value);
        if self.is_float() {
            // The load may flush a subnormal, and WGSL promises nothing for an infinity or NaN.
            point.settled()
        } else {
            point
        }
    }

    /// Returns the exact value of these bits.
    #[inline(always)]
    pub fn decode(self, bits: u32) -> f64 {
        // A sweep cannot afford the table of jumps that a `match` becomes.
        if self == Self::F32 {
            f32::from_bits(bits).into()
        } else {
            self.decode_any(bits)
        }
    }

    #[inline(never)]
    fn decode_any(self, bits: u32) -> f64 {
        self.scalar().value(bits.into())
    }

    /// Returns the word of the value nearest to `value`.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u32 {
        // A sweep needs this short path for the same reason as in `decode`.
        if self == Self::F32 {
            f32::nearest(value).to_bits()
        } else {
            self.scalar().nearest(value) as u32
        }
    }

    /// Shows a value of this type for a report. A float is shown with its bits.
    pub fn show(self, bits: u32) -> String {
        match self {
            Self::F32 => format!("{:?} ({bits:#010x})", f32::from_bits(bits)),
            Self::F16 | Self::F16Bits => {
                format!("{:?} ({:#06x})", self.decode(bits) as f32, bits as u16)
            }
            Self::I32 | Self::U32 | Self::Bool => self.decode(bits).to_string(),
        }
    }
}

impl From<WgslFloat> for Word {
    fn from(float: WgslFloat) -> Self {
        match float {
            WgslFloat::F32 => Self::F32,
            WgslFloat::F16 => Self::F16,
        }
    }
}

/// A float word can be the `type` parameter of a case.
impl Param for Word {
    fn write_value(&self, text: &mut String) {
        text.push_str(self.wgsl());
    }

    fn parse_value(text: &str) -> Option<Self> {
        WgslFloat::parse_value(text).map(Self::from)
    }

    fn accepted_values() -> String {
        "f32 or f16".to_owned()
    }
}
