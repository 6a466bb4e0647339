//! The ops. Each is one row, which names the keys that it has and what sets it apart from the other
//! ops that have them.

use gputest_runtime::prelude::*;

use super::definition::{Keys, WithHarder};
use super::definitions::*;
use super::op::{Op, Sealed};
use super::operation::{Function, Operation, Operator};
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
    Abs "ABS": ActivationKeys = Function::Abs;
    Neg "NEG": ActivationKeys = Function::Neg;
    Sgn "SGN": ActivationKeys = Function::Sgn;
    Step "STEP": ActivationKeys = Function::Step;
    Relu "RELU": ActivationKeys = Function::Relu;
    Exp "EXP": ActivationKeys = Function::Exp;
    Expm1 "EXPM1": ActivationKeys = Function::Expm1;
    Elu "ELU": ActivationKeys = Function::Elu;
    Softplus "SOFTPLUS": ActivationKeys = Function::Softplus;
    Tanh "TANH": ActivationKeys = Function::Tanh;
    Sigmoid "SIGMOID": ActivationKeys = Function::Sigmoid;
    Silu "SILU": ActivationKeys = Function::Silu;
    Gelu "GELU": ActivationKeys = Function::Gelu;
    GeluErf "GELU_ERF": ActivationKeys = Function::GeluErf;
    GeluQuick "GELU_QUICK": ActivationKeys = Function::GeluQuick;
    Hardsigmoid "HARDSIGMOID": ActivationKeys = Function::Hardsigmoid;
    Hardswish "HARDSWISH": ActivationKeys = Function::Hardswish;
    Floor "FLOOR": MathKeys = Function::Floor;
    Ceil "CEIL": MathKeys = Function::Ceil;
    Round "ROUND": MathKeys = Function::Round;
    Trunc "TRUNC": MathKeys = Function::Trunc;
    Sqr "SQR": MathKeys = Function::Sqr;
    Sqrt "SQRT": MathKeys = Function::Sqrt;
    Log "LOG": MathKeys = Function::Log;
    Sin "SIN": MathKeys = Function::Sin;
    Cos "COS": MathKeys = Function::Cos;
    Scale "SCALE": ScaleKeys = ();
    Clamp "CLAMP": ClampKeys = ();
    LeakyRelu "LEAKY_RELU": LeakyReluKeys = ();
    Reglu "REGLU": GluKeys = Function::Relu;
    Swiglu "SWIGLU": GluKeys = Function::Silu;
    Geglu "GEGLU": GluKeys = Function::Gelu;
    GegluErf "GEGLU_ERF": GluKeys = Function::GeluErf;
    GegluQuick "GEGLU_QUICK": GluKeys = Function::GeluQuick;
    SwigluOai "SWIGLU_OAI": SwigluOaiKeys = ();
    Add "ADD": BinaryKeys = Operator::Add;
    Sub "SUB": BinaryKeys = Operator::Sub;
    Mul "MUL": BinaryKeys = Operator::Mul;
    Div "DIV": BinaryKeys = Operator::Div;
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
