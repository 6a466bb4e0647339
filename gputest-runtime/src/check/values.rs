//! Buffers without their element types, so that the loops over them are compiled once, here, and
//! not at the optimisation level of each test crate.

use std::any::TypeId;

use super::element::Element;
use super::number::Number;
use super::scalar_type::{ScalarType, with_type};

/// An element type as a run of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub scalar: ScalarType,
    /// How many scalars an element has.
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
            .find(|&scalar| is_made_of(id, scalar));
        // Any other type is taken as the widest words that divide its size.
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

    /// The size of an element in bytes.
    pub fn size(self) -> usize {
        self.lanes * self.scalar.size()
    }
}

/// Whether the type `id` is `scalar`, or a vector or matrix of it.
fn is_made_of(id: TypeId, scalar: ScalarType) -> bool {
    // A `TypeId` cannot be taken apart, so each array that counts is tried in turn.
    macro_rules! alone_or_in_array {
        ($T:ty; $($lanes:literal)+) => {
            id == TypeId::of::<$T>() $(|| id == TypeId::of::<[$T; $lanes]>())+
        };
    }
    with_type!(scalar, T => alone_or_in_array!(T; 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
        || alone_or_in_array!([T; 2]; 2 3 4)
        || alone_or_in_array!([T; 3]; 2 3 4)
        || alone_or_in_array!([T; 4]; 2 3 4))
}

/// Scalars of one type, at any alignment.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub scalar: ScalarType,
    pub bytes: &'a [u8],
}

impl<'a> Values<'a> {
    pub fn of<T: Element>(elements: &'a [T]) -> Self {
        Self {
            scalar: Layout::of::<T>().scalar,
            bytes: bytemuck::cast_slice(elements),
        }
    }

    pub fn len(self) -> usize {
        self.bytes.len() / self.scalar.size()
    }

    /// The `len` scalars from the index `start`.
    pub fn part(self, start: usize, len: usize) -> Self {
        let size = self.scalar.size();
        Self {
            bytes: &self.bytes[start * size..][..len * size],
            ..self
        }
    }

    /// The bits of a scalar, in the low end of the result.
    pub fn bits(self, index: usize) -> u64 {
        match self.scalar.size() {
            1 => self.bytes[index].into(),
            2 => u16::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            4 => u32::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            _ => u64::from_le_bytes(self.bytes.as_chunks().0[index]),
        }
    }

    /// The value of a scalar. Only 64-bit integers can be rounded.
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
