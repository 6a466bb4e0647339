//! The functions that have prescribed results, and how each is called.

use gputest_runtime::prelude::*;

use crate::param::word;

/// A function of C99 or OpenCL C that has prescribed results, under its OpenCL name.
///
/// `Round` sends ties away from zero, as in C. WGSL's `round` is `Rint`. It can be a test's
/// parameter, as in `op = [StandardFunction::Sin, StandardFunction::Cos]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
#[cfg_attr(test, derive(strum::VariantArray))]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the function of that name")]
pub enum StandardFunction {
    Acos,
    Acosh,
    Acospi,
    Asin,
    Asinh,
    Asinpi,
    Atan,
    Atan2,
    Atan2pi,
    Atanh,
    Atanpi,
    Cbrt,
    Ceil,
    Copysign,
    Cos,
    Cosh,
    Cospi,
    Erf,
    Erfc,
    Exp,
    Exp10,
    Exp2,
    Expm1,
    Fabs,
    Fdim,
    Floor,
    Fma,
    Fmax,
    Fmin,
    Fmod,
    Fract,
    Frexp,
    Hypot,
    Ldexp,
    Lgamma,
    LgammaR,
    Log,
    Log10,
    Log1p,
    Log2,
    Logb,
    Modf,
    Nextafter,
    Normalize,
    Pow,
    Pown,
    Powr,
    Remainder,
    Remquo,
    Rint,
    Rootn,
    Round,
    Sin,
    Sinh,
    Sinpi,
    Sqrt,
    Tan,
    Tanh,
    Tanpi,
    Tgamma,
    Trunc,
}

impl StandardFunction {
    /// This lists every function. It is written out because a derive would put strum in the public API.
    pub(crate) const ALL: [Self; 61] = {
        use StandardFunction::*;
        [
            Acos, Acosh, Acospi, Asin, Asinh, Asinpi, Atan, Atan2, Atan2pi, Atanh, Atanpi, Cbrt,
            Ceil, Copysign, Cos, Cosh, Cospi, Erf, Erfc, Exp, Exp10, Exp2, Expm1, Fabs, Fdim,
            Floor, Fma, Fmax, Fmin, Fmod, Fract, Frexp, Hypot, Ldexp, Lgamma, LgammaR, Log, Log10,
            Log1p, Log2, Logb, Modf, Nextafter, Normalize, Pow, Pown, Powr, Remainder, Remquo,
            Rint, Rootn, Round, Sin, Sinh, Sinpi, Sqrt, Tan, Tanh, Tanpi, Tgamma, Trunc,
        ]
    };

    pub(crate) fn name(self) -> String {
        word(&self)
    }

    /// Returns the variables that hold the arguments, in order. Only `n` is an integer.
    pub(crate) fn parameters(self) -> &'static [&'static str] {
        use StandardFunction::*;
        match self {
            Atan2 | Atan2pi => &["y", "x"],
            Copysign | Fdim | Fmax | Fmin | Fmod | Hypot | Nextafter | Pow | Powr | Remainder
            | Remquo => &["x", "y"],
            Ldexp | Pown | Rootn => &["x", "n"],
            Fma => &["x", "y", "z"],
            _ => &["x"],
        }
    }

    /// Returns whether the last of its results is an integer.
    pub(crate) fn gives_integer(self) -> bool {
        matches!(self, Self::Frexp | Self::LgammaR | Self::Remquo)
    }

    /// Returns whether it has two results.
    pub(crate) fn gives_two(self) -> bool {
        self.gives_integer() || matches!(self, Self::Fract | Self::Modf)
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn no_function_is_left_out_of_the_list() {
        assert_eq!(StandardFunction::ALL, StandardFunction::VARIANTS);
    }
}
