//! The operators and builtins that treat each component of a vector on its own.

use gputest_runtime::wgpu::Features;

use super::inner_intervals;
use super::op::{MathOp, SCALAR_AND_VECTORS, on_components};
use crate::bound::format::{frexp_exponent, power_of_two};
use crate::bound::interval::Interval;
use crate::math::expression;
use crate::math::judge::shader::ARGUMENT_NAMES;
use crate::math::word::Word;

pub fn ops() -> Vec<MathOp> {
    vec![
        operator("neg", "-x", |[x]| -x),
        operator("add", "x + y", |[x, y]| x + y),
        operator("sub", "x - y", |[x, y]| x - y),
        operator("mul", "x * y", |[x, y]| x * y),
        operator("div", "x / y", |[x, y]| x / y),
        operator("rem", "x % y", |[x, y]| x % y),
        comparison("eq", "x == y", |x, y| x.equal(y)),
        comparison("ne", "x != y", |x, y| x.equal(y).not()),
        comparison("lt", "x < y", |x, y| x.less(y)),
        comparison("le", "x <= y", |x, y| y.less(x).not()),
        comparison("gt", "x > y", |x, y| y.less(x)),
        comparison("ge", "x >= y", |x, y| x.less(y).not()),
        builtin("abs", |[x]| x.abs()),
        builtin("acos", |[x]| x.acos()).with_inner_interval(inner_intervals::acos),
        builtin("acosh", |[x]| x.acosh()).with_inner_interval(inner_intervals::acosh),
        builtin("asin", |[x]| x.asin()).with_inner_interval(inner_intervals::asin),
        builtin("asinh", |[x]| x.asinh()).with_inner_interval(inner_intervals::asinh),
        builtin("atan", |[x]| x.atan()).smooth(),
        builtin("atan2", |[y, x]| y.atan2(x)),
        builtin("atanh", |[x]| x.atanh()).with_inner_interval(inner_intervals::atanh),
        builtin("ceil", |[x]| x.ceil().integer()),
        builtin("clamp", |[x, low, high]| x.clamp(low, high)),
        builtin("cos", |[x]| x.cos()).smooth(),
        builtin("cosh", |[x]| x.cosh()).with_inner_interval(inner_intervals::cosh),
        builtin("degrees", |[x]| x.degrees()),
        builtin("exp", |[x]| x.exp()).smooth(),
        builtin("exp2", |[x]| x.exp2()).smooth(),
        builtin("floor", |[x]| x.floor().integer()),
        builtin("fma", |[x, y, z]| x.fma(y, z)),
        builtin("fract", |[x]| x.fract()),
        builtin("inverseSqrt", |[x]| x.inverse_sqrt()).smooth(),
        // This is NVIDIA's worst input. Samples would meet one like it only with some seeds.
        builtin("log", |[x]| x.log())
            .smooth()
            .with_extra_rows(|float| vec![float.encode(0.38842532)]),
        builtin("log2", |[x]| x.log2()).smooth(),
        builtin("max", |[x, y]| x.max(y)),
        builtin("min", |[x, y]| x.min(y)),
        builtin("mix", |[x, y, t]| x.mix(y, t)),
        builtin("pow", |[x, y]| x.pow(y)),
        builtin("quantizeToF16", |[x]| x.converted(Word::F16.format())).only_in(&[Word::F32]),
        builtin("radians", |[x]| x.radians()),
        builtin("round", |[x]| x.round().integer()),
        builtin("saturate", |[x]| x.saturate()),
        builtin("sign", |[x]| x.sign().integer()),
        builtin("sin", |[x]| x.sin()).smooth(),
        builtin("sinh", |[x]| x.sinh()).with_inner_interval(inner_intervals::sinh),
        builtin("smoothstep", |[low, high, x]| low.smoothstep(high, x)),
        builtin("sqrt", |[x]| x.sqrt())
            .smooth()
            .with_inner_interval(inner_intervals::sqrt),
        builtin("step", |[edge, x]| edge.step(x).integer()),
        builtin("tan", |[x]| x.tan()).with_inner_interval(inner_intervals::tan),
        builtin("tanh", |[x]| x.tanh()).with_inner_interval(inner_intervals::tanh),
        builtin("trunc", |[x]| x.trunc().integer()),
        frexp_op(),
        ldexp_op(),
        modf_op(),
    ]
}

/// Makes an operation on floats that is a call of the builtin `name`.
fn builtin<const N: usize>(
    name: &'static str,
    formula: impl Fn([Interval; N]) -> Interval + Copy + Send + Sync + 'static,
) -> MathOp {
    operator(name, &expression::call(name, &ARGUMENT_NAMES[..N]), formula)
}

/// Makes an operation on floats that WGSL writes as `wgsl`.
fn operator<const N: usize>(
    name: &'static str,
    wgsl: &str,
    formula: impl Fn([Interval; N]) -> Interval + Copy + Send + Sync + 'static,
) -> MathOp {
    let wgsl = wgsl.to_owned();
    MathOp::new(name, SCALAR_AND_VECTORS, move |float, shape| {
        let one_result = move |arguments| [formula(arguments)];
        on_components(&wgsl, shape, [float; N], [(float, "r")], one_result)
    })
}

fn comparison(
    name: &'static str,
    wgsl: &'static str,
    truth: fn(Interval, Interval) -> Interval,
) -> MathOp {
    MathOp::new(name, SCALAR_AND_VECTORS, move |float, shape| {
        let formula = move |[x, y]: [Interval; 2]| [truth(x, y).integer()];
        on_components(wgsl, shape, [float; 2], [(Word::Bool, "r")], formula)
    })
}

fn frexp_op() -> MathOp {
    let op = MathOp::new("frexp", SCALAR_AND_VECTORS, |float, shape| {
        let results = [(float, "r.fract"), (Word::I32, "r.exp")];
        on_components("frexp(x)", shape, [float], results, |[x]| frexp(x))
    });
    // naga gives the exponent of an f16 as an i16, where WGSL has an i32.
    op.with_features(|float| match float {
        Word::F16 => Features::SHADER_I16,
        _ => Features::empty(),
    })
}

fn ldexp_op() -> MathOp {
    MathOp::new("ldexp", SCALAR_AND_VECTORS, |float, shape| {
        let arguments = [float, Word::I32];
        let formula = |[x, exponent]: [Interval; 2]| [x.ldexp(exponent.exact as i32)];
        on_components("ldexp(x, y)", shape, arguments, [(float, "r")], formula)
    })
}

fn modf_op() -> MathOp {
    MathOp::new("modf", SCALAR_AND_VECTORS, |float, shape| {
        let results = [(float, "r.fract"), (float, "r.whole")];
        on_components("modf(x)", shape, [float], results, |[x]| modf(x))
    })
}

/// Returns the allowed fraction and exponent.
#[inline(always)]
fn frexp(x: Interval) -> [Interval; 2] {
    // Any exponent fits a zero.
    if x.exact == 0.0 {
        return [x, x.free()];
    }
    // WGSL leaves both parts unconstrained for a subnormal.
    if x.is_free() || x.format.is_subnormal(x.exact) {
        return [x.free(); 2];
    }
    let exponent = frexp_exponent(x.exact);
    let fraction = x.rising(|value| value * power_of_two(-exponent));
    [fraction, x.rising(|_| exponent.into()).integer()]
}

/// Returns the allowed fraction and whole part.
#[inline(always)]
fn modf(x: Interval) -> [Interval; 2] {
    let whole = x.trunc();
    let fraction = x.rising(|value| value - whole.exact);
    [fraction, whole.integer()]
}
