//! Plants faults in the expressions of `MATH_ULP`, to show that its intervals are tight enough.

use gputest_kernels::__private::check_edited;
use gputest_runtime::prelude::*;

use crate::plant::{Edit, catches};

/// This is a wrong way to compute a builtin.
#[derive(Clone, Copy)]
struct BuiltinFault {
    name: &'static str,
    /// These are the operation, the type and the shape of a case of `MATH_ULP`.
    case: [&'static str; 3],
    /// The edit applies to that case's expression.
    edit: Edit<'static>,
}

const BUILTIN_FAULTS: [BuiltinFault; 20] = [
    BuiltinFault {
        name: "ties_away",
        case: ["round", "f32", "scalar"],
        edit: ("round(x)", "sign(x) * floor(abs(x) + 0.5)"),
    },
    BuiltinFault {
        name: "floor_truncates",
        case: ["floor", "f16", "scalar"],
        edit: ("floor", "trunc"),
    },
    BuiltinFault {
        name: "short_series",
        case: ["sin", "f32", "scalar"],
        edit: ("sin(x)", "x - x * x * x * (20.0 - x * x) / 120.0"),
    },
    BuiltinFault {
        name: "rough_constant",
        case: ["exp", "f32", "vec2"],
        edit: ("exp(x)", "exp2(x * 1.442696)"),
    },
    BuiltinFault {
        name: "overflowing_tanh",
        case: ["tanh", "f32", "scalar"],
        edit: ("tanh(x)", "(exp(2.0 * x) - 1.0) / (exp(2.0 * x) + 1.0)"),
    },
    BuiltinFault {
        name: "no_quadrant",
        case: ["atan2", "f32", "scalar"],
        edit: ("atan2(x, y)", "atan(x / y)"),
    },
    BuiltinFault {
        name: "floored_remainder",
        case: ["rem", "f32", "scalar"],
        edit: ("x % y", "x - y * floor(x / y)"),
    },
    BuiltinFault {
        name: "strict_step",
        case: ["step", "f32", "scalar"],
        edit: ("step(x, y)", "f32(x < y)"),
    },
    BuiltinFault {
        name: "between_crossed_limits",
        case: ["clamp", "f32", "scalar"],
        edit: (
            "clamp(x, y, z)",
            "select(clamp(x, y, z), 0.5 * y + 0.5 * z, x > y && y > z && z > 1.0)",
        ),
    },
    BuiltinFault {
        name: "saturating_mix",
        case: ["mix", "f32", "scalar"],
        edit: ("z)", "saturate(z))"),
    },
    BuiltinFault {
        name: "wrong_component",
        case: ["sqrt", "f16", "vec3"],
        edit: ("sqrt(x)", "sqrt(x).xyy"),
    },
    BuiltinFault {
        name: "not_quantized",
        case: ["quantizeToF16", "f32", "scalar"],
        edit: ("quantizeToF16(x)", "x"),
    },
    BuiltinFault {
        name: "rounding_conversion",
        case: ["to_i32", "f16", "scalar"],
        edit: ("(x)", "(round(x))"),
    },
    BuiltinFault {
        name: "signed_conversion",
        case: ["from_u32", "f32", "scalar"],
        edit: ("(x)", "(bitcast<i32>(x))"),
    },
    BuiltinFault {
        name: "truncating_pack",
        case: ["pack4x8unorm", "f32", "vec4"],
        edit: ("(x)", "(floor(saturate(x) * 255.0) / 255.0)"),
    },
    BuiltinFault {
        name: "unpack_by_256",
        case: ["unpack4x8unorm", "f32", "vec4"],
        edit: ("(x)", "(x) * (255.0 / 256.0)"),
    },
    BuiltinFault {
        name: "dropped_term",
        case: ["dot", "f32", "vec4"],
        edit: ("(x, y)", "(x.xyz, y.xyz)"),
    },
    BuiltinFault {
        name: "swapped_factors",
        case: ["mat_mul_mat3", "f32", "mat3x3"],
        edit: ("x * y", "y * x"),
    },
    BuiltinFault {
        name: "swapped_normal",
        case: ["reflect", "f32", "vec3"],
        edit: ("(x, y)", "(y, x)"),
    },
    BuiltinFault {
        name: "exclusive_scan",
        case: ["subgroupInclusiveAdd", "f32", "scalar"],
        edit: ("Inclusive", "Exclusive"),
    },
];

fn builtin_fault(name: &str) -> BuiltinFault {
    let fault = BUILTIN_FAULTS.iter().find(|fault| fault.name == name);
    *fault.expect("there is no such fault")
}

fn requirements_of(fault: &str) -> Requirements {
    let features = match builtin_fault(fault).case {
        [_, "f16", _] => f16::FEATURES,
        ["subgroupInclusiveAdd", ..] => wgpu::Features::SUBGROUP,
        _ => f32::FEATURES,
    };
    Requirements::new().requires(features)
}

#[gputest(
    name("PLANTED_MATH_ULP"),
    fault = BUILTIN_FAULTS.map(|fault| fault.name),
    requires_with(|fault| requirements_of(fault)),
    category("smoke", if fault == "ties_away"),
)]
fn builtin(gpu: &Gpu, fault: &str) {
    let BuiltinFault { case, edit, .. } = builtin_fault(fault);
    let (right_text, _) = edit;
    // The shader is generated, so the right text stands in for it here and is edited as a whole.
    catches(gpu, right_text, edit, |gpu, text| {
        check_edited(gpu, case, (right_text, text))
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
