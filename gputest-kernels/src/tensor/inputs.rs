//! Values that every device keeps as they are.

use std::ops::Range;

use gputest_runtime::prelude::*;

use super::host::Tensor;
use super::layout::Layout;
use crate::bound::format;
use crate::param::with_type;

/// `value`, unless it is subnormal in some type: a device may flush those, and no tolerance here
/// allows for that.
#[inline]
pub fn normal(value: f64) -> f64 {
    // No type has larger subnormals than f16.
    let smallest = format::F16.least_normal;
    if value.abs() < smallest {
        smallest
    } else {
        value
    }
}

/// A tensor whose whole buffer holds [`normal`] floats, drawn uniformly from `range`. Rounding can
/// give its end.
pub fn random(rng: &mut Rng, layout: Layout, range: Range<f64>) -> Tensor {
    let mut tensor = Tensor::new(layout);
    with_type!(layout.element.expect_scalar(), T => {
        for value in tensor.scalars_mut() {
            *value = T::nearest(normal(rng.uniform(range.clone())));
        }
    });
    tensor
}
