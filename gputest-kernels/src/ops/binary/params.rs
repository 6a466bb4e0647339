//! The parameters, and which of their values make sense.

use gputest_runtime::prelude::*;

use crate::ops::launch;
use crate::param::Type;
use crate::tensor::{Layout, Shape, repeated};

/// The most operands that one case chains. A product of so many stays within f16.
pub const MAX_CHAIN: usize = 64;

/// The order in which `perm1` stores a second operand's axes, the innermost first.
const PERMUTED: Shape = [1, 2, 0, 3];

/// What is done with each pair of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `ADD`.
    Add,
    /// `MUL`.
    Mul,
}

/// The parameters of `ADD` and `MUL`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Binary {
    /// Of every operand and of the result.
    pub r#type: Type,
    /// The shape of the second operand.
    pub ne: Shape,
    /// How many times it repeats on each axis to cover the first.
    pub nr: Shape,
    /// How many second operands are applied in a chain.
    pub nf: usize,
    /// Whether the second operands are permuted views.
    #[param(default = false)]
    pub perm1: bool,
    /// Whether the operands are views of one tensor: two thirds of `ne[3]` each, a third apart.
    #[param(default = false)]
    pub src_overlap: bool,
}

/// Where the operands lie.
pub struct Operands {
    pub a: Layout,
    /// Each of the second ones.
    pub b: Layout,
    /// Where the first of those starts in its buffer.
    pub b_offset: usize,
    /// From each to the next.
    pub b_step: usize,
}

impl Binary {
    /// Two dense operands in f32.
    pub const fn plain(ne: Shape, nr: Shape) -> Self {
        Self { r#type: Type::F32, ne, nr, nf: 1, perm1: false, src_overlap: false }
    }

    pub(super) fn operands(&self) -> Operands {
        let a = Layout::dense(repeated(self.ne, self.nr));
        if self.src_overlap {
            let [x, y, z, w] = self.ne;
            let view = Layout { shape: [x, y, z, 2 * (w / 3)], ..a };
            return Operands { a: view, b: view, b_offset: w / 3 * a.strides[3], b_step: 0 };
        }
        let b = Layout::view(self.ne, [1; 4], if self.perm1 { PERMUTED } else { Layout::IN_ORDER });
        Operands { a, b, b_offset: 0, b_step: b.stored }
    }

    pub(super) fn requirements(&self) -> Requirements {
        assert!((1..=MAX_CHAIN).contains(&self.nf), "nf must be from 1 to {MAX_CHAIN}");
        if self.src_overlap {
            assert!(
                !self.perm1,
                "perm1 and src_overlap each lay out the second operand: choose one"
            );
            assert!(self.ne[3] >= 3, "src_overlap takes thirds of ne[3], which must be at least 3");
        }
        let Operands { a, .. } = self.operands();
        let chain = || Layout::dense(repeated(self.ne, [1, 1, 1, self.nf]));
        let mut layouts = vec![a, Layout::dense(a.shape)];
        layouts.extend((!self.src_overlap).then(chain));
        launch::requirements(&Vec::from_iter(layouts.into_iter().map(|each| (self.r#type, each))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_values_are_refused() {
        let fine = Binary::plain([4, 3, 2, 2], [1; 4]);
        crate::ops::catalog::assert_refused(
            Binary::requirements,
            &[
                (Binary { nf: 0, ..fine }, "nf must"),
                (Binary { nf: MAX_CHAIN + 1, ..fine }, "nf must"),
                (Binary { src_overlap: true, ..fine }, "at least 3"),
                (Binary { src_overlap: true, perm1: true, ..fine }, "choose one"),
                (Binary { nr: [1, 0, 1, 1], ..fine }, "empty"),
                (Binary { nr: [usize::MAX; 4], ..fine }, "2^30"),
            ],
        );
    }
}
