//! The parameters, and which of their values make sense.

use gputest_runtime::prelude::*;

use crate::ops::launch;
use crate::param::FloatType;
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
    /// The type of the first operand and of the result.
    pub r#type: FloatType,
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
    /// The type of the second operands.
    #[param(default = SecondType::Same)]
    pub type_b: SecondType,
    /// Whether ggml keeps the second operands in a buffer of weights, apart from the first. Here
    /// they always are apart, unless they overlap it.
    #[param(default = false)]
    pub weights: bool,
}

/// Where the operands lie.
pub struct Operands {
    pub first: Layout,
    /// The first of the second operands, in a buffer that holds them all.
    pub second: Layout,
    /// The bytes from each of the second operands to the next.
    pub step: usize,
    /// How many second operands there are.
    pub chain: usize,
}

impl Binary {
    /// Two dense operands in f32.
    pub const fn plain(ne: Shape, nr: Shape) -> Self {
        Self {
            r#type: FloatType::F32,
            ne,
            nr,
            nf: 1,
            perm1: false,
            src_overlap: false,
            type_b: SecondType::Same,
            weights: false,
        }
    }

    pub(super) fn second_type(&self) -> FloatType {
        match self.type_b {
            SecondType::Same => self.r#type,
            SecondType::F32 => FloatType::F32,
            SecondType::F16 => FloatType::F16,
            SecondType::Bf16 => FloatType::Bf16,
        }
    }

    pub(super) fn operands(&self) -> Operands {
        let whole = Layout::dense(self.r#type, repeated(self.ne, self.nr));
        if self.src_overlap {
            let [x, y, z, w] = self.ne;
            let third = w / 3;
            let first = whole.corner([x, y, z, 2 * third]);
            return Operands {
                first,
                second: first.moved_by(third * whole.strides[3]),
                step: 0,
                chain: self.nf,
            };
        }
        let order = if self.perm1 {
            PERMUTED
        } else {
            Layout::IN_ORDER
        };
        // The last axis is the outermost in both orders, so the operands follow each other along it.
        let all_shape = repeated(self.ne, [1, 1, 1, self.nf]);
        let second = Layout::permuted(self.second_type().into(), all_shape, order).corner(self.ne);
        Operands {
            first: whole,
            second,
            step: second.bytes(),
            chain: self.nf,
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
        let operands = self.operands();
        let mut tensors = vec![operands.first, operands.first.without_gaps()];
        if !self.src_overlap {
            tensors.push(operands.second);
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
