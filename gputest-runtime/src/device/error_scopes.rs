//! Catching wgpu's errors on one thread, whatever handler the device has.
//!
//! A library may replace the device's handler of uncaptured errors, but an error scope comes first.

use gputest_metadata::outcome::Failure;

use super::errors;
use crate::support::panics;

/// One open scope for each class of error, innermost last.
pub(crate) struct ErrorScopes([wgpu::ErrorScopeGuard; 3]);

/// A scope that was opened later is still open, so the earlier ones can no longer be read.
pub(crate) struct LeftOpen;

impl ErrorScopes {
    pub fn open(device: &wgpu::Device) -> Self {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        Self([Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter)))
    }

    /// Gives the error that was caught. Running out of memory comes first, as it causes the others.
    pub fn close(self) -> Result<Option<Failure>, LeftOpen> {
        let mut first_error = None;
        let mut all_closed = true;
        for scope in self.0.into_iter().rev() {
            // wgpu panics at a scope that is not the innermost.
            match panics::catch(|| pollster::block_on(scope.pop())) {
                Ok(error) => first_error = first_error.or(error),
                Err(_) => all_closed = false,
            }
        }
        if all_closed {
            Ok(first_error.as_ref().map(errors::reported))
        } else {
            Err(LeftOpen)
        }
    }
}
