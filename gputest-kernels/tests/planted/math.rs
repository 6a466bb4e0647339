//! Plants faults in WGSL functions, to show that `Function` finds them.

use gputest_kernels::math::{Function, Inputs, Interval};
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::plant::{catches, wrong_value};

/// This defines negation and its variants in integer arithmetic, which every device does alike.
const BY_BITS: &str = include_str!("math.wgsl");

#[derive(Clone, Copy, Param, EnumIter)]
enum Fault {
    PositiveZero,
    PositiveZeroFromSubnormal,
    PositiveZeroFromUnderflow,
    UlpPastBound,
    FlushedNormal,
    FlushedSubnormal,
    NanForInfinity,
    InfinityForNan,
}

#[gputest(
    name("PLANTED_MATH_FUNCTION"),
    fault = Fault::iter(),
    category("smoke"),
)]
fn function(gpu: &Gpu, fault: Fault) {
    match fault {
        Fault::PositiveZero => catches_in_negation(gpu, "select(bits, 0u, bits == SIGN)"),
        Fault::FlushedSubnormal => {
            catches_in_negation(
                gpu,
                "select(bits, bits & SIGN, (bits & ~SIGN) < LEAST_NORMAL)",
            );
        }
        Fault::NanForInfinity => {
            catches_in_negation(gpu, "select(bits, INFINITY | 0x400000u, bits == INFINITY)");
        }
        Fault::InfinityForNan => {
            catches_in_negation(gpu, "min(bits & ~SIGN, INFINITY) | (bits & SIGN)");
        }
        Fault::PositiveZeroFromSubnormal => {
            let edit = (
                "bitcast<u32>(x) & SIGN",
                "select(0u, SIGN, bitcast<u32>(x) == SIGN)",
            );
            catches(gpu, BY_BITS, edit, |gpu, wgsl| {
                let function = Function::<f32, 1>::new(wgsl, "signed_zero", |[x]| 0.0 * x);
                without_freedoms(function).check_at(gpu, [[-0.0], [-1e-40]]);
            });
        }
        Fault::PositiveZeroFromUnderflow => {
            let edit = ("bitcast<u32>(x) & SIGN", "0u");
            catches(gpu, BY_BITS, edit, |gpu, wgsl| {
                let function = Function::<f32, 1>::new(wgsl, "signed_zero", |[x]| 1e-30 * x);
                without_freedoms(function).check_at(gpu, [[-1e-30], [1e-30]]);
            });
        }
        Fault::UlpPastBound => {
            catches(gpu, BY_BITS, ("+ 4u", "+ 5u"), |gpu, wgsl| {
                // Within one binade, a step of the bits is exactly one ULP.
                Function::<f32, 1>::new(wgsl, "off", |[x]| x)
                    .ulps(4)
                    .domain(|[x]| 1.0 < x && x < 1.5)
                    .check(gpu, Inputs::Sampled);
            });
        }
        Fault::FlushedNormal => {
            let edit = ("< LEAST_NORMAL", "<= LEAST_NORMAL");
            catches(gpu, BY_BITS, edit, |gpu, wgsl| {
                Function::<f32, 1>::new(wgsl, "flush", |[x]| x).check(gpu, Inputs::Special);
            });
        }
    }
}

