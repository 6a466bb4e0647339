//! The keys of a product, and where they put its operands.

use gputest_runtime::prelude::*;

use crate::tensor::{ElementType, Layout, OFF_CENTRE, Shape, repeated};

/// The keys of `MUL_MAT`. A has `m` rows of `k`, B has `n` rows of `k`, and the output has
/// `n` rows of `m`, in f32.
#[derive(Clone, Copy, Debug, Params)]
pub struct MulMatKeys {
    /// The type of A's elements.
    pub type_a: ElementType,
    /// The type of B's elements: f32, f16 or bf16.
    pub type_b: ElementType,
    /// The rows of A.
    pub m: usize,
    /// The rows of B.
    pub n: usize,
    /// The terms of each sum.
    pub k: usize,
    /// A's two batch sizes.
    pub bs: [usize; 2],
    /// How many batches of B share each of A, on the two batch axes.
    pub nr: [usize; 2],
    /// The order in which both inputs store their axes, the innermost first.
    pub per: Shape,
    /// Both inputs are views into rows of `(v + 1) * k`.
    #[param(default = 0)]
    pub v: usize,
    /// Unless it is 0, both inputs are views into rows of this length.
    #[param(default = 0)]
    pub k_v: usize,
    /// How many copies of the product are added up.
    #[param(default = 1)]
    pub o: usize,
    /// The inputs share a buffer, in which each row of B follows a row of A.
    #[param(default = false)]
    pub src_overlap: bool,
    /// Unless it is 0, each matrix of A is a view of the first of this many rows.
    #[param(default = 0)]
    pub m_v: usize,
    /// The bytes after those `m_v` rows.
    #[param(default = 0)]
    pub pad: usize,
    /// The bytes before A, when it is a view.
    #[param(default = 0)]
    pub offset_a: usize,
    /// Whether ggml keeps A in a buffer of weights, apart from B. Here it always is apart, unless
    /// they overlap.
    #[param(default = false)]
    pub weights: bool,
    /// The range that B's values are drawn from.
    #[param(default = OFF_CENTRE)]
    pub src1: [f32; 2],
}

impl MulMatKeys {
    /// One dense product in f32.
    pub const fn plain(m: usize, n: usize, k: usize) -> Self {
        Self {
            type_a: ElementType::F32,
            type_b: ElementType::F32,
            m,
            n,
            k,
            bs: [1, 1],
            nr: [1, 1],
            per: Layout::IN_ORDER,
            v: 0,
            k_v: 0,
            o: 1,
            src_overlap: false,
            m_v: 0,
            pad: 0,
            offset_a: 0,
            weights: false,
            src1: OFF_CENTRE,
        }
    }

    /// The terms that an element of the output adds up.
    pub(super) fn terms(&self) -> usize {
        self.k.saturating_mul(self.o)
    }

    /// The length of the rows that both inputs are views into.
    pub(super) fn stored_row(&self) -> usize {
        if self.k_v == 0 {
            self.k.saturating_mul(self.v.saturating_add(1))
        } else {
            self.k_v
        }
    }

    /// The layout of the result, which is dense.
    pub(super) fn output(&self) -> Layout {
        let Self { m, n, bs, nr, .. } = *self;
        let shape = repeated([m, n, bs[0], bs[1]], [1, 1, nr[0], nr[1]]);
        Layout::dense(ElementType::F32, shape)
    }

    /// Where A and B lie in their buffers.
    pub(super) fn operands(&self) -> [Layout; 2] {
        [self.layout_of_a(), self.layout_of_b()]
    }

    fn layout_of_a(&self) -> Layout {
        let Self {
            m, k, bs, m_v, pad, ..
        } = *self;
        // ggml makes room for the padding with one more row in each matrix. So the stride of the
        // second batch axis is whole rows, and only that of the first is padded.
        let stored_rows = if m_v == 0 {
            m
        } else {
            m_v.saturating_add(usize::from(pad > 0))
        };
        let mut layout = self.view(self.type_a, [k, m, bs[0], bs[1]], stored_rows);
        layout.offset = self.offset_a;
        if m_v > 0 {
            layout.strides[2] = m_v * layout.strides[1] + pad;
        }
        layout
    }

