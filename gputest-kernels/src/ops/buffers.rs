//! Tensors on the device, whose scalar type is known only at run time.

use gputest_runtime::prelude::*;
use gputest_runtime::{Buffer, Comparable, ScalarType, role};

use super::expected::{AllowedErrors, Expected};
use crate::param::with_type;
use crate::tensor::{ElementType, Layout, Tensor};

/// A buffer of any scalar type.
pub trait AnyBuffer {
    /// Gives it to the kernel's next binding.
    fn bind_to(&self, kernel: Kernel) -> Kernel;
}

/// A buffer of any scalar type that takes an op's result.
pub trait ResultBuffer: AnyBuffer {
    /// Judges every element.
    #[track_caller]
    fn assert_matches(&self, expected: Expected);
}

impl<T: Number, R> AnyBuffer for Buffer<T, R> {
    fn bind_to(&self, kernel: Kernel) -> Kernel {
        kernel.bind(self)
    }
}

impl<T: Number + Comparable<f64>, R: role::Written> ResultBuffer for Buffer<T, R> {
    fn assert_matches(&self, expected: Expected) {
        match expected.errors {
            AllowedErrors::Same(tolerance) => self.assert_close(expected.values, tolerance),
            AllowedErrors::Each(arithmetic, errors) => {
                self.assert_close_each(expected.values, |index| {
                    errors[index].tolerance(arithmetic)
                });
            }
        }
    }
}

/// Uploads a tensor that the kernel only reads.
#[track_caller]
pub fn input(gpu: &Gpu, tensor: &Tensor) -> Box<dyn AnyBuffer> {
    let scalar = tensor.layout().element.expect_scalar();
    with_type!(scalar, T => Box::new(gpu.input(tensor.scalars::<T>())))
}

/// Uploads a tensor that the kernel changes in place.
#[track_caller]
pub fn in_place(gpu: &Gpu, tensor: &Tensor) -> Box<dyn ResultBuffer> {
    let scalar = tensor.layout().element.expect_scalar();
    with_type!(scalar, T => Box::new(gpu.in_out(tensor.scalars::<T>())))
}

/// Makes room for a dense result, in which an element that is not written fails.
#[track_caller]
pub fn output(gpu: &Gpu, layout: Layout) -> Box<dyn ResultBuffer> {
    let scalar = layout.element.expect_scalar();
    if scalar == ScalarType::Bf16 {
        // Storing half of a word reads the word, which the sanitizer forbids in an output.
        let nans = vec![bf16::nearest(f64::NAN); layout.len()];
        return Box::new(gpu.in_out(&nans).shape(layout.row_major()));
    }
    with_type!(scalar, T => Box::new(gpu.output::<T>(layout.len()).shape(layout.row_major())))
}

/// A buffer of one element, for a binding that the kernel does not use.
#[track_caller]
pub fn placeholder(gpu: &Gpu, element: ElementType) -> Box<dyn AnyBuffer> {
    with_type!(element.expect_scalar(), T => Box::new(gpu.scratch::<T>(1)))
}
