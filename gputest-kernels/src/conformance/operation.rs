//! What an op computes, apart from the tensors that it computes it on.

use std::f64::consts::TAU;

use gputest_runtime::prelude::*;

/// What a call computes. Each variant names its inputs, with their axes innermost first.
///
/// A row runs along the first axis. An input that is smaller than the output on some axis repeats
/// there, so index `i` reads its `i % size`, unless the variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operation {
    /// A function of each element of `x`.
    Unary(UnaryFunction),
    /// `x * scale + bias`.
    #[non_exhaustive]
    Scale {
        /// The factor.
        scale: f32,
        /// What is then added.
        bias: f32,
    },
    /// Each element of `x`, kept between two bounds.
    #[non_exhaustive]
    Clamp {
        /// The lower bound.
        min: f32,
        /// The upper bound.
        max: f32,
    },
    /// `x` where it is positive, and otherwise `x * slope`.
    #[non_exhaustive]
    LeakyRelu {
        /// The factor of negative elements.
        slope: f32,
    },
    /// A function of `gate`, times `up`. The two may be the halves of one tensor's rows.
    Glu(UnaryFunction),
    /// `g * sigmoid(alpha * g) * (u + 1)`, with `g = min(gate, limit)` and `u` as `up` clamped to
    /// `±limit`.
    #[non_exhaustive]
    SwigluOai {
        /// The steepness of the sigmoid.
        alpha: f32,
        /// The bound on both inputs.
        limit: f32,
    },
    /// `a` combined with `b`. Where several inputs are called `b`, each is applied in turn.
    Binary(BinaryFunction),
    /// Each row of `x` less its mean, and divided by `sqrt(variance + eps)`.
    #[non_exhaustive]
    Norm {
        /// What is added to the variance.
        eps: f32,
    },
    /// Each row of `x` divided by `sqrt(mean square + eps)`.
    #[non_exhaustive]
    RmsNorm {
        /// What is added to the mean square.
        eps: f32,
    },
    /// Each row of `x` divided by `max(its length, eps)`.
    #[non_exhaustive]
    L2Norm {
        /// The least divisor.
        eps: f32,
    },
    /// The sum of each row of `x`.
    SumRows,
    /// The mean of each row of `x`.
    Mean,
    /// The running sums along each row of `x`, each with its own element.
    Cumsum,
    /// The index of a largest element in each row of `x`.
    Argmax,
    /// The indices that sort each row of `x`. Equal elements may come in any order.
    #[non_exhaustive]
    Argsort {
        /// Whether the largest comes first.
        descending: bool,
    },
    /// The indices of as many largest elements of each row of `x` as a row of the output holds, in
    /// any order.
    TopK,
    /// The softmax of each row of `x * scale + mask * slope`, where the third axis counts heads.
    ///
    /// `mask` is optional, and so is `sinks`, which gives each head a logit that has no output.
    #[non_exhaustive]
    SoftMax {
        /// The factor of `x`.
        scale: f32,
        /// ALiBi. With `n` as the largest power of two that is at most the number of heads, head
        /// `h` has the slope `2^(-max_bias * p / n)`. `p` is `h + 1` below `n`, and then `h - n + 0.5`.
        max_bias: f32,
    },
    /// Rotary position embedding of `x`, whose axes are head size, heads, tokens and batch.
    ///
    /// `positions` has one run of a position for each token, or four. The optional `factors`
    /// divides each pair's angle.
    Rope(Rotation),
    /// The elements of `x`, in their order, converted to the output's type and put in its shape. A
    /// float becomes an integer by losing its fraction.
    Copy,
    /// `a` and then `b` along one axis.
    #[non_exhaustive]
    Concat {
        /// The axis, where 0 is the innermost.
        axis: usize,
    },
    /// The rows of `x` that `rows` chooses. Its second and third axes are the last two of `x`.
    GetRows,
    /// `destination`, changed in place: row `i` of `x` replaces the row that `rows[i]` names. The
    /// second and third axes of `rows` repeat over the last two of `x`.
    SetRows,
    /// Every row of `b` (k, n, ..) times every row of `a` (k, m, ..), which gives (m, n, ..).
    /// Neighbouring matrices of `b` share one of `a`.
    #[non_exhaustive]
    MulMat {
        /// How many copies of the product are added up.
        copies: usize,
    },
    /// For each entry of `ids` (slots, tokens), the matrix of `a` (k, m, experts) that it names,
    /// times the token's row of `b` (k, slots or 1, tokens).
    #[non_exhaustive]
    MulMatId {
        /// Whether some ids are -1, which gives zeros.
        has_skips: bool,
        /// Whether a token may name an expert twice.
        has_repeats: bool,
    },
    /// Attention of `q` (size, queries, heads, batch) over `k` and `v` (size, keys, fewer heads,
    /// batch), which gives (size, heads, queries, batch). Neighbouring heads of `q` share their keys.
    ///
    /// `mask` (keys, queries, ..) and `sinks` are optional, and act as in
    /// [`SoftMax`](Self::SoftMax). A query whose mask is -∞ throughout gives zeros.
    #[non_exhaustive]
    FlashAttention {
        /// The factor of each dot product.
        scale: f32,
        /// ALiBi, as in [`SoftMax`](Self::SoftMax).
        max_bias: f32,
        /// Unless it is 0, a scaled dot product `s` becomes `softcap * tanh(s / softcap)`.
        softcap: f32,
        /// The shortest type that the case's name allows for sums. It is a hint: the bound comes
        /// from the arithmetic that you declare.
        accumulator: gputest_runtime::ScalarType,
    },
}

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnaryFunction {
    /// `|x|`.
    Abs,
    /// `-x`.
    Neg,
    /// -1, 0 or 1, by the sign.
    Sgn,
    /// 1 above zero, and otherwise 0.
    Step,
    /// `max(x, 0)`.
    Relu,
    /// The whole number below.
    Floor,
    /// The whole number above.
    Ceil,
    /// The nearest whole number. Halves go away from zero, unlike with WGSL's `round`.
    Round,
    /// The whole number towards zero.
    Trunc,
    /// `x * x`.
    Sqr,
    /// The square root.
    Sqrt,
    /// The natural logarithm.
    Log,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// `exp(x)`.
    Exp,
    /// `exp(x) - 1`.
    Expm1,
    /// `x` above zero, and otherwise `exp(x) - 1`.
    Elu,
    /// `log(1 + exp(x))`.
    Softplus,
    /// The hyperbolic tangent.
    Tanh,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// `x * sigmoid(x)`.
    Silu,
    /// `x / 2 * (1 + tanh(sqrt(2 / π) * (x + 0.044715 * x³)))`.
    Gelu,
    /// `x / 2 * (1 + erf(x / sqrt(2)))`.
    GeluErf,
    /// `x * sigmoid(1.702 * x)`.
    GeluQuick,
    /// `saturate((x + 3) / 6)`.
    Hardsigmoid,
    /// `x * saturate((x + 3) / 6)`.
    Hardswish,
}

