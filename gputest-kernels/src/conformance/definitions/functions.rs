//! The functions of one number: the formula of each, and the arguments that it is tried on.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, TAU};

use gputest_runtime::prelude::*;

use crate::bound::{Arithmetic, Estimate};
use crate::conformance::operation::UnaryFunction;

/// Where a function bends or steps, and the last float below one half.
const EDGES: [f64; 16] = [
    0.0,
    -0.0,
    0.5,
    -0.5,
    1.0,
    -1.0,
    1.5,
    -1.5,
    2.5,
    -2.5,
    3.0,
    -3.0,
    20.0,
    -20.0,
    LAST_BELOW_HALF,
    -LAST_BELOW_HALF,
];
const LAST_BELOW_HALF: f64 = 0.5_f32.next_down() as f64;

/// The last half in f32, an odd number past it, and numbers past the range of `i32`.
const LARGE_EDGES: [f64; 4] = [8_388_607.5, -8_388_609.0, 3e9, -3e9];

/// The arguments of a function.
#[derive(Clone, Copy)]
pub enum Domain {
    /// Either sign, up to this magnitude.
    Within(f64),
    /// The same, but with a few numbers that are too large to have a fraction.
    AlsoLarge(f64),
    Positive,
}

impl Domain {
    /// What most functions get. It is past the range of `exp`.
    pub const WIDE: Self = Self::Within(150.0);

    /// The arguments of `function`. With `is_half`, every step must stay within f16.
    pub fn of(function: UnaryFunction, is_half: bool) -> Self {
        use UnaryFunction::*;
        match function {
            Floor | Ceil | Round | Trunc if !is_half => Self::AlsoLarge(150.0),
            Sqrt | Log => Self::Positive,
            Sin | Cos => Self::Within(6.5),
            Exp | Expm1 if is_half => Self::Within(10.0),
            Exp | Expm1 => Self::Within(80.0),
            _ => Self::WIDE,
        }
    }

    #[inline]
    pub fn draw(self, rng: &mut Rng) -> f64 {
        // Cubes, so that many lie where a curve bends.
        let cube = rng.uniform(-1.0..1.0).powi(3);
        match self {
            Self::Within(reach) | Self::AlsoLarge(reach) => reach * cube,
            Self::Positive => (10.0 * cube).exp2(),
        }
    }

    /// The arguments that random ones would miss.
    pub fn edges(self) -> Vec<f64> {
        let mut edges = Vec::from(EDGES);
        match self {
            Self::Within(reach) => edges.retain(|edge| edge.abs() <= reach),
            Self::AlsoLarge(_) => edges.extend(LARGE_EDGES),
            Self::Positive => edges.retain(|&edge| edge > 0.0),
        }
        edges
    }
}

/// Follows the formula by which `function` is defined, so that the bound admits a kernel that
/// computes just that.
#[inline]
pub fn apply(function: UnaryFunction, arithmetic: Arithmetic, x: Estimate) -> Estimate {
    let exact = |value| arithmetic.exact(value);
    let constant = |value| arithmetic.constant(value);
    let one = exact(1.0);
    let hard_sigmoid = || {
        let mut ramp = (x + exact(3.0)) / exact(6.0);
        // WGSL lets a compiler distribute the division, as NVIDIA's does. Then the sum cancels.
        let distributed = x / exact(6.0) + exact(0.5);
        ramp.error = ramp.error.max(distributed.error);
        ramp.saturate()
    };
    // A kernel takes whole turns off the angle by a product and a difference, or by two products.
    let angle = || x * constant(1.0 / TAU) * constant(TAU);
    match function {
        UnaryFunction::Abs => x.abs(),
        UnaryFunction::Neg => -x,
        UnaryFunction::Sgn => x.monotonic(|x| if x == 0.0 { 0.0 } else { x.signum() }),
        UnaryFunction::Step => x.monotonic(|x| f64::from(x > 0.0)),
        UnaryFunction::Relu => x.clamp(0.0, f64::INFINITY),
        UnaryFunction::Floor => x.monotonic(f64::floor),
        UnaryFunction::Ceil => x.monotonic(f64::ceil),
        UnaryFunction::Round => x.monotonic(f64::round),
        UnaryFunction::Trunc => x.monotonic(f64::trunc),
        UnaryFunction::Sqr => x * x,
        UnaryFunction::Sqrt => x.sqrt(),
        UnaryFunction::Log => x.log(),
        UnaryFunction::Sin => arithmetic.sin_cos(angle()).0,
        UnaryFunction::Cos => arithmetic.sin_cos(angle()).1,
        UnaryFunction::Exp => x.exp(),
        UnaryFunction::Elu if x.value > 0.0 => x,
        UnaryFunction::Expm1 | UnaryFunction::Elu => x.exp() - one,
        // From here on, the difference from `x` is far less than its rounding.
        UnaryFunction::Softplus if x.value > 20.0 => x * one,
        UnaryFunction::Softplus => (one + x.exp()).log(),
        UnaryFunction::Tanh => arithmetic.tanh(x),
        UnaryFunction::Sigmoid => x.sigmoid(),
        UnaryFunction::Silu => x * x.sigmoid(),
        UnaryFunction::Gelu => {
            let inner = constant(FRAC_2_PI.sqrt()) * x * (one + constant(0.044715) * x * x);
            exact(0.5) * x * (one + arithmetic.tanh(inner))
        }
        UnaryFunction::GeluErf => {
            exact(0.5) * x * (one + arithmetic.erf(x * constant(FRAC_1_SQRT_2)))
        }
        UnaryFunction::GeluQuick => x * (constant(1.702) * x).sigmoid(),
        UnaryFunction::Hardsigmoid => hard_sigmoid(),
        UnaryFunction::Hardswish => x * hard_sigmoid(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formulas_have_known_values() {
        let ln_3 = 3_f64.ln();
        for (function, x, y) in [
            (UnaryFunction::Silu, ln_3, 0.75 * ln_3),
            (UnaryFunction::Silu, -ln_3, -0.25 * ln_3),
            (UnaryFunction::Softplus, ln_3, 4_f64.ln()),
            (UnaryFunction::Elu, -ln_3, -2.0 / 3.0),
            (UnaryFunction::Round, -2.5, -3.0),
            (UnaryFunction::Step, 0.0, 0.0),
            (UnaryFunction::Hardswish, 1.5, 1.125),
            // The normal distribution has this share below one standard deviation.
            (UnaryFunction::GeluErf, 1.0, 0.841_344_746_068_543),
        ] {
            let found = apply(function, Arithmetic::F32, Arithmetic::F32.exact(x)).value;
            assert!((found - y).abs() < 1e-14, "{function:?}({x}) = {found}");
        }
    }
}
