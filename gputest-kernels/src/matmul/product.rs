//! The parameters of a product, and where they put its operands.

use gputest_runtime::prelude::*;

use super::data::{self, OFF_CENTRE, SMALL};
use super::format::Format;
use super::operand::Operand;
use crate::tensor::{Layout, Shape, repeated};

/// The parameters of `MUL_MAT`. A has `m` rows of `k`, B has `n` rows of `k`, and the output has
/// `n` rows of `m`, in f32.
#[derive(Clone, Copy, Debug, Params)]
pub struct MulMat {
    /// Of A.
    pub type_a: Format,
    /// Of B: f32, f16 or bf16.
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

impl MulMat {
    /// One dense product in f32.
    pub const fn plain(m: usize, n: usize, k: usize) -> Self {
        Self {
            type_a: Format::F32,
            type_b: Format::F32,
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

    /// The largest integer in B for which f32 holds every partial sum of integers.
    pub(super) fn largest_integer_in_b(&self) -> usize {
        let room = (1 << f32::MANTISSA_DIGITS) / data::largest_integer(self.type_a);
        (room / self.terms()).min(SMALL)
    }

    fn stored_row(&self) -> usize {
        if self.k_v == 0 {
            self.k.saturating_mul(self.v.saturating_add(1))
        } else {
            self.k_v
        }
    }

    /// Panics at parameters that make no sense, which refuses an ad hoc name.
    pub(super) fn validate(&self) {
        let Self {
            type_a,
            type_b,
            k,
            k_v,
            ..
        } = *self;
        assert!(!type_b.is_quantized(), "type_b must be f32, f16 or bf16");
        assert!(self.o > 0, "o must be at least 1");
        assert!(
            self.v == 0 || k_v == 0,
            "v and k_v both set the stored row's length: give one"
        );
        assert!(k_v == 0 || k_v >= k, "k_v must be 0, or at least k");
        assert!(
            !self.src_overlap || type_a == type_b,
            "src_overlap needs inputs of one type"
        );
        assert!(
            !(self.src_overlap && self.weights),
            "weights parts the inputs, and src_overlap joins them: choose one"
        );
        let block = type_a.block_len();
        let whole = k.is_multiple_of(block) && k_v.is_multiple_of(block);
        assert!(
            whole,
            "this type_a has blocks of {block}: k and k_v must be multiples of that"
        );
        assert!(
            block == 1 || self.per[0] == 0,
            "blocks run along k, so per must start with 0"
        );
        let most = if type_a.is_quantized() {
            1 << 17
        } else {
            1 << 20
        };
        assert!(
            self.terms() <= most,
            "k times o must be at most {most}, for an exact result in f32"
        );
        let [low, high] = self.src1;
        assert!(
            low >= -1024.0 && high <= 1024.0 && high - low >= 1.0 / 16.0,
            "src1 must be [low,high], from -1024 to 1024 and at least 1/16 apart"
        );
        self.validate_view_of_a();
    }

    fn validate_view_of_a(&self) {
        let Self {
            type_a,
            m,
            k,
            m_v,
            pad,
            offset_a,
            ..
        } = *self;
        if [m_v, pad, offset_a] == [0; 3] {
            return;
        }
        assert!(
            self.per == Layout::IN_ORDER && !self.src_overlap,
            "m_v, pad and offset_a need per=[0,1,2,3] and src_overlap=0"
        );
        assert!(m_v == 0 || m_v >= m, "m_v must be 0, or at least m");
        let alignment = type_a.alignment();
        assert!(
            pad.is_multiple_of(alignment) && offset_a.is_multiple_of(alignment),
            "pad and offset_a count bytes, and with this type_a must be multiples of {alignment}"
        );
        let bytes =
            |values: usize| (values / type_a.block_len()).saturating_mul(type_a.block_bytes());
        let row = bytes(self.stored_row());
        assert!(
            pad == 0 || m_v > 0,
            "pad follows the m_v rows of a matrix, so it needs m_v"
        );
        assert!(
            pad == 0 || pad < row,
            "pad must be less than a stored row of A, of {row} bytes"
        );
        // As in ggml, a view into longer rows moves along them, and any other down its spare rows.
        let room = if self.stored_row() > k {
            row - bytes(k)
        } else {
            m_v.saturating_sub(m).saturating_mul(row)
        };
        assert!(
            offset_a <= room,
            "offset_a must be at most {room}, the bytes that k_v leaves in a row or else m_v in a \
             matrix"
        );
    }

    pub(super) fn output(&self) -> Layout {
        let Self { m, n, bs, nr, .. } = *self;
        Layout::dense(repeated([m, n, bs[0], bs[1]], [1, 1, nr[0], nr[1]]))
    }

    /// A and B.
    pub(super) fn operands(&self) -> [Operand; 2] {
        let Self {
            m,
            n,
            k,
            bs,
            per,
            m_v,
            pad,
            ..
        } = *self;
        let row = self.stored_row();
        let [_, _, planes, batches] = self.output().shape;
        let shared = [row.saturating_mul(2), m.max(n), planes, batches];
        let operand = |format: Format, [rows, z, w]: [usize; 3], stored_rows: usize| {
            let block = format.block_len();
            let parent = if self.src_overlap {
                shared
            } else {
                [row / block, stored_rows, z, w]
            };
            Operand::corner(
                format,
                [k / block, rows, z, w],
                Layout::view(parent, [1; 4], per),
            )
        };

        // ggml makes room for the padding with one more row in each matrix. So the stride of the
        // second batch axis is whole rows, and only that of the first is padded.
        let stored_rows = if m_v == 0 {
            m
        } else {
            m_v.saturating_add(usize::from(pad > 0))
        };
        let mut a = operand(self.type_a, [m, bs[0], bs[1]], stored_rows);
        a.offset = self.offset_a;
        if m_v > 0 {
            a.strides[2] = m_v * a.strides[1] + pad;
        }

        let mut b = operand(self.type_b, [n, planes, batches], n);
        if self.src_overlap {
            b.offset = row * b.strides[0];
        }
        [a, b]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn views_of_both_ages_agree() {
        let product = MulMat {
            type_a: Format::Q4_0,
            ..MulMat::plain(3, 2, 64)
        };
        for view in [
            MulMat { v: 2, ..product },
            MulMat {
                k_v: 192,
                ..product
            },
        ] {
            assert_eq!(
                view.operands().map(|operand| operand.strides[1]),
                [6 * 18, 192 * 4]
            );
        }
    }

    #[test]
    fn padding_and_an_offset_move_only_a() {
        let batched = MulMat {
            type_a: Format::F16,
            bs: [2, 2],
            ..MulMat::plain(1, 1, 2)
        };
        let [a, b] = MulMat {
            m_v: 2,
            pad: 2,
            offset_a: 4,
            ..batched
        }
        .operands();
        let mut buffer = vec![0_u16; a.stored / 2];
        a.place(
            bytemuck::cast_slice(&[1_u16, 2, 3, 4, 5, 6, 7, 8]),
            bytemuck::cast_slice_mut(&mut buffer),
        );
        // Matrices are 5 elements apart on the first batch axis, and 2 * 3 rows on the second.
        assert_eq!(buffer[..12], [0, 0, 1, 2, 0, 0, 0, 3, 4, 0, 0, 0]);
        assert_eq!(buffer[12..], [0, 0, 5, 6, 0, 0, 0, 7, 8, 0, 0, 0]);
        assert_eq!((b.offset, b.strides), (0, [4, 8, 8, 16]));
    }

    #[test]
    fn overlapping_rows_alternate() {
        let [a, b] = MulMat {
            src_overlap: true,
            ..MulMat::plain(2, 1, 2)
        }
        .operands();
        let mut buffer = [0_u32; 8];
        a.place(
            bytemuck::cast_slice(&[1, 2, 3, 4]),
            bytemuck::cast_slice_mut(&mut buffer),
        );
        b.place(
            bytemuck::cast_slice(&[5, 6]),
            bytemuck::cast_slice_mut(&mut buffer),
        );
        assert_eq!(buffer, [1, 2, 5, 6, 3, 4, 0, 0]);
    }
}
