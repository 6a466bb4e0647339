//! Catching wgpu's errors on one thread, whatever handler the device has.
//!
//! A library may replace the device's handler of uncaptured errors, but an error scope comes first.

use super::panics;

/// One open scope for each class of error, innermost last.
pub(super) struct ErrorScopes([wgpu::ErrorScopeGuard; 3]);

/// A scope that was opened later is still open, so these can no longer be read.
pub(super) struct Buried;

impl ErrorScopes {
    pub fn open(device: &wgpu::Device) -> Self {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        Self([Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter)))
    }

    /// Gives the error that was caught. Running out of memory comes first, as it causes the others.
    pub fn close(self) -> Result<Option<wgpu::Error>, Buried> {
        let mut caught = Ok(None);
        for scope in self.0.into_iter().rev() {
            // wgpu panics at a scope that is not the innermost.
            caught = match panics::catch(|| pollster::block_on(scope.pop())) {
                Ok(error) => caught.map(|earlier| earlier.or(error)),
                Err(_) => Err(Buried),
            };
        }
        caught
    }
}
