//! The parameters, and which of their values make sense.

use gputest_runtime::prelude::*;

use crate::ops::launch;
use crate::tensor::{ElementType, Layout, Shape, repeated};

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

/// The type of the second operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum SecondType {
    /// That of the first operand.
    Same,
    /// `f32`.
    F32,
    /// `f16`.
    F16,
    /// `bf16`.
    Bf16,
}

/// The parameters of `ADD` and `MUL`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Binary {
    /// Of the first operand and of the result.
    pub r#type: ElementType,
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
    /// Of the second operands.
    #[param(default = SecondType::Same)]
    pub type_b: SecondType,
    /// Whether ggml keeps the second operands in a buffer of weights, apart from the first. Here
    /// they always are apart, unless they overlap it.
    #[param(default = false)]
    pub weights: bool,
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
        Self {
            r#type: ElementType::F32,
            ne,
            nr,
            nf: 1,
            perm1: false,
            src_overlap: false,
            type_b: SecondType::Same,
            weights: false,
        }
    }

    pub(super) fn second_type(&self) -> ElementType {
        match self.type_b {
            SecondType::Same => self.r#type,
            SecondType::F32 => ElementType::F32,
            SecondType::F16 => ElementType::F16,
            SecondType::Bf16 => ElementType::Bf16,
        }
    }

    pub(super) fn operands(&self) -> Operands {
        let a = Layout::dense(repeated(self.ne, self.nr));
        if self.src_overlap {
            let [x, y, z, w] = self.ne;
            let view = Layout {
                shape: [x, y, z, 2 * (w / 3)],
                ..a
            };
            return Operands {
                a: view,
                b: view,
                b_offset: w / 3 * a.strides[3],
                b_step: 0,
            };
        }
        let b = Layout::view(
            self.ne,
            [1; 4],
            if self.perm1 {
                PERMUTED
            } else {
                Layout::IN_ORDER
            },
        );
        Operands {
            a,
            b,
            b_offset: 0,
            b_step: b.stored,
        }
    }

    pub(super) fn requirements(&self) -> Requirements {
        assert!(
            (1..=MAX_CHAIN).contains(&self.nf),
            "nf must be from 1 to {MAX_CHAIN}"
        );
        if self.src_overlap {
            assert!(
                !self.perm1,
                "perm1 and src_overlap each lay out the second operand: choose one"
            );
            assert!(
                self.ne[3] >= 3,
                "src_overlap takes thirds of ne[3], which must be at least 3"
            );
            assert!(
                self.second_type() == self.r#type,
                "src_overlap needs operands of one type"
            );
            assert!(
                !self.weights,
                "weights parts the operands, and src_overlap joins them: choose one"
            );
        }
        let Operands { a, .. } = self.operands();
        let mut tensors = vec![(self.r#type, a), (self.r#type, Layout::dense(a.shape))];
        if !self.src_overlap {
            let chain = Layout::dense(repeated(self.ne, [1, 1, 1, self.nf]));
            tensors.push((self.second_type(), chain));
        }
        launch::requirements(&tensors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_values_are_refused() {
        let fine = Binary::plain([4, 3, 2, 2], [1; 4]);
        let overlap = Binary {
            src_overlap: true,
            ..Binary::plain([4, 3, 2, 3], [1; 4])
        };
        crate::ops::catalog::assert_refused(
            Binary::requirements,
            &[
                (Binary { nf: 0, ..fine }, "nf must"),
                (
                    Binary {
                        nf: MAX_CHAIN + 1,
                        ..fine
                    },
                    "nf must",
                ),
                (
                    Binary {
                        src_overlap: true,
                        ..fine
                    },
                    "at least 3",
                ),
                (
                    Binary {
                        src_overlap: true,
                        perm1: true,
                        ..fine
                    },
                    "choose one",
                ),
                (
                    Binary {
                        type_b: SecondType::Bf16,
                        ..overlap
                    },
                    "of one type",
                ),
                (
                    Binary {
                        weights: true,
                        ..overlap
                    },
                    "weights parts",
                ),
                (
                    Binary {
                        nr: [1, 0, 1, 1],
                        ..fine
                    },
                    "empty",
                ),
                (
                    Binary {
                        nr: [usize::MAX; 4],
                        ..fine
                    },
                    "2^30",
                ),
            ],
        );
    }
}
