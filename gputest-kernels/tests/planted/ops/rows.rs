//! Faults of the ops that reduce, scan or sort a row.

use super::fault::{
    DENSE_INPUT, DROPPED_TERM, Fault, HALF_THE_LANES, NO_OUTPUT_OFFSET, ONE_AXIS, fault,
};
use crate::plant::Edit;

const VIEW: &str = "type=f32,ne=[2050,7,4,2],v=1,eps=1e-6";

/// The sum leaves out one term in the middle of a long row.
const DROPPED_INNER_TERM: Edit = (
    "load_x(vec4<u32>(term, row))",
    "f32(term != 7001u) * load_x(vec4<u32>(term, row))",
);

pub fn faults(op: &str) -> Vec<Fault> {
    let long = "type=f32,ne=[300001,1,1,1]";
    let short = "type=f32,ne=[100,7,2,1]";
    let extreme = "type=f32,ne=[100,36,1,1],extreme=1";
    let key = "bitcast<u32>(load_x(vec4<u32>(index, row)))";
    let long_norm = &format!("{long},v=0,eps=1e-6");
    match op {
        "RMS_NORM" => rms_norm(),
        "NORM" => vec![
            fault("mean_kept", VIEW, ("(load_x(at) - mean)", "load_x(at)")),
            fault(
                "sample_variance",
                VIEW,
                ("squares / f32(width)", "squares / f32(width - 1u)"),
            ),
            fault("dropped_inner_term", long_norm, DROPPED_INNER_TERM),
            fault(
                "variance_in_one_pass",
                "type=f32,ne=[64,3,2,1],v=0,eps=1e-6,mean=3000",
                (
                    "squares += value * value;",
                    "squares += (value + mean) * (value + mean) - mean * mean;",
                ),
            ),
        ],
        "L2_NORM" => vec![
            fault(
                "eps_under_the_root",
                VIEW,
                ("max(sqrt(squares), eps)", "sqrt(squares + eps)"),
            ),
            fault(
                "zero_row_divided",
                &format!("{VIEW},special=1"),
                ("max(sqrt(squares), eps)", "sqrt(squares)"),
            ),
        ],
        "SUM_ROWS" | "MEAN" => vec![
            fault("dropped_term", short, DROPPED_TERM),
            fault("dropped_inner_term", long, DROPPED_INNER_TERM),
            fault(
                "sum_in_halves",
                short,
                ("sum += load_x", "sum = quantizeToF16(sum) + load_x"),
            ),
            fault(
                "dense_input",
                "type=f32,ne=[11,5,6,3],permute=1,slice=1",
                DENSE_INPUT,
            ),
        ],
        "CUMSUM" => vec![
            fault(
                "exclusive",
                short,
                (
                    "row), sum);",
                    "row), sum - load_x(vec4<u32>(column, row)));",
                ),
            ),
            fault(
                "carry_lost",
                short,
                ("earlier < lane", "earlier < lane % 16u"),
            ),
            fault("dropped_inner_term", long, DROPPED_INNER_TERM),
        ],
        "ARGMAX" => vec![
            fault(
                "negatives_by_their_bits",
                short,
                ("~bits, bits >=", "bits & 0x7fffffffu, bits >="),
            ),
            fault(
                "last_ignored",
                short,
                (
                    "let bits: u32 = bitcast<u32>(",
                    "let bits: u32 = bitcast<u32>(select(0.0, -1e9, index == 99u) + ",
                ),
            ),
            fault(
                "finite_floor",
                extreme,
                (
                    key,
                    "bitcast<u32>(max(load_x(vec4<u32>(index, row)), -1e9))",
                ),
            ),
        ],
        "ARGSORT" => vec![
            fault(
                "ties_collide",
                &format!("{short},ties=1,order=0"),
                (" || (other == key && own_run % 2u == 1u)", ""),
            ),
            fault(
                "order_ignored",
                &format!("{short},order=1"),
                ("args.descending == 1u", "false"),
            ),
            fault(
                "infinity_as_the_largest_float",
                &format!("{extreme},special=1,order=0"),
                (
                    "select(bits | 0x80000000u",
                    "select(min(bits, 0x7f7fffffu) | 0x80000000u",
                ),
            ),
        ],
        "TOP_K" => vec![
            fault(
                "smallest",
                &format!("{short},k=7"),
                ("args.descending == 1u", "false"),
            ),
            fault(
                "last_bit_lost",
                &format!("{extreme},k=7"),
                ("return select(rising,", "return 1u | select(rising,"),
            ),
            fault(
                "short_keys",
                "type=f32,ne=[5000,3,1,1],k=9",
                (
                    "return select(rising, ~rising,",
                    "return 0xffff0000u & select(rising, ~rising,",
                ),
            ),
        ],
        "SOFT_MAX" => soft_max(),
        _ => Vec::new(),
    }
}

