//! Which bytes of an output an access must find written.

use super::{calls, shader_with_output};

#[test]
fn an_exchange_reads_if_its_result_is_used() {
    for (body, checks) in [
        ("atomicExchange(&y[i], 1u);", 0),
        ("let unused = atomicExchange(&y[i], 1u);", 0),
        ("if atomicExchange(&y[i], 1u) == 0u { return; }", 1),
    ] {
        let source = shader_with_output("", "array<atomic<u32>>", body);
        assert_eq!(calls("check_written", &source), checks, "{body}");
        assert_eq!(calls("mark_written", &source), 1, "{body}");
    }
}

#[test]
fn an_atomic_store_tells_if_it_comes_first_where_atomics_read_too() {
    for (also, notes) in [
        ("", 0),
        ("atomicAdd(&y[0], 1u);", 1),
        ("_ = atomicLoad(&y[0]);", 1),
    ] {
        let body = format!("atomicStore(&y[i], 0u); {also}");
        let source = shader_with_output("", "array<atomic<u32>>", &body);
        assert_eq!(calls("note_atomic_start", &source), notes, "{also}");
    }
}

#[test]
fn a_swizzle_reads_only_its_components() {
    for (body, checks) in [
        ("var v = y[i].xzx;", 2),
        ("let all = y[i]; var v = all.xy + all.yw;", 3),
        // One use takes the whole vector, which one check covers.
        ("let all = y[i]; var v = all.xyxy + all;", 1),
    ] {
        let source = shader_with_output("", "array<vec4<u32>>", body);
        assert_eq!(calls("check_written", &source), checks, "{body}");
    }
}

#[test]
fn a_load_is_checked_between_all_its_paddings() {
    let declared = "struct Dense { a: u32, b: u32 } struct Gappy { a: u32, b: vec2<u32> }";
    for (element, small_checks, range_checks, loops) in [
        ("array<Dense, 1000>", 0, 1, 0),
        ("array<Gappy, 1000>", 2, 0, 1),
        ("array<array<mat2x3<f32>, 9>, 9>", 2, 0, 2),
    ] {
        let source = shader_with_output(declared, &format!("array<{element}>"), "var all = y[i];");
        assert_eq!(calls("check_written", &source), small_checks, "{element}");
        assert_eq!(
            calls("check_range_written", &source),
            range_checks,
            "{element}"
        );
        assert_eq!(calls("check_loop_end", &source), loops, "{element}");
    }
}
