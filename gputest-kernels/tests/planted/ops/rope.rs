//! Faults of `ROPE`.

use super::fault::{DENSE_INPUT, Fault, NO_OFFSET, NO_OUTPUT_OFFSET, fault};

pub fn faults(op: &str) -> Vec<Fault> {
    if op != "ROPE" {
        return Vec::new();
    }
    let keys = |rest: &str| format!("type=f32,ne_a=[80,3,5,2],n_ctx=512,{rest}");
    let plain = &keys("n_dims=64,mode=0,fs=1,ef=0,af=1,ff=0,v=0");
    let view = &keys("n_dims=64,mode=0,fs=1,ef=0,af=1,ff=0,v=1");
    let neox = &keys("n_dims=64,mode=2,fs=1,ef=0,af=1.25,ff=1,v=2,n_offs=6");
    let yarn = |rest| {
        keys(&format!(
            "n_dims=64,mode=0,fs=0.25,ef=1,af=1,ff=0,v=0,n_ctx_orig=4096,{rest}"
        ))
    };
    // Its ramp runs from pair 6.98 to pair 15.01, and so from 6 to 16 once it is truncated.
    let stretched = &yarn("freq_base=1e6,beta_fast=32");
    let yarn = &yarn("beta=[32,1]");
    let in_sections = |mode| {
        keys(&format!(
            "n_dims=80,mode={mode},fs=1,ef=0,af=1,ff=0,v=0,sections=[9,4,5,6]"
        ))
    };
    let ramp = "(f32(pair) - args.ramp_start) / args.ramp_length";
    let rough_tau = ("6.283185307179586", "6.28");
    vec![
        fault(
            "other_pairing",
            neox,
            ("args.mode == NORMAL", "args.mode != NORMAL"),
        ),
        fault("backwards", plain, ("sin(angle)", "sin(-angle)")),
        fault("position_of_head", plain, ("+ at.z;", "+ at.y;")),
        fault(
            "frequency_of_whole_head",
            plain,
            ("* args.log2_ratio", "* args.log2_ratio * 64.0 / 80.0"),
        ),
        fault("rough_tau", plain, rough_tau),
        fault("rough_tau_in_f16", &plain.replace("f32", "f16"), rough_tau),
        fault("no_factors", neox, (" / factor;", ";")),
        fault("no_magnitude", neox, ("= args.magnitude", "= 1.0")),
        fault("dense_input", view, DENSE_INPUT),
        fault("no_view_offset", neox, NO_OFFSET),
        fault(
            "no_output_offset",
            &format!("{plain},inplace=1,odd=1"),
            NO_OUTPUT_OFFSET,
        ),
        fault("tail_not_copied", plain, ("store(next, load_x(next));", "")),
        fault("window_at_zero", neox, ("args.start", "0u")),
        fault("ramp_reversed", yarn, ("1.0 - saturate", "saturate")),
        fault(
            "no_temperature",
            yarn,
            ("1.0 - 0.1 * log(args.freq_scale)", "1.0"),
        ),
        fault(
            "read_after_write",
            &format!("{neox},inplace=1"),
            ("x0 * s", "load_x(vec4(first, head)) * s"),
        ),
        fault(
            "one_position",
            &in_sections(8),
            ("turning.axis * tensors.x.shape.z + ", ""),
        ),
        fault("section_ends_late", &in_sections(8), (">= ends", "> ends")),
        fault(
            "vision_keeps_falling",
            &in_sections(24),
            ("args.mode == VISION", "false"),
        ),
        fault(
            "no_fourth_position",
            &in_sections(40),
            ("select(3u, axis,", "select(axis, axis,"),
        ),
        fault(
            "usual_base",
            stretched,
            ("* args.log2_ratio", "* -log2(10000.0) / 32.0"),
        ),
        fault(
            "ramp_from_the_first_pair",
            stretched,
            (ramp, "f32(pair) / 16.0"),
        ),
        fault(
            "ramp_truncated",
            &format!("{stretched},truncate=0"),
            (ramp, "(f32(pair) - 6.0) / 10.0"),
        ),
        fault(
            "ramp_not_truncated",
            stretched,
            (ramp, "(f32(pair) - 6.98) / 8.03"),
        ),
    ]
}