/// What is done with each pair of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinaryFunction {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`.
    Div,
}

/// How a head's elements are paired, and what turns each pair. The numbers are ggml's modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
#[cfg_attr(test, derive(strum::VariantArray))]
#[non_exhaustive]
pub enum Pairing {
    /// Neighbours are paired.
    #[param(name = "0")]
    Normal = 0,
    /// The two halves of the window are paired, as in all the modes below.
    #[param(name = "2")]
    Neox = 2,
    /// A token has four positions, each of which turns a section of the pairs.
    #[param(name = "8")]
    Sections = 8,
    /// The same, but each section starts again from the highest frequency.
    #[param(name = "24")]
    Vision = 24,
    /// The first three positions take turns while their sections last. The fourth has the rest.
    #[param(name = "40")]
    Interleaved = 40,
}

impl Pairing {
    pub(crate) const ALL: &[Self] = &[
        Self::Normal,
        Self::Neox,
        Self::Sections,
        Self::Vision,
        Self::Interleaved,
    ];
}

/// How `ROPE` turns a head.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rotation {
    /// How its elements are paired and turned.
    pub pairing: Pairing,
    /// Where the rotated window starts. Elements outside it are copied.
    pub start: usize,
    /// How many elements the window has.
    pub width: usize,
    /// How many pairs in turn follow each of a token's positions.
    pub sections: [usize; 4],
    /// Frequency `i` is `base^(-2i / width)` radians for each position. In
    /// [`Pairing::Vision`] they fall twice as fast.
    pub base: f32,
    /// What every angle is scaled by.
    pub freq_scale: f32,
    /// What every rotated element is scaled by. Unless `extrapolation` is 0, it is also scaled by
    /// `1 - 0.1 ln(freq_scale)`.
    pub magnitude: f32,
    /// YaRN: how much of `freq_scale` is undone at high frequencies.
    pub extrapolation: f32,
    /// YaRN: the context that the model was trained on.
    pub original_context: u32,
    /// YaRN: it starts to fade out at the pair that turns this often in that context.
    pub beta_fast: f32,
    /// YaRN: it has faded out at the pair that turns this often.
    pub beta_slow: f32,
    /// YaRN: whether those two pairs are rounded outwards to whole ones.
    pub truncates: bool,
}

impl Rotation {
    /// The width over which frequencies fall from 1 to `1 / base`.
    fn spectrum(&self) -> f64 {
        if self.pairing == Pairing::Vision {
            (self.width / 2) as f64
        } else {
            self.width as f64
        }
    }

    /// The binary logarithm of the ratio from each frequency to the next.
    pub(crate) fn log2_ratio(&self) -> f64 {
        -2.0 * f64::from(self.base).log2() / self.spectrum()
    }

    /// The pair at which YaRN starts to fade out, and over how many. Without an original context
    /// it reaches only the first pair. The op is defined by these two numbers as f32 holds them.
    pub fn ramp(&self) -> (f32, f32) {
        // A ramp that would be shorter, or run backwards, is a step of this length, as in ggml.
        const SHORTEST: f64 = 0.001;
        let pair_that_turns = |turns: f32| {
            let wavelength = f64::from(self.original_context) / f64::from(turns);
            self.spectrum() / 2.0 * (wavelength / TAU).log(self.base.into())
        };
        let mut start = pair_that_turns(self.beta_fast).max(0.0);
        let mut end = pair_that_turns(self.beta_slow).min(self.spectrum() - 1.0);
        if self.truncates {
            start = start.floor();
            end = end.ceil();
        }
        (start as f32, (end - start).max(SHORTEST) as f32)
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn no_pairing_is_left_out_of_the_list() {
        assert_eq!(Pairing::ALL, Pairing::VARIANTS);
    }
}
