//! A product, as the kernels see it.

use crate::conformance::{Call, ElementType, Layout, Operation};

/// A has `m` rows of `k`, B has `n` rows of `k`, and the output has `n` rows of `m`, in each batch.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub a: Layout,
    pub b: Layout,
    pub output: Layout,
    pub type_a: ElementType,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// How many copies of the product are added up.
    pub copies: usize,
    /// If it is there, it chooses the matrix of A for each batch.
    pub ids: Option<Layout>,
}

impl Product {
    pub fn of(call: &Call<Layout>) -> Self {
        let a = *call.input("a");
        let mut b = *call.input("b");
        let mut output = call.output;
        let mut copies = 1;
        if let Operation::MulMat { copies: given } = call.operation {
            copies = given;
        } else {
            // Each slot of each token becomes a batch with one row of B.
            if b.shape[1] == 1 {
                b.strides[1] = 0;
            }
            b = b.with_axes_at([0, 2, 3, 1]);
            output = output.with_axes_at([0, 2, 3, 1]);
        }
        Self {
            a,
            b,
            output,
            type_a: a.element,
            m: output.shape[0],
            n: output.shape[1],
            k: a.shape[0],
            copies,
            ids: call.optional_input("ids").copied(),
        }
    }

    /// Whether its operands may be rounded to f16. They may not if A's type has a wider range.
    pub fn may_round_to_f16(&self) -> bool {
        self.type_a == ElementType::F16 || self.type_a.is_quantized()
    }
}
