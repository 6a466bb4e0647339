//! Tensors of random values.

use std::ops::Range;

use gputest_runtime::prelude::*;

use super::host::{Tensor, normal};
use super::layout::Layout;
use crate::param::with_type;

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
