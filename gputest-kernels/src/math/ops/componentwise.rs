//! The operators and builtins that treat each component of a vector on its own.

use gputest_runtime::wgpu::Features;

use super::cores;
use super::op::{Op, WIDTHS, on_components};
use crate::math::expression;
use crate::math::format::{frexp_exponent, power_of_two};
use crate::math::interval::Interval;
use crate::math::judge::shader::NAMES;
use crate::math::scalar::Scalar;

pub fn ops() -> Vec<Op> {
    vec![
        expression("neg", "-x", |[x]| -x),
        expression("add", "x + y", |[x, y]| x + y),
        expression("sub", "x - y", |[x, y]| x - y),
        expression("mul", "x * y", |[x, y]| x * y),
        expression("div", "x / y", |[x, y]| x / y),
        expression("rem", "x % y", |[x, y]| x % y),
        comparison("eq", "x == y", |x, y| x.equal(y)),
        comparison("ne", "x != y", |x, y| x.equal(y).not()),
        comparison("lt", "x < y", |x, y| x.less(y)),
        comparison("le", "x <= y", |x, y| y.less(x).not()),
        comparison("gt", "x > y", |x, y| y.less(x)),
        comparison("ge", "x >= y", |x, y| x.less(y).not()),
        builtin("abs", |[x]| x.abs()),
        builtin("acos", |[x]| x.acos()).core(cores::acos),
        builtin("acosh", |[x]| x.acosh()).core(cores::acosh),
        builtin("asin", |[x]| x.asin()).core(cores::asin),
        builtin("asinh", |[x]| x.asinh()).core(cores::asinh),
        builtin("atan", |[x]| x.atan()),
        builtin("atan2", |[y, x]| y.atan2(x)),
        builtin("atanh", |[x]| x.atanh()).core(cores::atanh),
        builtin("ceil", |[x]| x.ceil().integer()),
        builtin("clamp", |[x, low, high]| x.clamp(low, high)),
        builtin("cos", |[x]| x.cos()),
        builtin("cosh", |[x]| x.cosh()).core(cores::cosh),
        builtin("degrees", |[x]| x.degrees()),
        builtin("exp", |[x]| x.exp()),
        builtin("exp2", |[x]| x.exp2()),
        builtin("floor", |[x]| x.floor().integer()),
        builtin("fma", |[x, y, z]| x.fma(y, z)),
        builtin("fract", |[x]| x.fract()),
        builtin("inverseSqrt", |[x]| x.inverse_sqrt()),
        // NVIDIA's worst input. Samples would meet one of its kind with some seeds and not others.
        Op {
            own_rows: Box::new(|float| vec![float.encode(0.38842532)]),
            ..builtin("log", |[x]| x.log())
        },
        builtin("log2", |[x]| x.log2()),
        builtin("max", |[x, y]| x.max(y)),
        builtin("min", |[x, y]| x.min(y)),
        builtin("mix", |[x, y, t]| x.mix(y, t)),
        builtin("pow", |[x, y]| x.pow(y)),
        builtin("quantizeToF16", |[x]| x.converted(Scalar::F16)).only(&[Scalar::F32]),
        builtin("radians", |[x]| x.radians()),
        builtin("round", |[x]| x.round().integer()),
        builtin("saturate", |[x]| x.saturate()),
        builtin("sign", |[x]| x.sign().integer()),
        builtin("sin", |[x]| x.sin()),
        builtin("sinh", |[x]| x.sinh()).core(cores::sinh),
        builtin("smoothstep", |[low, high, x]| low.smoothstep(high, x)),
        builtin("sqrt", |[x]| x.sqrt()).core(cores::sqrt),
        builtin("step", |[edge, x]| edge.step(x).integer()),
        builtin("tan", |[x]| x.tan()).core(cores::tan),
        builtin("tanh", |[x]| x.tanh()).core(cores::tanh),
        builtin("trunc", |[x]| x.trunc().integer()),
        Op {
            // naga gives the exponent of an f16 as an i16, where WGSL has an i32.
            features: |float| match float {
                Scalar::F16 => Features::SHADER_I16,
                _ => Features::empty(),
            },
            ..Op::new("frexp", WIDTHS, |float, shape| {
                let gives = [(float, "r.fract"), (Scalar::I32, "r.exp")];
                on_components("frexp(x)", shape, [float], gives, |[x]| frexp(x))
            })
        },
        Op::new("ldexp", WIDTHS, |float, shape| {
            let formula = |[x, exponent]: [Interval; 2]| [x.ldexp(exponent.exact as i32)];
            on_components(
                "ldexp(x, y)",
                shape,
                [float, Scalar::I32],
                [(float, "r")],
                formula,
            )
        }),
        Op::new("modf", WIDTHS, |float, shape| {
            let gives = [(float, "r.fract"), (float, "r.whole")];
            on_components("modf(x)", shape, [float], gives, |[x]| modf(x))
        }),
    ]
}

fn builtin<const N: usize>(
    name: &'static str,
    formula: impl Fn([Interval; N]) -> Interval + Copy + Send + Sync + 'static,
) -> Op {
    expression(name, &expression::call(name, &NAMES[..N]), formula)
}

fn expression<const N: usize>(
    name: &'static str,
    wgsl: &str,
    formula: impl Fn([Interval; N]) -> Interval + Copy + Send + Sync + 'static,
) -> Op {
    let wgsl = wgsl.to_owned();
    Op::new(name, WIDTHS, move |float, shape| {
        on_components(&wgsl, shape, [float; N], [(float, "r")], move |row| {
            [formula(row)]
        })
    })
}

fn comparison(
    name: &'static str,
    wgsl: &'static str,
    truth: fn(Interval, Interval) -> Interval,
) -> Op {
    Op::new(name, WIDTHS, move |float, shape| {
        let formula = move |[x, y]: [Interval; 2]| [truth(x, y).integer()];
        on_components(wgsl, shape, [float; 2], [(Scalar::Bool, "r")], formula)
    })
}

/// Both parts are open for a subnormal, and any exponent fits a zero.
#[inline(always)]
fn frexp(x: Interval) -> [Interval; 2] {
    if x.exact == 0.0 {
        return [x, x.free()];
    }
    if x.is_free() || x.format.is_subnormal(x.exact) {
        return [x.free(); 2];
    }
    let exponent = frexp_exponent(x.exact);
    [
        x.rising(|x| x * power_of_two(-exponent)),
        x.rising(|_| exponent.into()).integer(),
    ]
}

#[inline(always)]
fn modf(x: Interval) -> [Interval; 2] {
    let whole = x.trunc();
    [x.rising(|x| x - whole.exact), whole.integer()]
}
