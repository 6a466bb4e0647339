use super::*;

fn shader(directive: &str, body: &str) -> String {
    format!("{directive}\n@compute @workgroup_size(1) fn main() {{ let n = 1u; {body} }}")
}

fn enabled(body: &str) -> String {
    shader("enable wgpu_debug_printf;", body)
}

#[test]
fn every_other_byte_keeps_its_place() {
    for directive in [
        "enable f16; enable wgpu_debug_printf;",
        "enable f16, wgpu_debug_printf;",
        "enable wgpu_debug_printf /* ; */, f16,;",
    ] {
        let body = r#"debugPrintf("größe; \"%u\" %5.2f%%\n", array<vec2<u32>, 1>()[0].x, max(1.0h, 2.0h),); debugAssert(n < 2u); let last = n;"#;
        let source = shader(directive, body);
        let Lowered { text, calls } = lower(&source).unwrap().unwrap();
        naga::front::wgsl::parse_str(&text).unwrap();
        assert_eq!(text.find("let last"), source.find("let last"));
        assert_eq!(calls[0].format, r#"größe; \"%u\" %5.2f%%"#);
        assert_eq!(calls[0].arguments, [ArgumentType::U32, ArgumentType::F16]);
        assert_eq!(&source[calls[1].bytes.clone()], "debugAssert(n < 2u)");
    }
}

#[test]
fn comments_and_a_shaders_own_functions_are_left_alone() {
    let commented = shader(
        "",
        "/* /* */ debugPrintf(\"a\"); */ // debugAssert(false);\n",
    );
    assert!(lower(&commented).unwrap().is_none());
    let own = shader("fn debugAssert(holds: bool) {}", "debugAssert(false);");
    assert!(lower(&own).unwrap().is_none());
}

#[test]
fn a_call_that_makes_no_sense_is_refused_at_its_place() {
    for (source, words) in [
        (
            shader("", r#"debugPrintf("a");"#),
            "needs `enable wgpu_debug_printf;`",
        ),
        (enabled("debugPrintf(n);"), "takes a string first"),
        (enabled(r#"debugPrintf("a);"#), "takes a string first"),
        (enabled(r#"debugAssert("a");"#), "takes its condition first"),
        (enabled(r#"debugPrintf("%s", n);"#), "each `%` must lead to"),
        (enabled(r#"debugPrintf("%");"#), "each `%` must lead to"),
        (enabled(r#"debugPrintf("%100u", n);"#), "must be under 100"),
        (
            enabled(r#"debugPrintf("%u %u", n);"#),
            "is 1, where the format takes 2",
        ),
        (
            enabled(&format!("debugPrintf(\"{}\");", "%u".repeat(17))),
            "at most 16",
        ),
    ] {
        let refusal = lower(&source).err().expect(words);
        assert!(refusal.problem.contains(words), "{refusal}");
        assert!(source[refusal.offset..].starts_with("debug"));
    }
}

#[test]
fn a_call_is_found_after_any_line_break_and_ends_at_its_parenthesis() {
    let source = enabled("// a comment\rfor (var j = 0u; j < n; debugAssert(j < n)) { j++; }");
    let calls = lower(&source).unwrap().unwrap().calls;
    assert_eq!(&source[calls[0].bytes.clone()], "debugAssert(j < n)");
}

#[test]
fn a_directive_is_told_from_a_mere_name() {
    assert!(has_directive(b"\0enable  wgpu_debug_printf ;\0"));
    assert!(has_directive(
        b"enable f16,\r\n wgpu_debug_printf, subgroups;"
    ));
    assert!(!has_directive(b"wgpu_int16wgpu_debug_printfsubgroups;"));
}
