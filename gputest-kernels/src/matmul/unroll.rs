//! Unrolling loops as text.

/// WGSL cannot ask for unrolling, and as written the kernels run 3 to 15 times slower on an H200.
///
/// A loop's body ends at the next line that is indented like its head.
pub fn unroll(mut lines: &[&str], constants: &[(&str, usize)], source: &mut String) {
    let indent = |line: &str| line.find(|c| c != ' ');
    while let [head, rest @ ..] = lines {
        let end = || rest.iter().position(|line| indent(line) == indent(head));
        let counted = counted_loop(head, constants).and_then(|found| Some((found, end()?)));
        let Some(((variable, count), end)) = counted else {
            source.extend([head, "\n"]);
            lines = rest;
            continue;
        };
        for value in 0..count {
            *source += &format!("{{ const {variable}: u32 = {value}u;\n");
            unroll(&rest[..=end], constants, source);
        }
        lines = &rest[end + 1..];
    }
}

/// The variable and the count of `for (var i: u32 = 0u; i < CONSTANT; i++) {`.
fn counted_loop<'a>(line: &'a str, constants: &[(&str, usize)]) -> Option<(&'a str, usize)> {
    let (variable, rest) = line
        .trim()
        .strip_prefix("for (var ")?
        .split_once(": u32 = 0u; ")?;
    let rest = rest.strip_prefix(&format!("{variable} < "))?;
    let bound = rest.strip_suffix(&format!("; {variable}++) {{"))?;
    constants
        .iter()
        .find(|(name, _)| *name == bound)
        .map(|&(_, count)| (variable, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loops_up_to_a_constant_are_unrolled() {
        let lines = [
            "for (var i: u32 = 0u; i < N; i++) {",
            " for (var j: u32 = 0u; j < n; j++) {",
            "",
            " }",
            "}",
        ];
        let mut source = String::new();
        unroll(&lines, &[("N", 2)], &mut source);
        let copy = |i| format!("{{ const i: u32 = {i}u;\n{}\n", lines[1..].join("\n"));
        assert_eq!(source, copy(0) + &copy(1));
    }
}
