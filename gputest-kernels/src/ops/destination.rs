//! The buffer that takes an op's result, unless the op works in place.

use gputest_runtime::prelude::*;

use crate::tensor::{ElementType, Layout, TensorElement};

/// Room for a dense result, in which an element that is not written fails.
pub enum Destination<T> {
    Poisoned(Output<T>),
    /// For bf16. Storing half of a word reads the word, which the sanitizer forbids in an output.
    FilledWithNan(InOut<T>),
}

impl<T: TensorElement> Destination<T> {
    #[track_caller]
    pub fn new(gpu: &Gpu, result: Layout) -> Self {
        if T::TYPE == ElementType::Bf16 {
            let nans = vec![T::nearest(f64::NAN); result.stored];
            return Self::FilledWithNan(gpu.in_out(&nans).shape(result.row_major()));
        }
        Self::Poisoned(gpu.output(result.stored).shape(result.row_major()))
    }

    /// Gives it to the kernel's next binding.
    pub fn bind_to(&self, kernel: Kernel) -> Kernel {
        match self {
            Self::Poisoned(buffer) => kernel.bind(buffer),
            Self::FilledWithNan(buffer) => kernel.bind(buffer),
        }
    }

    #[track_caller]
    pub fn assert_close_each(&self, expected: Vec<f64>, tolerance: impl Fn(usize) -> Tolerance) {
        match self {
            Self::Poisoned(buffer) => buffer.assert_close_each(expected, tolerance),
            Self::FilledWithNan(buffer) => buffer.assert_close_each(expected, tolerance),
        }
    }
}
