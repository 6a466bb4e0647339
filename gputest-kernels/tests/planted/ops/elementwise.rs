//! Faults of the ops that compute each element on its own.

use super::fault::{DENSE_INPUT, Fault, LOST_WORKGROUP, NO_OFFSET, ONE_AXIS, fault};

const VIEW: &str = "type=f32,ne=[70,5,3,2],v=1";

pub fn faults(op: &str) -> Vec<Fault> {
    let one = |name, from, to| vec![fault(name, VIEW, (from, to))];
    let with = |name, keys, from, to| fault(name, &format!("{VIEW},{keys}"), (from, to));
    let gated = |name, from, to| vec![fault(name, "type=f32,ne_a=[70,5,3,2],v=1", (from, to))];
    let quick_gelu = (
        "0.5 * v * (1.0 + erf(v * 0.7071067812))",
        "v * sigmoid(1.702 * v)",
    );
    match op {
        "ABS" => one("relu", "return abs(v);", "return max(v, 0.0);"),
        "NEG" => one("always_negative", "return -v;", "return -abs(v);"),
        "SGN" => one(
            "zero_is_positive",
            "return sign(v);",
            "return select(-1.0, 1.0, v >= 0.0);",
        ),
        "STEP" => one("steps_at_zero", "f32(v > 0.0)", "f32(v >= 0.0)"),
        "RELU" => vec![
            fault("capped_at_six", VIEW, ("max(v, 0.0)", "clamp(v, 0.0, 6.0)")),
            with(
                "infinity_capped",
                "special=1",
                "max(v, 0.0)",
                "clamp(v, 0.0, 3e38)",
            ),
        ],
        "FLOOR" => one(
            "through_an_integer",
            "return floor(v);",
            // Mesa's GL would take a real round trip through `i32` for `trunc`.
            "return clamp(floor(v), -2147483648.0, 2147483648.0);",
        ),
        "CEIL" => one(
            "floor_plus_one",
            "return ceil(v);",
            "return floor(v) + 1.0;",
        ),
        "ROUND" => {
            let right = "trunc(v) + select(0.0, sign(v), abs(v - trunc(v)) >= 0.5)";
            vec![
                fault("ties_to_even", VIEW, (right, "round(v)")),
                fault("half_added", VIEW, (right, "trunc(v + 0.5 * sign(v))")),
            ]
        }
        "TRUNC" => one("floor", "return trunc(v);", "return floor(v);"),
        "SQR" => one("keeps_the_sign", "return v * v;", "return v * abs(v);"),
        "SQRT" => one("eps_added", "sqrt(v)", "sqrt(v + 1e-6)"),
        "LOG" => one("rough_ln_2", "return log(v);", "return log2(v) * 0.69315;"),
        "SIN" | "COS" => one(
            "rough_tau",
            "(turns - round(turns)) * tau",
            "(turns - round(turns)) * 6.28",
        ),
        "EXP" => one("rough_log2_e", "return exp(v);", "return exp2(v * 1.4427);"),
        "EXPM1" => one(
            "linear_near_zero",
            "exp(v) - 1.0",
            "select(exp(v) - 1.0, v, abs(v) < 0.01)",
        ),
        "ELU" => one(
            "cut_tail",
            "exp(min(v, 0.0)) - 1.0",
            "select(exp(min(v, 0.0)), 0.0, v < -10.0) - 1.0",
        ),
        "SOFTPLUS" => one("linear_too_soon", "v, v > 20.0", "v, v > 9.0"),
        "TANH" => one("saturates_too_soon", "-10.0, 10.0", "-5.0, 5.0"),
        "SIGMOID" => one(
            "argument_clamped",
            "exp(-abs(v))",
            "exp(-min(abs(v), 30.0))",
        ),
        "GELU" => one("rough_cubic", "0.044715", "0.045"),
        "GELU_ERF" => one("quick_form", quick_gelu.0, quick_gelu.1),
        "GELU_QUICK" => one("rough_slope", "1.702", "1.7"),
        "HARDSIGMOID" => one("slope_of_a_fifth", "(v + 3.0) / 6.0", "0.2 * v + 0.5"),
        "HARDSWISH" => one(
            "not_capped",
            "saturate((v + 3.0) / 6.0)",
            "max((v + 3.0) / 6.0, 0.0)",
        ),
        "SCALE" => vec![with(
            "bias_scaled",
            "scale=2,bias=1",
            "v * args.x + args.y",
            "(v + args.y) * args.x",
        )],
        "CLAMP" => vec![with(
            "symmetric",
            "min=-1,max=2",
            "max(v, args.x)",
            "max(v, -args.y)",
        )],
        "LEAKY_RELU" => vec![with(
            "maximum",
            "negative_slope=1.5",
            "select(v * args.x, v, v > 0.0)",
            "max(v * args.x, v)",
        )],
        "SILU" => silu(),
        "REGLU" => gated("gate_twice", "* load_up(at)", "* v"),
        "SWIGLU" => vec![
            fault(
                "inputs_swapped",
                "type=f32,ne_a=[70,5,3,2],v=1",
                ("let v: f32 = load_gate", "let v: f32 = load_up"),
            ),
            fault(
                "no_offset",
                "type=f32,ne_a=[70,5,3,2],v=0,swapped=1",
                NO_OFFSET,
            ),
            fault(
                "layout_of_the_gate",
                "type=f32,ne_a=[33,3,2,2],v=0,split=1,odd=1",
                ("tensors.up", "tensors.gate"),
            ),
        ],
        "GEGLU" => gated("no_cubic", "0.044715", "0.0"),
        "GEGLU_ERF" => gated("quick_form", quick_gelu.0, quick_gelu.1),
        "GEGLU_QUICK" => gated("silu", "1.702", "1.0"),
        "SWIGLU_OAI" => {
            let keys = "type=f32,ne_a=[70,5,3,2],v=1,alpha=0.5,limit=2";
            vec![
                fault(
                    "gate_clamped_below",
                    keys,
                    ("min(gate, args.y)", "clamp(gate, -args.y, args.y)"),
                ),
                fault("no_bias", keys, ("args.y) + 1.0)", "args.y))")),
            ]
        }
        "ADD" | "SUB" | "MUL" | "DIV" => binary(op),
        _ => Vec::new(),
    }
}