fn rms_norm() -> Vec<Fault> {
    let long = "type=f32,ne=[300001,1,1,1],v=0,eps=1e-6";
    let root = "inverseSqrt(squares / f32(width) + eps)";
    vec![
        fault("no_eps", VIEW, (" + eps)", ")")),
        fault(
            "eps_outside_root",
            VIEW,
            (root, "1.0 / (sqrt(squares / f32(width)) + eps)"),
        ),
        fault("sample_variance", VIEW, ("f32(width)", "f32(width - 1u)")),
        fault(
            "squares_in_halves",
            VIEW,
            (
                "value * value",
                "quantizeToF16(min(value * value, 65504.0))",
            ),
        ),
        fault("dropped_term", VIEW, DROPPED_TERM),
        fault("dropped_term_of_many", long, DROPPED_TERM),
        fault("dropped_inner_term", long, DROPPED_INNER_TERM),
        fault(
            "dropped_term_in_bf16",
            "type=bf16,ne=[9001,5,1,1],v=0,eps=1e-6",
            DROPPED_INNER_TERM,
        ),
        fault("half_the_lanes", VIEW, HALF_THE_LANES),
        fault("dense_input", VIEW, DENSE_INPUT),
        fault(
            "no_output_offset",
            "type=f32,ne=[100,3,2,2],v=0,eps=1e-6,inplace=1,odd=1",
            NO_OUTPUT_OFFSET,
        ),
        fault(
            "writes_in_gap",
            &format!("{VIEW},inplace=1"),
            ("column < width", "column < width + u32(group.x == 0u)"),
        ),
        fault(
            "one_axis",
            "type=f32,ne=[2,65537,1,1],v=0,eps=1e-6",
            ONE_AXIS,
        ),
    ]
}

fn soft_max() -> Vec<Fault> {
    let plain =
        |shape| format!("type=f32,ne={shape},mask=0,m_prec=f32,nr23=[1,1],scale=1,max_bias=0");
    let full = "type=f32,ne=[33,5,3,2],mask=1,sinks=1,m_prec=f32,nr23=[2,2],scale=0.5,max_bias=8";
    let mask_row = "row % tensors.mask.shape.yzw";
    let slope = "slope_of(row.y, tensors.x.shape.z)";
    vec![
        fault(
            "no_peak",
            &plain("[33,5,3,2]"),
            ("reduce(MAX, lane, peak)", "0.0"),
        ),
        fault(
            "one_term_of_many_dropped",
            &plain("[70001,3,1,1]"),
            (
                "sum += exp(logit(",
                "sum += f32(term != 41234u) * exp(logit(",
            ),
        ),
        fault(
            "peak_before_mask",
            "type=f32,ne=[33,5,3,2],mask=1,m_prec=f32,nr23=[1,1],scale=1,max_bias=0",
            (
                "max(peak, logit(row, mask_row, slope,",
                "max(peak, logit(row, mask_row, 0.0,",
            ),
        ),
        fault(
            "peak_of_the_first_columns",
            &plain("[2049,6,1,1],extreme=1"),
            (
                "peak = max(peak, logit(row, mask_row, slope, column))",
                "peak = max(peak, logit(row, mask_row, slope, column % 1024u))",
            ),
        ),
        fault(
            "peak_from_a_finite_floor",
            &plain("[33,6,1,1],extreme=1"),
            ("select(LOWEST, sink", "select(-1e4, sink"),
        ),
        fault(
            "no_output_offset",
            &plain("[33,5,2,1],inplace=1,odd=1"),
            NO_OUTPUT_OFFSET,
        ),
        fault("no_scale", full, (" * args.scale", "")),
        fault(
            "scaled_mask",
            full,
            ("+= slope *", "+= args.scale * slope *"),
        ),
        fault(
            "mask_repeats_each_head",
            full,
            (mask_row, "row / (tensors.x.shape / tensors.mask.shape).yzw"),
        ),
        fault(
            "mask_of_first_batch",
            full,
            (mask_row, "vec3(row.xy, 0u) % tensors.mask.shape.yzw"),
        ),
        fault("no_slope", full, (slope, "1.0")),
        fault("slopes_of_one_sequence", full, ("head < whole", "true")),
        fault(
            "slope_of_mask_head",
            full,
            (slope, "slope_of(mask_row.y, tensors.x.shape.z)"),
        ),
        fault("no_sink", full, ("sum += exp(sink - peak);", "")),
        fault(
            "scaled_sink",
            full,
            ("= load_sinks(", "= args.scale * load_sinks("),
        ),
        fault(
            "sink_of_first_head",
            full,
            ("vec4<u32>(row.y, 0u", "vec4<u32>(0u, 0u"),
        ),
        fault("dropped_term", full, DROPPED_TERM),
        fault(
            "dropped_term_of_many",
            &plain("[643251,1,1,1]"),
            DROPPED_TERM,
        ),
        fault("half_the_lanes", full, HALF_THE_LANES),
    ]
}
