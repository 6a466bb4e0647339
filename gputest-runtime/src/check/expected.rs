//! What may stand as the expected value of an element.

use half::{bf16, f16};

use super::number::Element;

/// An element type that can be compared with expected values of type `E`.
///
/// `E` is the element type itself, or `f64` in place of its scalars, so that a reference is not
/// rounded before it is compared; or a reference to either.
#[diagnostic::on_unimplemented(
    message = "a buffer of `{Self}` cannot be compared with values of type `{E}`",
    note = "give expected values of type `{Self}`, or of `f64` for a buffer of numbers"
)]
pub trait Comparable<E> {
    #[doc(hidden)]
    type Owned: Element;

    #[doc(hidden)]
    fn owned(expected: E) -> Self::Owned;
}

macro_rules! comparable {
    ([$($generics:tt)*] $element:ty, $expected:ty) => {
        impl<$($generics)*> Comparable<$expected> for $element {
            type Owned = $expected;

            #[inline(always)]
            fn owned(expected: $expected) -> $expected {
                expected
            }
        }

        impl<'a, $($generics)*> Comparable<&'a $expected> for $element {
            type Owned = $expected;

            #[inline(always)]
            fn owned(expected: &'a $expected) -> $expected {
                *expected
            }
        }
    };
    ($($scalar:ty),+) => {$(
        comparable!([] $scalar, f64);
        comparable!([const N: usize] [$scalar; N], [f64; N]);
    )+};
}

comparable!([T: Element] T, T);
comparable!(f16, bf16, f32, i8, i16, i32, i64, u8, u16, u32, u64);
