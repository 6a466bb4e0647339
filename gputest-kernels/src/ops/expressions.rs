//! The WGSL of the ops that compute each element on its own.

use crate::conformance::{Operation, UnaryFunction};

/// The body of `compute(at)` in `elementwise.wgsl`, if the operation is one of those.
pub fn body(operation: Operation) -> Option<String> {
    let (input, result) = match operation {
        Operation::Unary(function) => ("x", of_function(function).to_owned()),
        Operation::Glu(function) => ("gate", format!("({}) * load_up(at)", of_function(function))),
        Operation::Scale { .. } => ("x", "v * args.x + args.y".to_owned()),
        Operation::Clamp { .. } => ("x", "min(max(v, args.x), args.y)".to_owned()),
        Operation::LeakyRelu { .. } => ("x", "select(v * args.x, v, v > 0.0)".to_owned()),
        Operation::SwigluOai { .. } => ("gate", "swiglu_oai(v, load_up(at))".to_owned()),
        _ => return None,
    };
    Some(format!(
        "    let v: f32 = load_{input}(at);\n    return {result};"
    ))
}

/// The two numbers that the body finds in `args`.
pub fn args(operation: Operation) -> [f32; 2] {
    match operation {
        Operation::Scale { scale, bias } => [scale, bias],
        Operation::Clamp { min, max } => [min, max],
        Operation::LeakyRelu { slope } => [slope, 0.0],
        Operation::SwigluOai { alpha, limit } => [alpha, limit],
        _ => [0.0; 2],
    }
}

/// An expression in `v`.
fn of_function(function: UnaryFunction) -> &'static str {
    match function {
        UnaryFunction::Abs => "abs(v)",
        UnaryFunction::Neg => "-v",
        UnaryFunction::Sgn => "sign(v)",
        UnaryFunction::Step => "f32(v > 0.0)",
        UnaryFunction::Relu => "max(v, 0.0)",
        UnaryFunction::Floor => "floor(v)",
        UnaryFunction::Ceil => "ceil(v)",
        UnaryFunction::Round => "trunc(v) + select(0.0, sign(v), abs(v - trunc(v)) >= 0.5)",
        UnaryFunction::Trunc => "trunc(v)",
        UnaryFunction::Sqr => "v * v",
        // WGSL defines it as `1 / inverseSqrt(v)`, and lavapipe's gives NaN at zero in f16.
        UnaryFunction::Sqrt => "select(sqrt(v), 0.0, v == 0.0)",
        UnaryFunction::Log => "log(v)",
        UnaryFunction::Sin => "sin(within_a_turn(v))",
        UnaryFunction::Cos => "cos(within_a_turn(v))",
        UnaryFunction::Exp => "exp(v)",
        UnaryFunction::Expm1 => "exp(v) - 1.0",
        UnaryFunction::Elu => "select(exp(min(v, 0.0)) - 1.0, v, v > 0.0)",
        UnaryFunction::Softplus => "select(log(1.0 + exp(min(v, 20.0))), v, v > 20.0)",
        UnaryFunction::Tanh => "saturating_tanh(v)",
        UnaryFunction::Sigmoid => "sigmoid(v)",
        UnaryFunction::Silu => "v * sigmoid(v)",
        UnaryFunction::Gelu => {
            "0.5 * v * (1.0 + saturating_tanh(0.7978845608 * v * (1.0 + 0.044715 * v * v)))"
        }
        UnaryFunction::GeluErf => "0.5 * v * (1.0 + erf(v * 0.7071067812))",
        UnaryFunction::GeluQuick => "v * sigmoid(1.702 * v)",
        UnaryFunction::Hardsigmoid => "saturate((v + 3.0) / 6.0)",
        UnaryFunction::Hardswish => "v * saturate((v + 3.0) / 6.0)",
    }
}
