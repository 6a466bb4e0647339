//! The types that a tensor's elements can have.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;
use strum::IntoEnumIterator;

use super::quantized::Quantized;
use crate::param::{self, FloatType, with_type};

/// How a tensor stores its values: in blocks along each row, where a scalar is a block of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementType {
    /// Each value on its own.
    Scalar(ScalarType),
    /// Runs of values that share a scale.
    Quantized(Quantized),
}

impl ElementType {
    /// `f32`.
    pub const F32: Self = Self::Scalar(ScalarType::F32);
    /// `f16`.
    pub const F16: Self = Self::Scalar(ScalarType::F16);
    /// `bf16`.
    pub const BF16: Self = Self::Scalar(ScalarType::Bf16);
    /// `q4_0`.
    pub const Q4_0: Self = Self::Quantized(Quantized::Q4_0);
    /// `q8_0`.
    pub const Q8_0: Self = Self::Quantized(Quantized::Q8_0);
    /// `q4_K`.
    pub const Q4_K: Self = Self::Quantized(Quantized::Q4K);
    /// `q6_K`.
    pub const Q6_K: Self = Self::Quantized(Quantized::Q6K);

    /// The types that a parameter accepts: the floats, and then the quantized ones.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let floats = FloatType::iter().map(Self::from);
        floats.chain(Quantized::iter().map(Self::Quantized))
    }

    /// How many values a block holds.
    pub(crate) const fn block_len(self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Quantized(format) => format.block_len(),
        }
    }

    pub(crate) const fn block_bytes(self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Quantized(format) => format.block_bytes(),
        }
    }

    /// The size of so many `values`, which are whole blocks. It saturates.
    #[inline]
    pub(crate) const fn bytes(self, values: usize) -> usize {
        match self {
            // This is asked for each row, however short, so it is spared the division.
            Self::Scalar(scalar) => values.saturating_mul(scalar.size()),
            Self::Quantized(format) => {
                (values / format.block_len()).saturating_mul(format.block_bytes())
            }
        }
    }

    /// What the place of a block is a multiple of, in bytes. Kernels count places in these units.
    pub(crate) const fn alignment(self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            // A block's widest field is its scale.
            Self::Quantized(_) => size_of::<f16>(),
        }
    }

    pub(crate) const fn is_quantized(self) -> bool {
        matches!(self, Self::Quantized(_))
    }

    /// The type that a kernel has a value in once it has read it.
    pub(crate) const fn decoded_scalar(self) -> ScalarType {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Quantized(_) => ScalarType::F32,
        }
    }

    /// Writes the values of whole blocks that lie side by side.
    pub(crate) fn decode(self, bytes: &[u8], values: &mut [f64]) {
        match self {
            Self::Scalar(scalar) => with_type!(scalar, T => {
                for (value, bytes) in std::iter::zip(values, bytes.as_chunks().0) {
                    *value = T::from_le_bytes(*bytes).widen();
                }
            }),
            Self::Quantized(format) => format.decode(bytes, values),
        }
    }

    /// The type of each value, for code that writes one value at a time.
    ///
    /// # Panics
    /// If the type is quantized.
    #[track_caller]
    pub(crate) fn expect_scalar(self) -> ScalarType {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Quantized(_) => {
                panic!("a value of {} has no bits of its own", param::word(&self))
            }
        }
    }
}

impl From<FloatType> for ElementType {
    fn from(float: FloatType) -> Self {
        Self::Scalar(float.into())
    }
}

impl Param for ElementType {
    fn write_value(&self, text: &mut String) {
        match self {
            Self::Scalar(scalar) => text.push_str(scalar.name()),
            Self::Quantized(format) => format.write_value(text),
        }
    }

    fn parse_value(text: &str) -> Option<Self> {
        match FloatType::parse_value(text) {
            Some(float) => Some(float.into()),
            None => Quantized::parse_value(text).map(Self::Quantized),
        }
    }

    fn accepted_values() -> String {
        let names: Vec<_> = Self::all().map(|element| param::word(&element)).collect();
        format!("one of {}", names.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_accepts_the_floats_and_the_quantized_types() {
        assert_eq!(
            ElementType::accepted_values(),
            "one of f32, f16, bf16, q4_0, q8_0, q4_K, q6_K"
        );
        for element in ElementType::all() {
            assert_eq!(
                ElementType::parse_value(&param::word(&element)),
                Some(element)
            );
        }
        assert_eq!(ElementType::parse_value("u32"), None);
    }
}
