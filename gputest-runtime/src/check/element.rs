//! The types that buffers hold, and what may stand as their expected values.

use half::{bf16, f16};

/// A type that a buffer can hold: any [`bytemuck::Pod`] type.
///
/// A [`Number`](crate::Number), an array of up to 16 of them and a matrix of up to 4 by 4 are
/// compared as numbers. Any other type, such as a struct, is compared member by member, as the
/// kernel that wrote it declares them. If none declares elements of its size, it is compared bit
/// for bit.
pub trait Element: bytemuck::Pod + Send + Sync {}

impl<T: bytemuck::Pod + Send + Sync> Element for T {}

/// An element type that can be compared with expected values of type `E`.
///
/// `E` is the element type itself, or `f64` in place of its scalars, so that a reference is not
/// rounded before it is compared; or a reference to either.
#[diagnostic::on_unimplemented(
    message = "a buffer of `{Self}` cannot be compared with values of type `{E}`",
    note = "give expected values of type `{Self}`, or of `f64` for a buffer of numbers"
)]
pub trait Comparable<E>: Sealed<E> {
    #[doc(hidden)]
    type Owned: Element;

    #[doc(hidden)]
    fn owned(expected: E) -> Self::Owned;
}

/// This cannot be named outside the crate, so nothing there can be [`Comparable`] in a new way, or
/// be a [`Number`](crate::Number).
pub trait Sealed<E> {}

/// Makes an element type comparable with an expected type, and with references to that. Given
/// scalars instead, it makes each comparable with `f64`, alone and in arrays.
macro_rules! comparable {
    ([$($generics:tt)*] $element:ty, $expected:ty) => {
        impl<$($generics)*> Sealed<$expected> for $element {}
        impl<$($generics)*> Sealed<&$expected> for $element {}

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
// `f64` is left out, since the line above already makes it comparable with itself.
comparable!(f16, bf16, f32, i8, i16, i32, i64, u8, u16, u32, u64);
