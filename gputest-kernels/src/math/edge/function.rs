//! The functions that have prescribed results, and how each is called.

use gputest_runtime::prelude::*;

macro_rules! functions {
    ($($function:ident)+) => {
        /// A function of C99 or OpenCL C that has prescribed results, under its OpenCL name.
        ///
        /// `Round` sends ties away from zero, as in C. WGSL's `round` is `Rint`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "each is the function of that name")]
        pub enum StandardFunction {
            $($function),+
        }

        impl StandardFunction {
            pub(crate) const ALL: &[Self] = &[$(Self::$function),+];
        }
    };
}

functions! {
    Acos Acosh Acospi Asin Asinh Asinpi Atan Atan2 Atan2pi Atanh Atanpi Cbrt Ceil Copysign Cos
    Cosh Cospi Erf Erfc Exp Exp10 Exp2 Expm1 Fabs Fdim Floor Fma Fmax Fmin Fmod Fract Frexp
    Hypot Ldexp Lgamma LgammaR Log Log10 Log1p Log2 Logb Modf Nextafter Normalize Pow Pown Powr
    Remainder Remquo Rint Rootn Round Sin Sinh Sinpi Sqrt Tan Tanh Tanpi Tgamma Trunc
}

impl StandardFunction {
    pub(crate) fn name(self) -> String {
        let mut name = String::new();
        self.write_value(&mut name);
        name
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
    pub(super) fn gives_integer(self) -> bool {
        matches!(self, Self::Frexp | Self::LgammaR | Self::Remquo)
    }

    /// Whether it has two results.
    pub(super) fn gives_two(self) -> bool {
        self.gives_integer() || matches!(self, Self::Fract | Self::Modf)
    }

    /// A call of `callee` with this function's arguments.
    pub(crate) fn call(self, callee: &str) -> String {
        format!("{callee}({})", self.parameters().join(", "))
    }

    /// The expressions for its results, where `callee` names functions shaped like WGSL's.
    pub(super) fn results(self, callee: impl Fn(Self) -> String) -> String {
        let call = self.call(&callee(self));
        match self {
            Self::Fract => format!("{call}, {}", self.call(&callee(Self::Floor))),
            Self::Frexp => format!("{call}.fract, i32({call}.exp)"),
            Self::Modf => format!("{call}.fract, {call}.whole"),
            _ => call,
        }
    }

    /// The same, by way of WGSL's own builtin or operator, if it has one.
    pub(super) fn builtin_results(self) -> Option<String> {
        Some(match self.builtin()? {
            "%" => "x % y".to_owned(),
            _ => self.results(|function| function.builtin().unwrap_or_default().to_owned()),
        })
    }
}
