//! The ops. Each is one row, which names the keys that it has and what sets it apart from the other
//! ops that have them.

use gputest_runtime::prelude::*;

use super::definition::{Keys, WithHarder};
use super::definitions::*;
use super::op::{Op, Sealed};
use super::operation::{BinaryFunction, Operation, UnaryFunction};
use super::trial::Problem;

// The first argument is a dollar sign, with which the inner macro is written.
macro_rules! ops {
    ($d:tt $($op:ident $name:literal: $keys:ident = $kind:expr;)+) => {
        $(
            #[doc = concat!("A case of `", $name, "`.")]
            #[derive(Clone, Copy, Debug, Params)]
            pub struct $op {
                #[param(flatten)]
                pub(crate) case: WithHarder<$keys>,
            }

            impl Sealed for $op {
                fn problem(&self) -> Problem<'_> {
                    Problem {
                        call: self.case.call($kind),
                        definition: &self.case.keys,
                        special: self.case.special,
                    }
                }
            }

            impl Op for $op {
                const NAME: &'static str = $name;

                fn cases() -> Vec<Case<Self>> {
                    $keys::catalog($kind).map(|case| Self { case }).into_cases()
                }
            }
        )+

        /// Calls a macro for each op, with its type's name in [`conformance`](crate::conformance)
        /// and ggml's name as a literal. It declares the families of a backend that has many ops.
        ///
        /// A later release may add ops, so decline any [`Operation`] that you do not know.
        ///
        /// ```no_run
        /// use gputest_kernels::conformance::{self, Op};
        /// use gputest_runtime::prelude::*;
        /// # fn check(gpu: &Gpu, op: &impl Op) {}
        ///
        /// macro_rules! declare {
        ///     ($op:ident, $name:literal) => {
        ///         const _: () = {
        ///             use conformance::$op;
        ///             #[gputest(name(concat!("MY_", $name)), cases($op::cases()), requires_with(Op::requirements))]
        ///             fn case(gpu: &Gpu, op: &$op) {
        ///                 check(gpu, op);
        ///             }
        ///         };
        ///     };
        /// }
        /// gputest_kernels::for_each_op!(declare);
        /// ```
        #[macro_export]
        macro_rules! for_each_op {
            ($d callback:ident) => {
                $($d callback!($op, $name);)+
            };
        }
        // Within this crate, a macro that a macro exports has no path of its own.
        pub(crate) use for_each_op as for_each;
    };
}

ops! {
    $
    Abs "ABS": ActivationKeys = UnaryFunction::Abs;
    Neg "NEG": ActivationKeys = UnaryFunction::Neg;
    Sgn "SGN": ActivationKeys = UnaryFunction::Sgn;
    Step "STEP": ActivationKeys = UnaryFunction::Step;
    Relu "RELU": ActivationKeys = UnaryFunction::Relu;
    Exp "EXP": ActivationKeys = UnaryFunction::Exp;
    Expm1 "EXPM1": ActivationKeys = UnaryFunction::Expm1;
    Elu "ELU": ActivationKeys = UnaryFunction::Elu;
    Softplus "SOFTPLUS": ActivationKeys = UnaryFunction::Softplus;
    Tanh "TANH": ActivationKeys = UnaryFunction::Tanh;
    Sigmoid "SIGMOID": ActivationKeys = UnaryFunction::Sigmoid;
    Silu "SILU": ActivationKeys = UnaryFunction::Silu;
    Gelu "GELU": ActivationKeys = UnaryFunction::Gelu;
    GeluErf "GELU_ERF": ActivationKeys = UnaryFunction::GeluErf;
    GeluQuick "GELU_QUICK": ActivationKeys = UnaryFunction::GeluQuick;
    Hardsigmoid "HARDSIGMOID": ActivationKeys = UnaryFunction::Hardsigmoid;
    Hardswish "HARDSWISH": ActivationKeys = UnaryFunction::Hardswish;
    Floor "FLOOR": MathKeys = UnaryFunction::Floor;
    Ceil "CEIL": MathKeys = UnaryFunction::Ceil;
    Round "ROUND": MathKeys = UnaryFunction::Round;
    Trunc "TRUNC": MathKeys = UnaryFunction::Trunc;
    Sqr "SQR": MathKeys = UnaryFunction::Sqr;
    Sqrt "SQRT": MathKeys = UnaryFunction::Sqrt;
    Log "LOG": MathKeys = UnaryFunction::Log;
    Sin "SIN": MathKeys = UnaryFunction::Sin;
    Cos "COS": MathKeys = UnaryFunction::Cos;
    Scale "SCALE": ScaleKeys = ();
    Clamp "CLAMP": ClampKeys = ();
    LeakyRelu "LEAKY_RELU": LeakyReluKeys = ();
    Reglu "REGLU": GluKeys = UnaryFunction::Relu;
    Swiglu "SWIGLU": GluKeys = UnaryFunction::Silu;
    Geglu "GEGLU": GluKeys = UnaryFunction::Gelu;
    GegluErf "GEGLU_ERF": GluKeys = UnaryFunction::GeluErf;
    GegluQuick "GEGLU_QUICK": GluKeys = UnaryFunction::GeluQuick;
    SwigluOai "SWIGLU_OAI": SwigluOaiKeys = ();
    Add "ADD": BinaryKeys = BinaryFunction::Add;
    Sub "SUB": BinaryKeys = BinaryFunction::Sub;
    Mul "MUL": BinaryKeys = BinaryFunction::Mul;
    Div "DIV": BinaryKeys = BinaryFunction::Div;
    Norm "NORM": NormKeys = NormKind::Standard;
    RmsNorm "RMS_NORM": NormKeys = NormKind::Rms;
    L2Norm "L2_NORM": NormKeys = NormKind::L2;
    SumRows "SUM_ROWS": SumKeys = Operation::SumRows;
    Mean "MEAN": SumKeys = Operation::Mean;
    Cumsum "CUMSUM": SumKeys = Operation::Cumsum;
    Argmax "ARGMAX": ArgmaxKeys = ();
    Argsort "ARGSORT": ArgsortKeys = ();
    TopK "TOP_K": TopKKeys = ();
    SoftMax "SOFT_MAX": SoftMaxKeys = ();
    Rope "ROPE": RopeKeys = ();
    Cpy "CPY": CpyKeys = ();
    Cont "CONT": ContKeys = ();
    Concat "CONCAT": ConcatKeys = ();
    GetRows "GET_ROWS": GetRowsKeys = ();
    SetRows "SET_ROWS": SetRowsKeys = ();
    MulMat "MUL_MAT": MulMatKeys = ();
    MulMatId "MUL_MAT_ID": MulMatIdKeys = ();
    FlashAttnExt "FLASH_ATTN_EXT": FlashAttnExtKeys = ();
}
