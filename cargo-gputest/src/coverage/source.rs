//! Reading a file of WGSL that may be only a template, and so cannot be parsed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use xxhash_rust::xxh3::xxh3_64;

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"//[^\n]*|(?s:/\*.*?\*/)").expect("the pattern is valid"));

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\w+|\S").expect("the pattern is valid"));

/// A line that has code, and not only brackets, comments or a preprocessor's directive.
pub struct CodeLine {
    /// It counts from 1.
    pub number: usize,
    pub tokens: Vec<String>,
    /// The hashes of the tokens that are words, and of the others. Both are sorted.
    pub words: Vec<u64>,
    pub punctuation: Vec<u64>,
    /// Whether it stands between `#if` and `#endif`, or their like.
    pub is_conditional: bool,
    /// Whether a directive stands between it and the line of code before.
    pub follows_directive: bool,
    is_in_a_function: bool,
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphanumeric() || first == '_')
}

pub fn code_lines(text: &str) -> Vec<CodeLine> {
    let line_breaks = |comment: &Captures<'_>| "\n".repeat(comment[0].matches('\n').count());
    let text = COMMENT.replace_all(text.trim_start_matches('\u{feff}'), line_breaks);
    let mut lines = Vec::new();
    let mut conditions = 0_usize;
    let mut braces = 0_usize;
    let mut is_in_a_function = false;
    let mut follows_directive = false;
    for (line, number) in text.lines().zip(1..) {
        if let Some(directive) = line.trim_start().strip_prefix('#') {
            if directive.trim_start().starts_with("if") {
                conditions += 1;
            } else if directive.trim_start().starts_with("endif") {
                conditions = conditions.saturating_sub(1);
            }
            follows_directive = true;
            continue;
        }
        let tokens: Vec<_> = TOKEN
            .find_iter(line)
            .map(|it| it.as_str().to_owned())
            .collect();
        let starts_in_a_function = is_in_a_function && braces > 0;
        for token in &tokens {
            match token.as_str() {
                "fn" => {
                    // Each arm of an `#if` may have opened a block, so the count starts anew.
                    is_in_a_function = true;
                    braces = 0;
                }
                "struct" => is_in_a_function = false,
                "{" => braces += 1,
                "}" => braces = braces.saturating_sub(1),
                _ => {}
            }
        }
        if tokens.iter().any(|token| is_word(token)) {
            lines.push(CodeLine {
                number,
                words: sorted_hashes(tokens.iter().filter(|token| is_word(token))),
                punctuation: sorted_hashes(tokens.iter().filter(|token| !is_word(token))),
                tokens,
                is_conditional: conditions > 0,
                follows_directive: std::mem::take(&mut follows_directive),
                is_in_a_function: starts_in_a_function,
            });
        }
    }
    lines
}

fn sorted_hashes<'a>(tokens: impl Iterator<Item = &'a String>) -> Vec<u64> {
    let mut hashes: Vec<_> = tokens.map(|token| xxh3_64(token.as_bytes())).collect();
    hashes.sort_unstable();
    hashes
}

/// The lines within functions on which a statement ends.
pub fn statement_lines(text: &str) -> BTreeSet<usize> {
    let mut lines = code_lines(text);
    lines.retain(|line| line.is_in_a_function && line.tokens.iter().any(|token| token == ";"));
    lines.into_iter().map(|line| line.number).collect()
}
