//! Element types as run-time values, so that the loops over buffers are compiled once, here, and
//! not at the optimisation level of each test crate.

use std::any::TypeId;

use super::number::{Element, Number};

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    F16,
    Bf16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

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

const EXPONENT_BITS: u64 = 0x7ff << 52;

/// How far apart the values of a type lie.
#[derive(Clone, Copy)]
pub(super) struct Spacing {
    /// The gap above 1, as a fraction of 1. Zero for integers.
    pub epsilon: f64,
    /// The gap at zero.
    pub least: f64,
}

impl Spacing {
    /// The gap between the magnitude of `x` and the next value further from zero.
    #[inline(always)]
    pub fn outward(self, x: f64) -> f64 {
        let gap = f64::from_bits(x.to_bits() & EXPONENT_BITS) * self.epsilon;
        if gap > self.least { gap } else { self.least }
    }

    /// The gap on the side of zero, which is half as wide at a power of two.
    #[inline(always)]
    pub fn inward(self, x: f64) -> f64 {
        self.outward(x * const { 1f64.next_down() })
    }

    pub fn least_normal(self) -> f64 {
        self.least / self.epsilon
    }
}

impl Kind {
    pub(super) const ALL: [Self; 12] = {
        use Kind::*;
        [F32, U32, I32, F16, Bf16, F64, I8, I16, I64, U8, U16, U64]
    };

    #[inline]
    pub(crate) fn size(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    pub(crate) fn name(self) -> &'static str {
        with_type!(self, T => T::TYPE_NAME)
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    pub(super) fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(super) const fn spacing(self) -> Spacing {
        const fn below_one(halvings: u64) -> f64 {
            f64::from_bits((1023 - halvings) << 52)
        }
        let (epsilon, least) = match self {
            Self::F16 => (below_one(10), below_one(24)),
            Self::Bf16 => (below_one(7), below_one(133)),
            Self::F32 => (below_one(23), below_one(149)),
            Self::F64 => (f64::EPSILON, f64::from_bits(1)),
            _ => (0.0, 1.0),
        };
        Spacing { epsilon, least }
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
