//! The types that a tensor's elements can have.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;
use strum::IntoEnumIterator;

use super::quantized::Quantized;
use crate::param::{FloatType, with_type};

const INTEGERS: [ScalarType; 4] = [
    ScalarType::I8,
    ScalarType::I16,
    ScalarType::I32,
    ScalarType::I64,
];

/// How a tensor stores its values: in blocks along each row, where a scalar is a block of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// `i32`, which indices and positions have.
    pub const I32: Self = Self::Scalar(ScalarType::I32);
    /// `i64`.
    pub const I64: Self = Self::Scalar(ScalarType::I64);
    pub(crate) const Q4_0: Self = Self::Quantized(Quantized::Q4_0);
    pub(crate) const Q8_0: Self = Self::Quantized(Quantized::Q8_0);
    pub(crate) const Q4_K: Self = Self::Quantized(Quantized::Q4K);
    pub(crate) const Q6_K: Self = Self::Quantized(Quantized::Q6K);

    /// The types that weights can have: the floats, and then the quantized ones.
    pub(crate) fn of_weights() -> impl Iterator<Item = Self> {
        let floats = FloatType::iter().map(Self::from);
        floats.chain(Quantized::ALL.map(Self::Quantized))
    }

    /// The types that a parameter accepts.
    fn all() -> impl Iterator<Item = Self> {
        Self::of_weights().chain(INTEGERS.map(Self::Scalar))
    }

    /// Its name in ggml and in a case's name, such as `f16` or `q4_K`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Scalar(scalar) => scalar.name(),
            Self::Quantized(format) => format.block().name,
        }
    }

    /// How many values a block holds.
    pub const fn block_len(self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Quantized(format) => format.block().len,
        }
    }

    /// The size of a block.
    pub const fn block_bytes(self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Quantized(format) => format.block().bytes,
        }
    }

    /// The size of so many `values`, which are whole blocks. It saturates.
    #[inline]
    pub(crate) const fn bytes(self, values: usize) -> usize {
        match self {
            // This is asked for each row, however short, so it is spared the division.
            Self::Scalar(scalar) => values.saturating_mul(scalar.size()),
            Self::Quantized(format) => {
                (values / format.block().len).saturating_mul(format.block().bytes)
            }
        }
    }

    /// What the place of a block is a multiple of, in bytes. Kernels count places in these units.
    pub(crate) const fn alignment(self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Quantized(format) => format.block().alignment(),
        }
    }

    /// Whether its values lie in blocks that share a scale.
    pub const fn is_quantized(self) -> bool {
        matches!(self, Self::Quantized(_))
    }

    pub(crate) const fn is_integer(self) -> bool {
        !self.decoded_scalar().is_float()
    }

    /// The type of its buffer's items, which for blocks is bytes.
    pub(crate) const fn stored_scalar(self) -> ScalarType {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Quantized(_) => ScalarType::U8,
        }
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
            Self::Quantized(format) => format.codec().decode(bytes, values),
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
                panic!("a value of {} has no bits of its own", self.name())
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
        text.push_str(self.name());
    }

    fn parse_value(text: &str) -> Option<Self> {
        Self::all().find(|element| element.name() == text)
    }

    fn accepted_values() -> String {
        let names: Vec<_> = Self::all().map(Self::name).collect();
        format!("one of {}", names.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_is_read_back_from_its_name() {
        for element in ElementType::all() {
            assert_eq!(ElementType::parse_value(element.name()), Some(element));
        }
        assert_eq!(ElementType::parse_value("u32"), None);
    }
}
