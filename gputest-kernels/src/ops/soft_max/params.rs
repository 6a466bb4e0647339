//! The parameters, and which of their values make sense.

use gputest_runtime::prelude::*;

use crate::ops::reduce;
use crate::ops::view::View;
use crate::param::FloatType;
use crate::tensor::{self, Layout, Shape, repeated};

/// In longer rows, most results are subnormal in f16, and a device may store zero for them.
const MAX_F16_ROW: usize = 4096;

/// The parameters of `SOFT_MAX`.
#[derive(Clone, Copy, Debug, Params)]
pub struct SoftMax {
    /// The type of the input and the result.
    pub r#type: FloatType,
    /// The shape of the mask: keys, queries, heads and batch.
    pub ne: Shape,
    /// Whether a mask is added to the logits.
    pub mask: bool,
    /// Whether each head has one more logit, with no output.
    #[param(default = false)]
    pub sinks: bool,
    /// The type of the mask.
    pub m_prec: FloatType,
    /// How many times the input is as large as `ne` in heads and in batch.
    pub nr23: [usize; 2],
    /// What the input is multiplied by.
    pub scale: f32,
    /// ALiBi: the heads multiply the mask by slopes down to `2^-max_bias`.
    pub max_bias: f32,
    /// Whether the result replaces the input.
    #[param(default = false)]
    pub inplace: bool,
}

impl SoftMax {
    /// A case in f32, with no mask, sinks or scale.
    pub const fn plain(ne: Shape) -> Self {
        Self {
            r#type: FloatType::F32,
            ne,
            mask: false,
            sinks: false,
            m_prec: FloatType::F32,
            nr23: [1, 1],
            scale: 1.0,
            max_bias: 0.0,
            inplace: false,
        }
    }

    /// The type of the mask's buffer, which is bound even if it is empty.
    pub(super) fn mask_type(&self) -> FloatType {
        if self.mask {
            self.m_prec
        } else {
            FloatType::F32
        }
    }

    pub(super) fn view(&self) -> View {
        let shape = repeated(self.ne, [1, 1, self.nr23[0], self.nr23[1]]);
        View::new(Layout::dense(self.r#type, shape), self.inplace)
    }

    pub(super) fn requirements(&self) -> Requirements {
        let Self {
            r#type,
            ne,
            mask,
            m_prec,
            scale,
            max_bias,
            ..
        } = *self;
        assert!(
            (1.0 / 256.0..=256.0).contains(&scale),
            "scale must be from 1/256 to 256"
        );
        assert!(
            (0.0..=64.0).contains(&max_bias),
            "max_bias must be from 0 to 64"
        );
        assert!(
            mask || max_bias == 0.0,
            "max_bias scales the mask, so it needs mask=1"
        );
        assert!(
            r#type != FloatType::F16 || ne[0] <= MAX_F16_ROW,
            "a row of f16 is at most {MAX_F16_ROW} long: past that, most results are subnormal"
        );
        reduce::assert_fits(ne[0]);
        let view = self.view();
        let mut other = vec![tensor::words(view.layout.shape[2])];
        if mask {
            other.push(Layout::dense(m_prec, ne));
        }
        view.requirements(&other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_values_are_refused() {
        let fine = SoftMax::plain([5000, 2, 2, 1]);
        crate::ops::catalog::assert_refused(
            SoftMax::requirements,
            &[
                (SoftMax { scale: 0.0, ..fine }, "scale must"),
                (
                    SoftMax {
                        mask: true,
                        max_bias: f32::NAN,
                        ..fine
                    },
                    "max_bias must",
                ),
                (
                    SoftMax {
                        max_bias: 8.0,
                        ..fine
                    },
                    "needs mask=1",
                ),
                (
                    SoftMax {
                        r#type: FloatType::F16,
                        ..fine
                    },
                    "subnormal",
                ),
                (
                    SoftMax {
                        nr23: [0, 1],
                        ..fine
                    },
                    "empty",
                ),
                (
                    SoftMax {
                        nr23: [usize::MAX, 2],
                        ..fine
                    },
                    "2^30",
                ),
            ],
        );
    }
}
