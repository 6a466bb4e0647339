use gputest_kernels::__private::check_edited;
use gputest_kernels::math::{Function, Inputs, Interval};
use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::listed::listed;
use crate::plant::{Edit, catches, wrong_value};

/// Negation and its variants in integer arithmetic, which every device does alike.
const BY_BITS: &str = include_str!("math.wgsl");

listed! {
    #[derive(Clone, Copy, Param)]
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
}

#[gputest(
    name("PLANTED_MATH_FUNCTION"),
    fault = Fault::ALL,
    category("smoke"),
)]
fn function(gpu: &Gpu, fault: Fault) {
    let rewrite = match fault {
        Fault::PositiveZero => "select(bits, 0u, bits == SIGN)",
        Fault::FlushedSubnormal => "select(bits, bits & SIGN, (bits & ~SIGN) < LEAST_NORMAL)",
        Fault::NanForInfinity => "select(bits, INFINITY | 0x400000u, bits == INFINITY)",
        Fault::InfinityForNan => "min(bits & ~SIGN, INFINITY) | (bits & SIGN)",
        Fault::PositiveZeroFromSubnormal => {
            let edit = (
                "bitcast<u32>(x) & SIGN",
                "select(0u, SIGN, bitcast<u32>(x) == SIGN)",
            );
            return catches(gpu, BY_BITS, edit, |gpu, wgsl| {
                let function = Function::<f32, 1>::new(wgsl, "signed_zero", |[x]| 0.0 * x);
                function
                    .exact_edges()
                    .no_flushing()
                    .check_at(gpu, [[-0.0], [-1e-40]]);
            });
        }
        Fault::PositiveZeroFromUnderflow => {
            return catches(
                gpu,
                BY_BITS,
                ("bitcast<u32>(x) & SIGN", "0u"),
                |gpu, wgsl| {
                    let function = Function::<f32, 1>::new(wgsl, "signed_zero", |[x]| 1e-30 * x);
                    function
                        .exact_edges()
                        .no_flushing()
                        .check_at(gpu, [[-1e-30], [1e-30]]);
                },
            );
        }
        Fault::UlpPastBound => {
            return catches(gpu, BY_BITS, ("+ 4u", "+ 5u"), |gpu, wgsl| {
                let function = Function::<f32, 1>::new(wgsl, "off", |[x]| x).ulps(4);
                function
                    .domain(|[x]| 1.0 < x && x < 1.5)
                    .check(gpu, Inputs::Sampled);
            });
        }
        Fault::FlushedNormal => {
            return catches(
                gpu,
                BY_BITS,
                ("< LEAST_NORMAL", "<= LEAST_NORMAL"),
                |gpu, wgsl| {
                    Function::<f32, 1>::new(wgsl, "flush", |[x]| x).check(gpu, Inputs::Special);
                },
            );
        }
    };
    catches(
        gpu,
        BY_BITS,
        ("(bits /* negated */)", &format!("({rewrite})")),
        |gpu, wgsl| {
            let function = Function::<f32, 1>::new(wgsl, "negate", |[x]| -x).ulps(4);
            function
                .exact_edges()
                .no_flushing()
                .check(gpu, Inputs::Special);
        },
    );
}

