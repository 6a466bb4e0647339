//! The error that a reference allows in an element.

use gputest_runtime::prelude::*;

use crate::tensor::{ElementType, TensorElement};

/// The most that 1 ULP of f32 can be, relative to the value. WGSL may round to either neighbour, so
/// this is the error of one operation.
pub const ULP: f64 = f32::EPSILON as f64;

/// How far off a value computed in f32 may be. It holds the bits of a positive `f32`, so that one
/// for each element of a large tensor, present or not, takes four bytes.
#[derive(Clone, Copy, Debug)]
pub struct Slack(std::num::NonZeroU32);

impl Slack {
    /// `error`, and the smallest normal number, since a device may flush anything below it.
    #[inline]
    pub fn of(error: f64) -> Option<Self> {
        let error = (error + f64::from(f32::MIN_POSITIVE)) as f32;
        error.to_bits().try_into().ok().map(Self)
    }

    /// With the rounding of the store.
    #[inline]
    pub fn tolerance<T: TensorElement>(self) -> Tolerance {
        once_stored::<T>(f32::from_bits(self.0.get()).into(), 0.0)
    }
}

/// The tolerance of a value that has these errors in f32, and is then stored as a `T`.
#[inline]
pub fn once_stored<T: TensorElement>(absolute: f64, relative: f64) -> Tolerance {
    let error = Tolerance::absolute(absolute) + Tolerance::relative(relative);
    if T::TYPE == ElementType::Bf16 {
        // The kernel itself rounds to nearest. That moves its value no further than to the bf16
        // nearest the true one, which is within half a gap and the error once more.
        return (error + error + Tolerance::ulps(0.5)).flushing();
    }
    (error + Tolerance::ulps(1)).flushing()
}
