//! What a reference says of an op's result: each element's value, and how far off it may be.

use gputest_runtime::prelude::*;

use crate::bound::format::most;
use crate::bound::{Arithmetic, Estimate};

/// What a whole buffer should hold.
pub struct Expected {
    pub values: Vec<f64>,
    pub errors: AllowedErrors,
}

/// How far from their expected values the elements of a buffer may be.
pub enum AllowedErrors {
    Same(Tolerance),
    /// An error for each element, and the arithmetic that then stores it.
    Each(Arithmetic, Vec<AllowedError>),
}

/// How far off an element may be before it is stored. It is an `f32`, since a large tensor has
/// tens of millions.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Zeroable)]
#[bytemuck(crate = "bytemuck")]
pub struct AllowedError(f32);

impl AllowedError {
    /// That of an element which is only copied or left alone, and so must be exact.
    pub const NONE: Self = Self(0.0);

    /// That of a computed element.
    #[inline(always)]
    pub fn of(estimate: Estimate) -> Self {
        // An `f32` would round a smaller error coarsely, or even to zero.
        Self(most(estimate.error, f32::MIN_POSITIVE.into()) as f32)
    }

    /// The tolerance of the element, once `arithmetic` has stored it.
    #[inline(always)]
    pub fn tolerance(self, arithmetic: Arithmetic) -> Tolerance {
        if self == Self::NONE {
            Tolerance::exact()
        } else {
            arithmetic.tolerance(self.0.into())
        }
    }
}

/// One row of a result, for a reference to fill in. It starts as an exact copy of the input's row.
pub struct ExpectedRow<'a> {
    pub values: &'a mut [f64],
    pub errors: &'a mut [AllowedError],
}

impl ExpectedRow<'_> {
    /// Replaces one element with what the op computes.
    #[inline(always)]
    pub fn set(&mut self, column: usize, result: Estimate) {
        self.values[column] = result.value;
        self.errors[column] = AllowedError::of(result);
    }

    /// Replaces each element with what the op computes from it.
    #[inline(always)]
    pub fn map(&mut self, compute: impl Fn(f64) -> Estimate) {
        for (value, error) in std::iter::zip(&mut *self.values, &mut *self.errors) {
            let result = compute(*value);
            *value = result.value;
            *error = AllowedError::of(result);
        }
    }
}

/// Runs a `reference` on one row of `values`, and gives the errors that it allows.
#[cfg(test)]
pub fn apply_to_row(
    values: &mut [f64],
    reference: impl FnOnce(ExpectedRow<'_>),
) -> Vec<AllowedError> {
    let mut errors = vec![AllowedError::NONE; values.len()];
    reference(ExpectedRow {
        values,
        errors: &mut errors,
    });
    errors
}
