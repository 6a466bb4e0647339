//! Buffers without their element types, so that the loops over them are compiled once, here, and
//! not at the optimisation level of each test crate.

use std::any::TypeId;

use super::element::Element;
use super::kind::Kind;
use super::number::Number;

/// Evaluates `$body` with `$T` standing for the Rust type of a [`Kind`].
macro_rules! with_type {
    ($kind:expr, $T:ident => $body:expr) => {
        with_type!(@ $kind, $T, $body; F16 half::f16, Bf16 half::bf16, F32 f32, F64 f64,
            I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    (@ $kind:expr, $T:ident, $body:expr; $($variant:ident $type:ty),+) => {
        match $kind {
            $(Kind::$variant => {
                type $T = $type;
                $body
            })+
        }
    };
}
pub(super) use with_type;

impl Kind {
    #[inline]
    pub(crate) fn size(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    pub(crate) fn name(self) -> &'static str {
        with_type!(self, T => T::TYPE_NAME)
    }

    /// The value with these bits. 64-bit integers are rounded.
    pub(super) fn value(self, bits: u64) -> f64 {
        Values { kind: self, bytes: &bits.to_le_bytes() }.get(0)
    }

    /// The exact value with these bits, for an integer type.
    pub(super) fn integer(self, bits: u64) -> Option<i128> {
        let unused = 64 - 8 * self.size();
        match self.is_signed_integer() {
            true => Some(((bits << unused).cast_signed() >> unused).into()),
            false => (!self.is_float()).then_some(bits.into()),
        }
    }

    /// The bits of the value nearest to `x`.
    pub(super) fn nearest(self, x: f64) -> u64 {
        with_type!(self, T => Values { kind: self, bytes: bytemuck::bytes_of(&T::nearest(x)) }.bits(0))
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
    pub kind: Kind,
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
        let known = Kind::ALL.into_iter().find(|kind| kind.makes_up(id));
        let kind = known.unwrap_or(match size % 4 {
            0 => Kind::U32,
            2 => Kind::U16,
            _ => Kind::U8,
        });
        Self { kind, lanes: size / kind.size(), opaque: known.is_none() }
    }

    /// Bytes per element.
    pub fn size(self) -> usize {
        self.lanes * self.kind.size()
    }
}

/// Scalars of one type, at any alignment.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub kind: Kind,
    pub bytes: &'a [u8],
}

impl<'a> Values<'a> {
    #[cfg(test)]
    pub fn of<T: Element>(elements: &'a [T]) -> Self {
        Self { kind: Layout::of::<T>().kind, bytes: bytemuck::cast_slice(elements) }
    }

    pub fn len(self) -> usize {
        self.bytes.len() / self.kind.size()
    }

    pub fn part(self, start: usize, len: usize) -> Self {
        let size = self.kind.size();
        Self { bytes: &self.bytes[start * size..][..len * size], ..self }
    }

    pub fn bits(self, index: usize) -> u64 {
        match self.kind.size() {
            1 => self.bytes[index].into(),
            2 => u16::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            4 => u32::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            _ => u64::from_le_bytes(self.bytes.as_chunks().0[index]),
        }
    }

    pub fn get(self, index: usize) -> f64 {
        with_type!(self.kind, T => T::from_le_bytes(self.bytes.as_chunks().0[index]).widen())
    }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    #[test]
    fn vectors_and_matrices_are_seen_through_and_other_types_are_words() {
        let layout = |kind, lanes, opaque| Layout { kind, lanes, opaque };
        assert_eq!(Layout::of::<i64>(), layout(Kind::I64, 1, false));
        assert_eq!(Layout::of::<[f16; 3]>(), layout(Kind::F16, 3, false));
        assert_eq!(Layout::of::<[[f32; 4]; 3]>(), layout(Kind::F32, 12, false));
        assert_eq!(Layout::of::<u128>(), layout(Kind::U32, 4, true));
        assert_eq!(Layout::of::<[u8; 18]>(), layout(Kind::U16, 9, true));
    }
}
