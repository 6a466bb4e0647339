//! The WGSL of the ops that compute each element on its own.

use crate::conformance::{Function, Operation};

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
fn of_function(function: Function) -> &'static str {
    match function {
        Function::Abs => "abs(v)",
        Function::Neg => "-v",
        Function::Sgn => "sign(v)",
        Function::Step => "f32(v > 0.0)",
        Function::Relu => "max(v, 0.0)",
        Function::Floor => "floor(v)",
        Function::Ceil => "ceil(v)",
        Function::Round => "trunc(v) + select(0.0, sign(v), abs(v - trunc(v)) >= 0.5)",
        Function::Trunc => "trunc(v)",
        Function::Sqr => "v * v",
        // WGSL defines it as `1 / inverseSqrt(v)`, and lavapipe's gives NaN at zero in f16.
        Function::Sqrt => "select(sqrt(v), 0.0, v == 0.0)",
        Function::Log => "log(v)",
        Function::Sin => "sin(within_a_turn(v))",
        Function::Cos => "cos(within_a_turn(v))",
        Function::Exp => "exp(v)",
        Function::Expm1 => "exp(v) - 1.0",
        Function::Elu => "select(exp(min(v, 0.0)) - 1.0, v, v > 0.0)",
        Function::Softplus => "select(log(1.0 + exp(min(v, 20.0))), v, v > 20.0)",
        Function::Tanh => "saturating_tanh(v)",
        Function::Sigmoid => "sigmoid(v)",
        Function::Silu => "v * sigmoid(v)",
        Function::Gelu => {
            "0.5 * v * (1.0 + saturating_tanh(0.7978845608 * v * (1.0 + 0.044715 * v * v)))"
        }
        Function::GeluErf => "0.5 * v * (1.0 + erf(v * 0.7071067812))",
        Function::GeluQuick => "v * sigmoid(1.702 * v)",
        Function::Hardsigmoid => "saturate((v + 3.0) / 6.0)",
        Function::Hardswish => "v * saturate((v + 3.0) / 6.0)",
    }
}
