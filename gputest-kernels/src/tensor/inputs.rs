//! Values that every device keeps as they are.

use std::ops::Range;

use gputest_runtime::prelude::*;

/// `value` as an input that is subnormal in no type: a device may flush those, and no tolerance here
/// allows for that.
#[inline]
pub fn normal<T: Number>(value: f64) -> T {
    const SMALLEST: f64 = f16::MIN_POSITIVE.to_f64_const();
    T::nearest(if value.abs() < SMALLEST {
        SMALLEST
    } else {
        value
    })
}

/// An input of [`normal`] floats, drawn uniformly from `range`. Rounding can give its end.
#[track_caller]
pub fn random<T: Number>(gpu: &Gpu, len: usize, range: Range<f64>) -> Input<T> {
    let mut rng = gpu.rng();
    gpu.input(&Vec::from_iter(
        (0..len).map(|_| normal(rng.uniform(range.clone()))),
    ))
}
