//! Faults of the ops that only move values.

use super::fault::{DENSE_INPUT, Fault, NO_OFFSET, fault};

pub fn faults(op: &str) -> Vec<Fault> {
    match op {
        "CPY" => cpy(),
        "CONT" => vec![
            fault("not_transposed", "type=f32,ne=[7,5,3,2]", DENSE_INPUT),
            fault(
                "no_offset",
                "type=f32,ne=[7,5,3,2],use_view_slice=1",
                NO_OFFSET,
            ),
        ],
        "CONCAT" => {
            let keys = |r#type| format!("type={type},ne_a=[32,5,3,2],ne_b_d=4,dim=1,v=0");
            vec![
                fault(
                    "b_not_shifted",
                    &keys("f32"),
                    ("at - tensors.a.shape", "at % tensors.b.shape"),
                ),
                fault("upper_word_lost", &keys("i64"), ("= value.y", "= 0u")),
                fault(
                    "neighbour_cleared",
                    &keys("i8"),
                    ("atomicOr(", "atomicStore("),
                ),
                fault(
                    "last_byte_lost",
                    &keys("q4_0"),
                    ("load_a(at));", "load_a(at) * u32(at.x < 17u));"),
                ),
            ]
        }
        "GET_ROWS" => {
            let keys = "type=f32,n=33,m=5,r=7,be1=3,be2=2,v=1";
            vec![
                fault(
                    "first_batch_only",
                    keys,
                    ("chosen, at.zw", "chosen, at.z, 0u"),
                ),
                fault("no_offset", keys, NO_OFFSET),
                fault(
                    "subnormal_scale_flushed",
                    "type=q8_0,n=256,m=5,r=4,be1=1,v=0,special=1",
                    (
                        "return unpack2x16float(",
                        "return f32((x_byte(byte + 1u) & 0x7cu) != 0u) * unpack2x16float(",
                    ),
                ),
                fault(
                    "short_index",
                    "type=f32,n=1,m=70000,r=9,be1=1,v=0",
                    ("0u)).x;", "0u)).x & 0xffffu;"),
                ),
            ]
        }
        "SET_ROWS" => {
            let keys = "type_dst=f32,ne=[33,11,3,2],nr23=[2,3],r=7,v=0";
            vec![
                fault(
                    "indices_repeat_in_runs",
                    keys,
                    ("at.zw % tensors.rows.shape.yz", "at.zw / vec2(2u, 3u)"),
                ),
                fault(
                    "indices_read_as_i32",
                    keys,
                    ("rows[index * 2u]", "rows[index]"),
                ),
            ]
        }
        _ => Vec::new(),
    }
}

fn cpy() -> Vec<Fault> {
    let from = |r#type| format!("type_src={type},type_dst=f32,ne_src=[512,3,2,2]");
    let plain = "type_src=f32,type_dst=f32,ne_src=[7,5,3,2]";
    vec![
        fault(
            "dense_destination",
            &format!("{plain},dst_alloc=[9,6,3,3]"),
            DENSE_INPUT,
        ),
        fault(
            "same_coordinates",
            &format!("{plain},ne_dst=[3,2,7,5]"),
            (
                "coordinates(index, tensors.x.shape)",
                "at % tensors.x.shape",
            ),
        ),
        fault(
            "rounded_to_an_integer",
            "type_src=f32,type_dst=i32,ne_src=[7,5,3,2]",
            ("i32(value)", "i32(round(value))"),
        ),
        // Each quantized type has one fault in its decoder.
        fault("q4_0_not_centred", &from("q4_0"), ("- 8.0", "- 7.0")),
        fault(
            "q4_1_offset_subtracted",
            &from("q4_1"),
            ("+ x_half", "- x_half"),
        ),
        fault("q5_0_fifth_bit_lost", &from("q5_0"), (" + 16u * fifth", "")),
        fault(
            "q5_1_fifth_bit_of_first_half",
            &from("q5_1"),
            ("4u), i);", "4u), i % 16u);"),
        ),
        fault("q8_0_unsigned", &from("q8_0"), (" ^ vec4<u32>(0x80u)", "")),
        fault(
            "q2_K_factors_swapped",
            &from("q2_K"),
            ("f32(group % 16u)", "f32(group / 16u)"),
        ),
        fault(
            "q3_K_third_bit_inverted",
            &from("q3_K"),
            ("4u * third", "4u * (1u - third)"),
        ),
        fault(
            "q4_K_short_scales",
            &from("q4_K"),
            (" + bytes.xy / 64u * 16u", ""),
        ),
        fault("q5_K_fifth_bit_lost", &from("q5_K"), (" + 16u * fifth", "")),
        fault("q6_K_groups_of_32", &from("q6_K"), ("i / 16u", "i / 32u")),
        fault(
            "iq4_nl_one_level_off",
            &from("iq4_nl"),
            ("0x26190d01u", "0x26190d00u"),
        ),
        fault(
            "iq4_xs_high_scale_bits_lost",
            &from("iq4_xs"),
            ("low + 16u * high", "low"),
        ),
        fault(
            "mxfp4_scale_not_halved",
            &from("mxfp4"),
            ("0.5 * bitcast", "bitcast"),
        ),
    ]
}