fn without_freedoms(function: Function<'_, f32, 1>) -> Function<'_, f32, 1> {
    function.exact_edges().no_flushing()
}

/// Shows that a negation fails if its result's `bits` are replaced with `wrong_bits`.
#[track_caller]
fn catches_in_negation(gpu: &Gpu, wrong_bits: &str) {
    let replacement = format!("({wrong_bits})");
    let edit = ("(bits /* negated */)", replacement.as_str());
    catches(gpu, BY_BITS, edit, |gpu, wgsl| {
        let function = Function::<f32, 1>::new(wgsl, "negate", |[x]| -x).ulps(4);
        without_freedoms(function).check(gpu, Inputs::Special);
    });
}

/// Passes `check` on a right function, then on one that is 1 ULP off for the input `bits` alone.
#[track_caller]
fn finds_one_wrong_input(
    gpu: &Gpu,
    bits: u32,
    input_count: u64,
    check: impl Fn(&Gpu, Function<'_, f32, 1>),
) {
    let negation = |call: &str| without_freedoms(Function::new(BY_BITS, call, |[x]| -x));
    check(gpu, negation("negate"));
    let report = wrong_value(gpu, |gpu| {
        check(gpu, negation(&format!("negate_but(x, {bits}u)")))
    });
    assert!(
        report.contains(&format!("for 1 of {input_count} constrained inputs")),
        "{report}"
    );
    assert!(
        report.contains(&format!("({bits:#010x}): found")),
        "{report}"
    );
}

/// The wrong input is tried at both ends of the range, and where two chunks of the sweep meet.
#[gputest(name("PLANTED_MATH_RANGE"), at = [0, 777_777, (1 << 20) - 1, 1 << 20, 1 << 21], category("smoke", if at == 1 << 21))]
fn one_in_a_range(gpu: &Gpu, at: u32) {
    finds_one_wrong_input(gpu, 1f32.to_bits() + at, (1 << 21) + 1, |gpu, function| {
        function.check_every(gpu, 1.0..=1.25)
    });
}

#[gputest(name("PLANTED_MATH_SWEEP"), category("exhaustive"), exclusive)]
fn one_in_all(gpu: &Gpu) {
    finds_one_wrong_input(gpu, 0xd1a7_3c59, 1 << 32, |gpu, function| {
        function.check(gpu, Inputs::All)
    });
}

#[gputest(name("PLANTED_MATH_F16"), requires(SHADER_F16), category("smoke"))]
fn one_half_in_all(gpu: &Gpu) {
    let wgsl = "fn negate(x: f16) -> f16 { return -x; }";
    let edit = ("-x", "select(-x, 1235h, x == -1234h)");
    catches(gpu, wgsl, edit, |gpu, wgsl| {
        Function::<f16, 1>::new(wgsl, "negate", |[x]| -x).check(gpu, Inputs::All);
    });
}

#[gputest(name("PLANTED_MATH_GELU"), category("smoke"))]
fn gelu(gpu: &Gpu) {
    let wgsl = "fn gelu(x: f32) -> f32 {
        return 0.5 * x * (1.0 + tanh(0.7978846 * (x + 0.044715 * x * x * x)));
    }";
    let reference =
        |[x]: [f64; 1]| 0.5 * x * (1.0 + (0.7978846 * (x + 0.044715 * x.powi(3))).tanh());
    catches(gpu, wgsl, ("0.044715", "0.04715"), |gpu, wgsl| {
        Function::<f32, 1>::new(wgsl, "gelu", reference)
            .inherits(|[x]| 0.5 * x * (1.0 + (0.7978846 * (x + 0.044715 * x * x * x)).tanh()))
            .check(gpu, Inputs::Sampled);
    });
}

/// A wrong constant is copied into both the shader and its formula.
#[gputest(name("PLANTED_MATH_FORMULA"), category("smoke"))]
fn formula_against_reference(gpu: &Gpu) {
    let check = |gpu: &Gpu, factor: f64| {
        Function::<f32, 1>::new("", &format!("exp2(x * {factor})"), |[x]| x.exp())
            .inherits(|[x]| (x * factor).exp2())
            .check(gpu, Inputs::Sampled);
    };
    check(gpu, std::f64::consts::LOG2_E);
    let report = gpu.must_fail(|gpu| check(gpu, 1.4472));
    assert!(
        report.contains("the formula is not the reference"),
        "{report}"
    );
}

#[gputest(name("PLANTED_MATH_INTEGER"), category("smoke"))]
fn integer_argument(gpu: &Gpu) {
    let wgsl = "fn times(x: f32, n: i32) -> f32 { return x * f32(n); }";
    catches(gpu, wgsl, ("f32(n)", "f32(abs(n))"), |gpu, wgsl| {
        let function = Function::<f32, 2>::new(wgsl, "times", |[x, n]| x * n).integer(1);
        function.ulps(1).check_at(gpu, [[0.1, 3.0], [0.7, -100.0]]);
    });
}

#[gputest(name("PLANTED_MATH_TOLERANCE"), category("smoke"))]
fn interval_as_tolerance(gpu: &Gpu) {
    let edit = ("exp(-input[id.x])", "exp2(-1.4427 * input[id.x])");
    catches(gpu, BY_BITS, edit, |gpu, wgsl| {
        let input = gpu.random::<f32>(256, -8.0..8.0);
        let output = gpu.output::<f32>(256);
        gpu.kernel(wgsl)
            .bind(&input)
            .bind(&output)
            .dispatch([4, 1, 1]);
        let sigmoid = |index: usize| 1.0 / (1.0 + (-Interval::of(input.host()[index])).exp());
        let expected = (0..256).map(|index| sigmoid(index).value());
        output.assert_close_each(expected, |index| sigmoid(index).tolerance());
    });
}

#[derive(Clone, Copy, Param, EnumIter)]
enum Misuse {
    NothingConstrained,
    NoRows,
    AllOfTwoArguments,
    EmptyRange,
    BoundTooLoose,
    PanickingReference,
}

#[gputest(
    name("PLANTED_MATH_MISUSE"),
    misuse = Misuse::iter(),
    category("smoke"),
)]
fn misuse(gpu: &Gpu, misuse: Misuse) {
    let negation = || Function::<f32, 1>::new("", "-x", |[x]| -x);
    negation().check(gpu, Inputs::Special);
    let refuses = |words: &str, test: &dyn Fn(&Gpu)| {
        let report = gpu.must_fail(test);
        assert!(
            report.starts_with("test:") && report.contains(words),
            "{report}"
        );
    };
    match misuse {
        Misuse::NothingConstrained => refuses("nothing was checked", &|gpu| {
            negation()
                .domain(|[x]| x > 1e39)
                .check(gpu, Inputs::Sampled);
        }),
        Misuse::NoRows => refuses("nothing was checked", &|gpu| negation().check_at(gpu, [])),
        Misuse::AllOfTwoArguments => refuses("several arguments", &|gpu| {
            Function::<f32, 2>::new("", "x + y", |[x, y]| x + y).check(gpu, Inputs::All);
        }),
        Misuse::EmptyRange => refuses("no value", &|gpu| negation().check_every(gpu, 2.0..=1.0)),
        Misuse::BoundTooLoose => refuses("is refused", &|gpu| {
            negation().relative(1.0).check(gpu, Inputs::Special);
        }),
        // It panics on a thread of the sweep, which must then stop short of 2^32 inputs.
        Misuse::PanickingReference => refuses("no reference here", &|gpu| {
            let reference = |[x]: [f64; 1]| {
                if x == 0.0 {
                    panic!("no reference here")
                } else {
                    -x
                }
            };
            Function::<f32, 1>::new("", "-x", reference).check(gpu, Inputs::All);
        }),
    }
}