/// Passes `check` on a right function, then on one that is 1 ULP off for the input `bits` alone.
#[track_caller]
fn finds_one(gpu: &Gpu, bits: u32, among: u64, check: impl Fn(&Gpu, Function<'_, f32, 1>)) {
    let negation = |call: &str| {
        Function::new(BY_BITS, call, |[x]| -x)
            .exact_edges()
            .no_flushing()
    };
    check(gpu, negation("negate"));
    let report = wrong_value(gpu, |gpu| {
        check(gpu, negation(&format!("negate_but(x, {bits}u)")))
    });
    assert!(
        report.contains(&format!("for 1 of {among} constrained inputs")),
        "{report}"
    );
    assert!(
        report.contains(&format!("({bits:#010x}): found")),
        "{report}"
    );
}

/// At both ends of the range, and on both sides of the seam between two chunks.
#[gputest(name("PLANTED_MATH_RANGE"), at = [0, 777_777, (1 << 20) - 1, 1 << 20, 1 << 21], category("smoke", if at == 1 << 21))]
fn one_in_a_range(gpu: &Gpu, at: u32) {
    gpu.waive(
        Warning::NotSanitized,
        "a sweep reads its results through the raw device",
    );
    finds_one(gpu, 1f32.to_bits() + at, (1 << 21) + 1, |gpu, f| {
        f.check_every(gpu, 1.0..=1.25)
    });
}

#[gputest(name("PLANTED_MATH_SWEEP"), category("exhaustive"), exclusive)]
fn one_in_all(gpu: &Gpu) {
    gpu.waive(
        Warning::NotSanitized,
        "a sweep reads its results through the raw device",
    );
    finds_one(gpu, 0xd1a7_3c59, 1 << 32, |gpu, function| {
        function.check(gpu, Inputs::All)
    });
}

#[gputest(name("PLANTED_MATH_F16"), requires(SHADER_F16), category("smoke"))]
fn one_half_in_all(gpu: &Gpu) {
    let wgsl = "fn negate(x: f16) -> f16 { return -x; }";
    catches(
        gpu,
        wgsl,
        ("-x", "select(-x, 1235h, x == -1234h)"),
        |gpu, wgsl| {
            Function::<f16, 1>::new(wgsl, "negate", |[x]| -x).check(gpu, Inputs::All);
        },
    );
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

/// A wrong constant, copied into both the shader and its formula.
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
    catches(
        gpu,
        BY_BITS,
        ("exp(-input[id.x])", "exp2(-1.4427 * input[id.x])"),
        |gpu, wgsl| {
            let (x, y) = (gpu.random::<f32>(256, -8.0..8.0), gpu.output::<f32>(256));
            gpu.kernel(wgsl).bind(&x).bind(&y).dispatch([4, 1, 1]);
            let sigmoid = |i: usize| 1.0 / (1.0 + (-Interval::of(x.host()[i])).exp());
            y.assert_close_each((0..256).map(|i| sigmoid(i).value()), |i| {
                sigmoid(i).tolerance()
            });
        },
    );
}

listed! {
    #[derive(Clone, Copy, Param)]
    enum Misuse {
        NothingConstrained,
        NoRows,
        AllOfTwoArguments,
        EmptyRange,
        BoundTooLoose,
        PanickingReference,
    }
}

#[gputest(
    name("PLANTED_MATH_MISUSE"),
    misuse = Misuse::ALL,
    category("smoke"),
)]
fn misuse(gpu: &Gpu, misuse: Misuse) {
    if matches!(misuse, Misuse::PanickingReference) {
        gpu.waive(
            Warning::NotSanitized,
            "a sweep reads its results through the raw device",
        );
    }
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
        // On a thread of the sweep, which must then stop and not go on through 2^32 inputs.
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

/// A case of `MATH_ULP`, some text of its expression, and a wrong way to compute that.
const BUILTIN_FAULTS: [(&str, [&str; 3], &str, &str); 20] = [
    (
        "ties_away",
        ["round", "f32", "scalar"],
        "round(x)",
        "sign(x) * floor(abs(x) + 0.5)",
    ),
    (
        "floor_truncates",
        ["floor", "f16", "scalar"],
        "floor",
        "trunc",
    ),
    (
        "short_series",
        ["sin", "f32", "scalar"],
        "sin(x)",
        "x - x * x * x * (20.0 - x * x) / 120.0",
    ),
    (
        "rough_constant",
        ["exp", "f32", "vec2"],
        "exp(x)",
        "exp2(x * 1.442696)",
    ),
    (
        "overflowing_tanh",
        ["tanh", "f32", "scalar"],
        "tanh(x)",
        "(exp(2.0 * x) - 1.0) / (exp(2.0 * x) + 1.0)",
    ),
    (
        "no_quadrant",
        ["atan2", "f32", "scalar"],
        "atan2(x, y)",
        "atan(x / y)",
    ),
    (
        "floored_remainder",
        ["rem", "f32", "scalar"],
        "x % y",
        "x - y * floor(x / y)",
    ),
    (
        "strict_step",
        ["step", "f32", "scalar"],
        "step(x, y)",
        "f32(x < y)",
    ),
    (
        "between_crossed_limits",
        ["clamp", "f32", "scalar"],
        "clamp(x, y, z)",
        "select(clamp(x, y, z), 0.5 * y + 0.5 * z, x > y && y > z && z > 1.0)",
    ),
    (
        "saturating_mix",
        ["mix", "f32", "scalar"],
        "z)",
        "saturate(z))",
    ),
    (
        "wrong_component",
        ["sqrt", "f16", "vec3"],
        "sqrt(x)",
        "sqrt(x).xyy",
    ),
    (
        "not_quantized",
        ["quantizeToF16", "f32", "scalar"],
        "quantizeToF16(x)",
        "x",
    ),
    (
        "rounding_conversion",
        ["to_i32", "f16", "scalar"],
        "(x)",
        "(round(x))",
    ),
    (
        "signed_conversion",
        ["from_u32", "f32", "scalar"],
        "(x)",
        "(bitcast<i32>(x))",
    ),
    (
        "truncating_pack",
        ["pack4x8unorm", "f32", "vec4"],
        "(x)",
        "(floor(saturate(x) * 255.0) / 255.0)",
    ),
    (
        "unpack_by_256",
        ["unpack4x8unorm", "f32", "vec4"],
        "(x)",
        "(x) * (255.0 / 256.0)",
    ),
    (
        "dropped_term",
        ["dot", "f32", "vec4"],
        "(x, y)",
        "(x.xyz, y.xyz)",
    ),
    (
        "swapped_factors",
        ["mat_mul_mat3", "f32", "mat3x3"],
        "x * y",
        "y * x",
    ),
    (
        "swapped_normal",
        ["reflect", "f32", "vec3"],
        "(x, y)",
        "(y, x)",
    ),
    (
        "exclusive_scan",
        ["subgroupInclusiveAdd", "f32", "scalar"],
        "Inclusive",
        "Exclusive",
    ),
];

fn builtin_fault(fault: &str) -> ([&'static str; 3], Edit<'static>) {
    let row = BUILTIN_FAULTS.iter().find(|(name, ..)| *name == fault);
    let &(_, case, from, to) = row.expect("there is no such fault");
    (case, (from, to))
}

#[gputest(
    name("PLANTED_MATH_ULP"),
    fault = BUILTIN_FAULTS.map(|(name, ..)| name),
    requires_with(|fault| Requirements::new().requires(match builtin_fault(fault).0 {
        [_, "f16", _] => f16::FEATURES,
        ["subgroupInclusiveAdd", ..] => wgpu::Features::SUBGROUP,
        _ => f32::FEATURES,
    })),
    category("smoke", if fault == "ties_away"),
)]
fn builtin(gpu: &Gpu, fault: &str) {
    let (case, (from, to)) = builtin_fault(fault);
    catches(gpu, from, (from, to), |gpu, text| {
        check_edited(gpu, case, (from, text))
    });
}

/// The lanes report themselves as half of a quad.
#[gputest(name("PLANTED_MATH_QUAD"), requires(SUBGROUP), category("smoke"))]
fn split_quad(gpu: &Gpu) {
    let check = |gpu: &Gpu, to| check_edited(gpu, ["quadSwapX", "f32", "scalar"], (".x", to));
    check(gpu, ".x");
    let report = gpu.must_fail(|gpu| check(gpu, ".x & 3u"));
    assert!(
        report.starts_with("test:") && report.contains("lanes 0 to 3"),
        "{report}"
    );
}
