//! Buffers without their element types, so that the loops over them are compiled once, here, and
//! not at the optimisation level of each test crate.

use std::any::TypeId;

use super::element::Element;
use super::number::Number;
use super::scalar_type::ScalarType;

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
    #[inline]
    pub(crate) fn size(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    pub(crate) fn name(self) -> &'static str {
        with_type!(self, T => T::TYPE_NAME)
    }

    /// The value with these bits. 64-bit integers are rounded.
    pub(crate) fn value(self, bits: u64) -> f64 {
        Values {
            scalar: self,
            bytes: &bits.to_le_bytes(),
        }
        .get(0)
    }

    /// The exact value with these bits, for an integer type.
    pub(crate) fn integer(self, bits: u64) -> Option<i128> {
        let unused = 64 - 8 * self.size();
        match self.is_signed_integer() {
            true => Some(((bits << unused).cast_signed() >> unused).into()),
            false => (!self.is_float()).then_some(bits.into()),
        }
    }

    /// The bits of the value nearest to `x`.
    pub(crate) fn nearest(self, x: f64) -> u64 {
        with_type!(self, T => Values { scalar: self, bytes: bytemuck::bytes_of(&T::nearest(x)) }.bits(0))
    }

    /// Whether `id` is this scalar, or a vector or matrix of it.
    fn makes_up(self, id: TypeId) -> bool {
        macro_rules! any_of {
            ($T:ty; $($lanes:literal)+) => {
                id == TypeId::of::<$T>() $(|| id == TypeId::of::<[$T; $lanes]>())+
            };
        }
        with_type!(self, T => any_of!(T; 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
            || any_of!([T; 2]; 2 3 4)
            || any_of!([T; 3]; 2 3 4)
            || any_of!([T; 4]; 2 3 4))
    }
}

/// An element type as a run of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub scalar: ScalarType,
    /// Scalars per element.
    pub lanes: usize,
    /// Whether it is a type that we cannot look into, taken as unsigned words.
    pub opaque: bool,
}

impl Layout {
    pub fn of<T: Element>() -> Self {
        Self::find(TypeId::of::<T>(), size_of::<T>())
    }

    fn find(id: TypeId, size: usize) -> Self {
        let known = ScalarType::ALL
            .into_iter()
            .find(|scalar| scalar.makes_up(id));
        let scalar = known.unwrap_or(match size % 4 {
            0 => ScalarType::U32,
            2 => ScalarType::U16,
            _ => ScalarType::U8,
        });
        Self {
            scalar,
            lanes: size / scalar.size(),
            opaque: known.is_none(),
        }
    }

    /// Bytes per element.
    pub fn size(self) -> usize {
        self.lanes * self.scalar.size()
    }
}

/// Scalars of one type, at any alignment.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub scalar: ScalarType,
    pub bytes: &'a [u8],
}

impl<'a> Values<'a> {
    #[cfg(test)]
    pub fn of<T: Element>(elements: &'a [T]) -> Self {
        Self {
            scalar: Layout::of::<T>().scalar,
            bytes: bytemuck::cast_slice(elements),
        }
    }

    pub fn len(self) -> usize {
        self.bytes.len() / self.scalar.size()
    }

    pub fn part(self, start: usize, len: usize) -> Self {
        let size = self.scalar.size();
        Self {
            bytes: &self.bytes[start * size..][..len * size],
            ..self
        }
    }

    pub fn bits(self, index: usize) -> u64 {
        match self.scalar.size() {
            1 => self.bytes[index].into(),
            2 => u16::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            4 => u32::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            _ => u64::from_le_bytes(self.bytes.as_chunks().0[index]),
        }
    }

    pub fn get(self, index: usize) -> f64 {
        with_type!(self.scalar, T => T::from_le_bytes(self.bytes.as_chunks().0[index]).widen())
    }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    #[test]
    fn vectors_and_matrices_are_seen_through_and_other_types_are_words() {
        let layout = |scalar, lanes, opaque| Layout {
            scalar,
            lanes,
            opaque,
        };
        assert_eq!(Layout::of::<i64>(), layout(ScalarType::I64, 1, false));
        assert_eq!(Layout::of::<[f16; 3]>(), layout(ScalarType::F16, 3, false));
        assert_eq!(
            Layout::of::<[[f32; 4]; 3]>(),
            layout(ScalarType::F32, 12, false)
        );
        assert_eq!(Layout::of::<u128>(), layout(ScalarType::U32, 4, true));
        assert_eq!(Layout::of::<[u8; 18]>(), layout(ScalarType::U16, 9, true));
    }
}
