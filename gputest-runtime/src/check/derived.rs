//! Bounds that a library has derived for each value of a result, from the very data that it judges.

use super::tolerance::Tolerance;

/// A tolerance for each scalar of a buffer. `fuzz` never doubts one of these.
///
/// A closure could give the same, but the judge could not take four values at a time from it.
#[derive(Clone, Copy)]
pub struct DerivedBounds<'a> {
    /// How far off each value may be before it is stored. Zero is for one that must be exact.
    pub errors: &'a [f32],
    /// How many times its error a stored value may be off.
    pub error_weight: f64,
    /// What the store adds to a value that has some error. It may also flush that.
    pub store_ulps: f64,
}

impl DerivedBounds<'_> {
    /// The tolerance of the scalar at `index`.
    #[inline(always)]
    pub fn at(&self, index: usize) -> Tolerance {
        let error = f64::from(self.errors[index]);
        let of_the_error = Tolerance::absolute(self.error_weight * error);
        if error == 0.0 {
            of_the_error
        } else {
            of_the_error + Tolerance::ulps(self.store_ulps).flushing()
        }
    }
}
