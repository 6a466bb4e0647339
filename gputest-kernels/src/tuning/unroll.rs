//! Unrolling loops as text.
//!
//! WGSL cannot ask for unrolling, and as written the kernels run 3 to 15 times slower on an H200.
//! So a loop that must be unrolled is marked, and a mark that cannot be obeyed is an error.

/// The comment that ends the first line of a loop that is to be unrolled.
const MARK: &str = "// unroll";

/// `wgsl` with its marked loops unrolled, and with `constants` declared.
pub fn specialize(wgsl: &str, constants: &[(&str, usize)]) -> String {
    let mut source = String::new();
    let lines: Vec<&str> = wgsl.lines().collect();
    unroll(&lines, constants, &mut source);
    for (name, value) in constants {
        source += &format!("const {name}: u32 = {value}u;\n");
    }
    source
}

/// Appends `lines` to `source`, with a copy of each marked loop's body for each of its rounds.
///
/// A loop's body ends at the next line that is indented like its head.
///
/// # Panics
/// If a marked line is not the head of a loop that counts up to one of the `constants`.
fn unroll(mut lines: &[&str], constants: &[(&str, usize)], source: &mut String) {
    while let [line, rest @ ..] = lines {
        let Some(head) = line.trim_end().strip_suffix(MARK) else {
            source.push_str(line);
            source.push('\n');
            lines = rest;
            continue;
        };
        let Some((variable, count)) = counted_loop(head, constants) else {
            panic!(
                "cannot unroll `{}`: write it as `for (var i: u32 = 0u; i < CONSTANT; i++) {{`, \
                 with one of the kernel's constants",
                line.trim()
            );
        };
        let Some(end) = rest.iter().position(|later| indent(later) == indent(line)) else {
            panic!(
                "cannot unroll `{}`: indent its closing brace like this line",
                line.trim()
            );
        };
        // Each copy opens a block, which the loop's own closing brace ends.
        for value in 0..count {
            *source += &format!("{{ const {variable}: u32 = {value}u;\n");
            unroll(&rest[..=end], constants, source);
        }
        lines = &rest[end + 1..];
    }
}

/// The column of a line's first character, or `None` for a blank line.
fn indent(line: &str) -> Option<usize> {
    line.find(|character| character != ' ')
}

/// Reads the variable and the count from `for (var i: u32 = 0u; i < CONSTANT; i++) {`.
fn counted_loop<'a>(line: &'a str, constants: &[(&str, usize)]) -> Option<(&'a str, usize)> {
    let rest = line.trim().strip_prefix("for (var ")?;
    let (variable, rest) = rest.split_once(": u32 = 0u; ")?;
    let rest = rest.strip_prefix(&format!("{variable} < "))?;
    let bound = rest.strip_suffix(&format!("; {variable}++) {{"))?;
    let &(_, count) = constants.iter().find(|(name, _)| *name == bound)?;
    Some((variable, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unrolled(lines: &[&str]) -> String {
        let mut source = String::new();
        unroll(lines, &[("N", 2)], &mut source);
        source
    }

    #[test]
    fn only_marked_loops_are_unrolled() {
        let lines = [
            "for (var i: u32 = 0u; i < N; i++) { // unroll",
            " for (var j: u32 = 0u; j < N; j++) {",
            "",
            " }",
            "}",
        ];
        let copy = |i| format!("{{ const i: u32 = {i}u;\n{}\n", lines[1..].join("\n"));
        assert_eq!(unrolled(&lines), copy(0) + &copy(1));
    }

    #[test]
    #[should_panic(expected = "write it as")]
    fn a_marked_loop_that_is_spelt_otherwise_is_refused() {
        unrolled(&["for (var i = 0u; i < N; i++) { // unroll", "}"]);
    }

    #[test]
    #[should_panic(expected = "closing brace")]
    fn a_marked_loop_without_an_end_is_refused() {
        unrolled(&["for (var i: u32 = 0u; i < N; i++) { // unroll", " }"]);
    }
}
