//! The checks with which gputest-kernels judges the result of an op.

use super::buffer::{Buffer, role};
use super::host_values::HostValues;
use crate::check::{DerivedBounds, Number};

/// Like [`Buffer::assert_close_each`], with the tolerances of `bounds`.
#[track_caller]
pub fn assert_buffer_within<T: Number, R: role::Written>(
    buffer: &Buffer<T, R>,
    expected: &[f64],
    bounds: &DerivedBounds<'_>,
) {
    buffer.with_check(|check| check.compare_derived(expected, bounds));
}

/// The same for values on the host.
#[track_caller]
pub fn assert_host_values_within<T: Number>(
    values: &HostValues<T>,
    expected: &[f64],
    bounds: &DerivedBounds<'_>,
) {
    values.check().compare_derived(expected, bounds);
}