fn silu() -> Vec<Fault> {
    let exponential = "exp(-abs(v))";
    vec![
        fault("only_sigmoid", VIEW, ("v * sigmoid(v)", "sigmoid(v)")),
        fault("relu", VIEW, (exponential, "0.0")),
        fault(
            "rough_log2_e",
            VIEW,
            (exponential, "exp2(-abs(v) * 1.4427)"),
        ),
        // This is wrong by under 1e-24, which no metric of the whole tensor can see.
        fault(
            "cut_tail",
            VIEW,
            (exponential, "select(exp(-abs(v)), 0.0, v < -60.0)"),
        ),
        fault("dense_input", VIEW, DENSE_INPUT),
        fault("no_offset", &format!("{VIEW},odd=1"), NO_OFFSET),
        fault("lost_tail", VIEW, LOST_WORKGROUP),
    ]
}

fn binary(op: &str) -> Vec<Fault> {
    let plain = "type=f32,ne=[7,5,3,3],nr=[2,1,1,2],nf=1";
    let chain = "type=f32,ne=[7,5,3,3],nr=[2,1,1,2],nf=3";
    let overlap = &format!("{plain},src_overlap=1");
    let narrowed = "type=bf16,ne=[7,5,3,3],nr=[2,1,1,2],nf=1,type_b=f32";
    let mut faults = vec![
        fault(
            "clamped_broadcast",
            plain,
            ("at % tensors.b.shape", "min(at, tensors.b.shape - 1u)"),
        ),
        fault(
            "dropped_operand",
            chain,
            ("operand < args", "operand + 1u < args"),
        ),
        fault("repeated_operand", chain, ("operand * args.b_step + ", "")),
        fault("lost_tail", plain, LOST_WORKGROUP),
        fault(
            "chain_in_halves",
            chain,
            ("result = result", "result = quantizeToF16(result)"),
        ),
        fault("not_permuted", &format!("{plain},perm1=1"), DENSE_INPUT),
        fault("no_offset", overlap, NO_OFFSET),
        fault(
            "dense_first_operand",
            overlap,
            ("load_a(at);", "read_a(place(tensors.out, at));"),
        ),
        fault(
            "second_operand_narrowed",
            narrowed,
            (
                "f32(b[index])",
                "bitcast<f32>(round_to_bf16(b[index]) << 16u)",
            ),
        ),
        fault(
            "second_operand_as_f16",
            &format!("{plain},type_b=bf16"),
            (
                "bitcast<f32>((b[index / 2u] >> (index % 2u * 16u)) << 16u)",
                "unpack2x16float(b[index / 2u])[index % 2u]",
            ),
        ),
    ];
    let three_ulps_off = fault(
        "three_ulps_off",
        plain,
        ("out_item(value)", "bitcast<f32>(bitcast<u32>(value) + 3u)"),
    );
    match op {
        "ADD" => faults.extend([
            three_ulps_off,
            fault("other_operator", plain, ("result + next", "result * next")),
            // The four ops share a kernel, so this slow fault is planted once.
            fault(
                "one_axis",
                "type=f32,ne=[256,1,1,1],nr=[1,65537,1,1],nf=1",
                ONE_AXIS,
            ),
        ]),
        "SUB" => faults.extend([
            three_ulps_off,
            fault("reversed", plain, ("result - next", "next - result")),
        ]),
        "MUL" => faults.extend([
            three_ulps_off,
            fault("other_operator", plain, ("result * next", "result + next")),
        ]),
        _ => faults.push(fault(
            "eps_added",
            plain,
            ("result / next", "result / (next + 1e-6)"),
        )),
    }
    faults
}
