//! Telling from Rust source that a shader's text goes straight to a device.
//!
//! A worker can exchange such a text for the edited one. Any other code may have taken something from
//! the old text, such as a workgroup's size, so only the few plain forms here count.

use std::path::{Path, PathBuf};

use regex::{Regex, escape};

/// Whether these sources, each with its path, include `shader` and do nothing but compile it.
pub(super) fn is_only_compiled(shader: &Path, sources: &[(PathBuf, String)]) -> bool {
    // With one of these, what looks like a plain form may be a helper's, or for a device that is not ours.
    let decoy = pattern(r"\bfn\s+(?:kernel|create_shader_module)\b|\bInstance::(?:new|default)\b");
    if sources.iter().any(|(_, code)| decoy.is_match(code)) {
        return false;
    }
    let name = shader.file_name().unwrap_or_default().to_string_lossy();
    let literal = pattern(&format!(r#""(?:[^"\n]*/)?{}""#, escape(&name)));
    let mut is_included = false;
    for (path, code) in sources.iter().filter(|(_, code)| code.contains(&*name)) {
        let directory = path.parent().unwrap_or(path);
        for quoted in literal.find_iter(code).map(|found| found.as_str()) {
            let named = directory.join(quoted.trim_matches('"')).canonicalize().ok();
            // Another shader may have the same name. A path that leads nowhere may be part of this one's.
            if named.is_some() && named != shader.canonicalize().ok() {
                continue;
            }
            is_included = true;
            if !has_only_plain_uses(quoted, code, directory, sources) {
                return false;
            }
        }
    }
    is_included
}

/// Whether `code` only compiles the file that the literal `quoted` names, or makes a constant of it
/// that is only compiled.
fn has_only_plain_uses(
    quoted: &str,
    code: &str,
    directory: &Path,
    sources: &[(PathBuf, String)],
) -> bool {
    let argument = format!(r"\(\s*{}\s*,?\s*\)", escape(quoted));
    let included = format!(r"include_str!{argument}");
    let constant = pattern(&format!(
        r"(pub(?:\([^)]*\))?\s+)?(?:const|static)\s+(\w+)\s*:\s*&(?:'static\s+)?str\s*=\s*{included}\s*;"
    ));
    for found in constant.captures_iter(code) {
        let is_public = found.get(1).is_some();
        let name = &found[2];
        // Without `pub`, only its module and those within that can name it.
        let is_in_reach = |path: &Path| is_public || path.starts_with(directory);
        let mut users = sources
            .iter()
            .filter(|(path, code)| is_in_reach(path) && code.contains(name));
        if users.any(|(_, code)| uses_constant_otherwise(name, code)) {
            return false;
        }
    }
    let as_module = pattern(&format!(
        r"create_shader_module\(\s*(?:\w+::)*include_wgsl!{argument}"
    ));
    let rest = constant.replace_all(code, "");
    let rest = as_module.replace_all(&rest, "");
    !compiled(&included).replace_all(&rest, "").contains(quoted)
}

fn uses_constant_otherwise(name: &str, code: &str) -> bool {
    let name = format!(r"\b{name}\b");
    if pattern(&format!(r"{name}\s+as\b")).is_match(code) {
        return true;
    }
    let declared = pattern(&format!(
        r"\buse\s+[\w:{{}},*\s]+;|(?:const|static)\s+{name}\s*:"
    ));
    let rest = declared.replace_all(code, "");
    pattern(&name).is_match(&compiled(&name).replace_all(&rest, ""))
}

/// Matches the ways in which a text that matches `text` goes to `gpu.kernel` or to wgpu.
fn compiled(text: &str) -> Regex {
    let text = format!(r"\s*(?:\w+::)*{text}");
    let end = r"\s*,?\s*\)";
    pattern(&format!(
        r"\.kernel\({text}{end}|Wgsl\({text}\.into\(\){end}|Wgsl\(\s*(?:\w+::)*Borrowed\({text}{end}"
    ))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("all that comes from outside is escaped")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(code: &str) -> bool {
        let sources = [("none/main.rs".into(), code.to_owned())];
        is_only_compiled(Path::new("none/a.wgsl"), &sources)
    }

    const CONSTANT: &str =
        r#"pub const SOURCE: &str = include_str!("a.wgsl"); use a::{B, SOURCE};"#;

    #[test]
    fn a_text_that_goes_straight_to_a_device_is_only_compiled() {
        for code in [
            r#"gpu.kernel(include_str!("a.wgsl")).bind(&x); read("data.wgsl");"#,
            r#"device.create_shader_module(wgpu::include_wgsl!("../shaders/a.wgsl"));"#,
            r#"source: ShaderSource::Wgsl(include_str!("a.wgsl").into()),"#,
            &format!(
                "{CONSTANT} gpu.kernel(\n    a::SOURCE,\n); Wgsl(Cow::Borrowed(SOURCE)); SOURCES"
            ),
        ] {
            assert!(verdict(code), "{code}");
        }
    }

    #[test]
    fn any_other_use_is_not() {
        for code in [
            "",
            r#"fn kernel(text: &str) {} helper.kernel(include_str!("a.wgsl"))"#,
            r#"Instance::default(); device.create_shader_module(include_wgsl!("a.wgsl"))"#,
            r#"gpu.kernel(&include_str!("a.wgsl").replace("N", "1"))"#,
            r#"gpu.kernel(concat!(include_str!("a.wgsl"), "fn b() {}"))"#,
            r#"gpu.kernel(include_str!("a.wgsl")); size_in(include_str!("a.wgsl"));"#,
            r#"gpu.kernel(include_str!("a.wgsl")); include_str!(concat!(DIR, "/a.wgsl"));"#,
            &format!("{CONSTANT} gpu.kernel(SOURCE); size_in(SOURCE);"),
            &format!("{CONSTANT} gpu.kernel(&format!(\"{{SOURCE}}\"));"),
            &format!("{CONSTANT} use a::SOURCE as TEXT;"),
        ] {
            assert!(!verdict(code), "{code}");
        }
    }
}
