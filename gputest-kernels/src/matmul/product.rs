//! The parameters of a product, and where they put its operands.

use gputest_runtime::prelude::*;

use super::data::{self, SMALL};
use super::format::Format;
use super::operand::Operand;
use crate::tensor::{Layout, Shape, repeated};

/// The parameters of `MUL_MAT`. A has `m` rows of `k`, B has `n` rows of `k`, and the output has
/// `n` rows of `m`, in f32.
#[derive(Clone, Copy, Debug, Params)]
pub struct MulMat {
    /// Of A.
    pub type_a: Format,
    /// Of B: f32 or f16.
    pub type_b: Format,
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
}

impl MulMat {
    /// One dense product in f32.
    pub const fn plain(m: usize, n: usize, k: usize) -> Self {
        let (type_a, type_b, per) = (Format::F32, Format::F32, Layout::IN_ORDER);
        let (bs, nr) = ([1, 1], [1, 1]);
        Self { type_a, type_b, m, n, k, bs, nr, per, v: 0, k_v: 0, o: 1, src_overlap: false }
    }

    /// The terms that an element of the output adds up.
    pub(super) fn terms(&self) -> usize {
        self.k.saturating_mul(self.o)
    }

    /// The largest integer in B for which f32 holds every partial sum of integers.
    pub(super) fn largest_integer_in_b(&self) -> usize {
        let room = (1 << f32::MANTISSA_DIGITS) / data::largest_integer(self.type_a);
        (room / self.terms()).min(SMALL)
    }

    fn stored_row(&self) -> usize {
        if self.k_v == 0 { self.k.saturating_mul(self.v.saturating_add(1)) } else { self.k_v }
    }

    /// Panics at parameters that make no sense, which refuses an ad hoc name.
    pub(super) fn validate(&self) {
        let Self { type_a, type_b, k, k_v, .. } = *self;
        assert!(matches!(type_b, Format::F32 | Format::F16), "type_b must be f32 or f16");
        assert!(self.o > 0, "o must be at least 1");
        assert!(self.v == 0 || k_v == 0, "v and k_v both set the stored row's length: give one");
        assert!(k_v == 0 || k_v >= k, "k_v must be 0, or at least k");
        assert!(!self.src_overlap || type_a == type_b, "src_overlap needs inputs of one type");
        let block = type_a.block_len();
        let whole = k.is_multiple_of(block) && k_v.is_multiple_of(block);
        assert!(whole, "this type_a has blocks of {block}: k and k_v must be multiples of that");
        assert!(block == 1 || self.per[0] == 0, "blocks run along k, so per must start with 0");
        let most = if type_a.is_quantized() { 1 << 17 } else { 1 << 20 };
        assert!(
            self.terms() <= most,
            "k times o must be at most {most}, for an exact result in f32"
        );
    }

    pub(super) fn output(&self) -> Layout {
        let Self { m, n, bs, nr, .. } = *self;
        Layout::dense(repeated([m, n, bs[0], bs[1]], [1, 1, nr[0], nr[1]]))
    }

    /// A and B.
    pub(super) fn operands(&self) -> [Operand; 2] {
        let Self { m, n, k, bs, per, .. } = *self;
        let (row, [_, _, planes, batches]) = (self.stored_row(), self.output().shape);
        let shared = [row.saturating_mul(2), m.max(n), planes, batches];
        let operand = |format: Format, [rows, z, w]: [usize; 3], side: usize| {
            let block = format.block_len();
            let parent = if self.src_overlap { shared } else { [row / block, rows, z, w] };
            let mut layout = Layout::view(parent, [1; 4], per);
            layout.shape = Layout::dense([k / block, rows, z, w]).shape;
            let offset = if self.src_overlap { side * row * layout.strides[0] } else { 0 };
            Operand { format, layout, offset }
        };
        [operand(self.type_a, [m, bs[0], bs[1]], 0), operand(self.type_b, [n, planes, batches], 1)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn views_of_both_ages_agree() {
        let product = MulMat { type_a: Format::Q4_0, ..MulMat::plain(3, 2, 64) };
        for view in [MulMat { v: 2, ..product }, MulMat { k_v: 192, ..product }] {
            assert_eq!(view.operands().map(|operand| operand.layout.strides[1]), [6, 192]);
        }
    }

    #[test]
    fn overlapping_rows_alternate() {
        let [a, b] = MulMat { src_overlap: true, ..MulMat::plain(2, 1, 2) }.operands();
        let mut buffer = [0_u32; 8];
        a.place(bytemuck::cast_slice(&[1, 2, 3, 4]), bytemuck::cast_slice_mut(&mut buffer));
        b.place(bytemuck::cast_slice(&[5, 6]), bytemuck::cast_slice_mut(&mut buffer));
        assert_eq!(buffer, [1, 2, 5, 6, 3, 4, 0, 0]);
    }
}
