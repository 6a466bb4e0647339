//! The marks that a preprocessor leaves, to say where the next line was written.
//!
//! WGSL has no directive for that, so they are C's, in a comment: `// #line 12 "a.wgsl"`, or
//! `// # 12 "a.wgsl"` as `cpp` writes it. Without a file, the one before is meant.

use std::sync::Arc;

use super::{FileLine, Line};

/// Places each line that comes after a marker.
pub(super) fn follow(text: &str, lines: &mut [Line]) {
    let mut next: Option<FileLine> = None;
    for line in lines {
        if let Some((number, file)) = parse(&text[line.bytes.clone()]) {
            let earlier = next.or_else(|| line.written_at.clone());
            let file = file.map(Arc::from).or(earlier.map(|at| at.file));
            next = file.map(|file| FileLine { file, number });
        } else if let Some(at) = &mut next {
            line.written_at = Some(at.clone());
            at.number = at.number.saturating_add(1);
        }
    }
}

/// The number and the file that `line` gives, if it is a marker.
fn parse(line: &str) -> Option<(usize, Option<&str>)> {
    let directive = line
        .trim()
        .strip_prefix("//")?
        .trim()
        .strip_prefix('#')?
        .trim();
    let arguments = directive.strip_prefix("line");
    let has_keyword = arguments.is_some();
    let arguments = arguments.unwrap_or(directive).trim();
    match arguments.split_once('"') {
        Some((number, rest)) => Some((number.trim().parse().ok()?, Some(rest.split_once('"')?.0))),
        // A comment such as `// #2` is no marker.
        None if has_keyword => Some((arguments.parse().ok()?, None)),
        None => None,
    }
}
