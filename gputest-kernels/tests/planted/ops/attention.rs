//! Faults of `FLASH_ATTN_EXT`.

use super::fault::{DENSE_INPUT, Fault, fault};

pub fn faults(op: &str) -> Vec<Fault> {
    if op != "FLASH_ATTN_EXT" {
        return Vec::new();
    }
    let keys = |rest: &str| format!("hsk=64,hsv=64,type_K=f32,type_V=f32,mask=1,{rest}");
    let plain = &keys("nh=2,nr23=[3,2],kv=300,nb=4");
    let with = |rest| format!("{plain},{rest}");
    let long = &keys("nh=1,nr23=[1,1],kv=16384,nb=1");
    vec![
        fault(
            "sums_not_rescaled",
            plain,
            ("sums[quad] * fade", "sums[quad]"),
        ),
        fault(
            "heads_take_turns",
            plain,
            (
                "head / (heads / tensors.k.shape.z)",
                "head % tensors.k.shape.z",
            ),
        ),
        fault(
            "last_key_dropped",
            plain,
            ("key.x >= tensors", "key.x + 1u >= tensors"),
        ),
        fault(
            "one_key_of_many_dropped",
            long,
            ("if bias < LOWEST", "if bias < LOWEST || key.x == 7001u"),
        ),
        fault(
            "peak_from_zero",
            plain,
            ("select(LOWEST, load_sinks", "select(0.0, load_sinks"),
        ),
        fault(
            "peak_not_subtracted",
            plain,
            ("max(peak, reduce(MAX, lane, logit))", "0.0"),
        ),
        fault(
            "peak_never_raised",
            &with("extreme=1"),
            (
                "max(peak, reduce(MAX, lane, logit))",
                "select(peak, reduce(MAX, lane, logit), peak == LOWEST)",
            ),
        ),
        fault(
            "peak_from_a_finite_floor",
            &with("extreme=1"),
            ("select(LOWEST, load_sinks", "select(-1e4, load_sinks"),
        ),
        fault(
            "cap_overflows",
            &with("q_range=64,logit_softcap=0.5"),
            (
                "return tanh(clamp(v, -10.0, 10.0));",
                "return (exp(2.0 * v) - 1.0) / (exp(2.0 * v) + 1.0);",
            ),
        ),
        fault("bias_ignored", plain, (" + slope * bias", "")),
        fault(
            "mask_of_first_batch",
            plain,
            ("query_row % tensors", "vec3(query_row.xy, 0u) % tensors"),
        ),
        fault(
            "mask_of_first_head",
            &with("mask_heads=2"),
            (
                "query_row % tensors",
                "query_row * vec3(1u, 0u, 1u) % tensors",
            ),
        ),
        fault("no_slope", &with("max_bias=8"), ("slope * bias", "bias")),
        fault(
            "sink_not_counted",
            &with("sinks=1"),
            ("f32(HAS_sinks)", "0.0"),
        ),
        fault(
            "cap_without_its_factor",
            &with("logit_softcap=10"),
            ("args.softcap * saturating", "saturating"),
        ),
        fault(
            "hidden_query_divided",
            &with("special=1"),
            ("total == 0.0", "false"),
        ),
        fault("dense_cache", plain, DENSE_INPUT),
        fault(
            "weights_in_halves",
            plain,
            (
                "weights[lane] = weight",
                "weights[lane] = quantizeToF16(weight)",
            ),
        ),
    ]
}

/// The faults of the kernel that has cooperative matrices.
pub fn faults_in_tiles() -> Vec<Fault> {
    let keys = |rest: &str| format!("hsk=40,hsv=40,type_K=f16,type_V=f16,mask=1,{rest}");
    let plain = &keys("nh=2,nr23=[3,2],kv=301,nb=13");
    // Logits then lie far apart, so that a row's level is raised many times.
    let steep = &format!("{plain},q_range=20");
    let long = &keys("nh=1,nr23=[1,1],kv=16384,nb=1");
    vec![
        fault(
            "sums_not_rescaled",
            steep,
            ("quad] *= fade", "quad] *= 1.0"),
        ),
        fault(
            "level_from_a_finite_floor",
            &format!("{plain},extreme=1"),
            ("level: f32 = LOWEST", "level: f32 = -1e4"),
        ),
        fault("total_not_rescaled", steep, ("total *= fade;", "")),
        fault("splits_not_weighed", plain, ("exp(own[i].x - peak)", "1.0")),
        fault("tail_repeated", plain, ("is_past | ", "")),
        fault(
            "queries_not_padded",
            plain,
            ("column == slot % QUADS * 4u", "true"),
        ),
        fault(
            "one_key_of_many_dropped",
            long,
            (
                "is_past | ",
                "(first_key + vec4(0u, 1u, 2u, 3u) == vec4(7001u)) | ",
            ),
        ),
        fault(
            "sink_not_counted",
            &format!("{plain},sinks=1"),
            ("f32(HAS_sinks)", "0.0"),
        ),
    ]
}
