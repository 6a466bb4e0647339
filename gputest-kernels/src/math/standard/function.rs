//! The functions that have prescribed results, and how each is called.

use gputest_runtime::prelude::*;

use crate::param::{listed, word};

listed! {
    /// A function of C99 or OpenCL C that has prescribed results, under its OpenCL name.
    ///
    /// `Round` sends ties away from zero, as in C. WGSL's `round` is `Rint`. It can be a test's
    /// parameter, as in `op = [StandardFunction::Sin, StandardFunction::Cos]`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    #[non_exhaustive]
    #[expect(missing_docs, reason = "each is the function of that name")]
    pub enum StandardFunction {
        Acos, Acosh, Acospi, Asin, Asinh, Asinpi, Atan, Atan2, Atan2pi, Atanh, Atanpi, Cbrt, Ceil,
        Copysign, Cos, Cosh, Cospi, Erf, Erfc, Exp, Exp10, Exp2, Expm1, Fabs, Fdim, Floor, Fma,
        Fmax, Fmin, Fmod, Fract, Frexp, Hypot, Ldexp, Lgamma, LgammaR, Log, Log10, Log1p, Log2,
        Logb, Modf, Nextafter, Normalize, Pow, Pown, Powr, Remainder, Remquo, Rint, Rootn, Round,
        Sin, Sinh, Sinpi, Sqrt, Tan, Tanh, Tanpi, Tgamma, Trunc,
    }
}

impl StandardFunction {
    pub(crate) fn name(self) -> String {
        word(&self)
    }

    /// The variables that hold the arguments, in order. Only `n` is an integer.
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

    /// Whether the last of its results is an integer.
    pub(crate) fn gives_integer(self) -> bool {
        matches!(self, Self::Frexp | Self::LgammaR | Self::Remquo)
    }

    /// Whether it has two results.
    pub(crate) fn gives_two(self) -> bool {
        self.gives_integer() || matches!(self, Self::Fract | Self::Modf)
    }
}