    fn layout_of_b(&self) -> Layout {
        let [_, _, planes, batches] = self.output().shape;
        let mut layout = self.view(self.type_b, [self.k, self.n, planes, batches], self.n);
        if self.src_overlap {
            // B has the second half of each shared row.
            layout.offset = self.stored_row() * layout.strides[0];
        }
        layout
    }

    /// An input of this `shape`, as the first corner of the tensor that stores it.
    fn view(&self, element: ElementType, shape: Shape, stored_rows: usize) -> Layout {
        // Sizes come from the command line. They saturate here, and `Layout` then refuses them.
        let [_, _, planes, batches] = self.output().shape;
        let row = self.stored_row();
        let stored_shape = if self.src_overlap {
            [row.saturating_mul(2), self.m.max(self.n), planes, batches]
        } else {
            [row, stored_rows, shape[2], shape[3]]
        };
        Layout::permuted(element, stored_shape, self.per).corner(shape)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::HostTensor;

    /// A gap holds NaN, which becomes 0 as an integer.
    fn with_zero_in_gaps<T: Number>(buffer: &[T]) -> Vec<u32> {
        buffer.iter().map(|value| value.widen() as u32).collect()
    }

    #[test]
    fn v_and_k_v_describe_the_same_view() {
        let product = MulMatKeys {
            type_a: ElementType::Q4_0,
            ..MulMatKeys::plain(3, 2, 64)
        };
        let by_v = MulMatKeys { v: 2, ..product };
        let by_k_v = MulMatKeys {
            k_v: 192,
            ..product
        };
        for view in [by_v, by_k_v] {
            let [a, b] = view.operands();
            // A stored row is six blocks of 18 bytes in A, and 192 f32s in B.
            assert_eq!(a.strides[1], 6 * 18);
            assert_eq!(b.strides[1], 192 * 4);
        }
    }

    #[test]
    fn padding_and_an_offset_move_only_a() {
        let batched = MulMatKeys {
            type_a: ElementType::F16,
            bs: [2, 2],
            ..MulMatKeys::plain(1, 1, 2)
        };
        let product = MulMatKeys {
            m_v: 2,
            pad: 2,
            offset_a: 4,
            ..batched
        };
        let [a, b] = product.operands();
        let mut tensor = HostTensor::new(a);
        let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0].map(f16::from_f32);
        tensor.copy_from(&HostTensor::from_slice(a.shape, &values));
        let buffer = with_zero_in_gaps(tensor.scalars::<f16>());
        // Matrices are 5 elements apart on the first batch axis, and 2 * 3 rows on the second.
        assert_eq!(buffer[..12], [0, 0, 1, 2, 0, 0, 0, 3, 4, 0, 0, 0]);
        assert_eq!(buffer[12..], [0, 0, 5, 6, 0, 0, 0, 7, 8, 0, 0, 0]);
        assert_eq!(b.offset, 0);
        assert_eq!(b.strides, [4, 8, 8, 16]);
    }

    #[test]
    fn overlapping_rows_alternate() {
        let product = MulMatKeys {
            src_overlap: true,
            ..MulMatKeys::plain(2, 1, 2)
        };
        let [a, b] = product.operands();
        let mut shared = HostTensor::new(a);
        shared.copy_from(&HostTensor::from_slice(a.shape, &[1_f32, 2.0, 3.0, 4.0]));
        let mut shared = shared.viewed_as(b);
        shared.copy_from(&HostTensor::from_slice(b.shape, &[5_f32, 6.0]));
        let buffer = with_zero_in_gaps(shared.scalars::<f32>());
        assert_eq!(buffer, [1, 2, 5, 6, 3, 4, 0, 0]);
    }
}
