//! Just enough of WGSL's tokens to find a call outside comments, and the string in it.

use std::ops::Range;

/// Each of these ends a comment.
const LINE_BREAKS: [char; 7] = ['\n', '\x0b', '\x0c', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// A word, a string with its quotes, or any other character.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// Its offset in the source.
    pub start: usize,
    pub text: &'a str,
}

impl<'a> Token<'a> {
    pub fn bytes(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_in_word)
    }

    pub fn is_string(&self) -> bool {
        self.text.len() >= 2 && self.text.starts_with('"')
    }

    /// What stands between the quotes of a string.
    pub fn contents(&self) -> &'a str {
        &self.text[1..self.text.len() - 1]
    }
}

pub(super) fn split(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        if rest.starts_with("//") {
            start += rest.find(LINE_BREAKS).unwrap_or(rest.len());
            continue;
        }
        if rest.starts_with("/*") {
            start += comment_length(rest);
            continue;
        }
        let mut length = first.len_utf8();
        if is_in_word(first) {
            length = rest.find(|it| !is_in_word(it)).unwrap_or(rest.len());
        } else if first == '"' {
            length = string_length(rest).unwrap_or(length);
        }
        if !first.is_whitespace() {
            let text = &rest[..length];
            tokens.push(Token { start, text });
        }
        start += length;
    }
    tokens
}

/// The bytes from the first of some tokens to the last.
pub(super) fn bytes(tokens: &[Token<'_>]) -> Range<usize> {
    tokens[0].start..tokens[tokens.len() - 1].bytes().end
}

/// The call with which `tokens` start, up to its closing parenthesis or the end of its statement.
pub(super) fn call<'a, 'b>(tokens: &'a [Token<'b>]) -> &'a [Token<'b>] {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            ";" => return &tokens[..index],
            ")" if depth == 1 => return &tokens[..=index],
            ")" => depth -= 1,
            "(" => depth += 1,
            _ => {}
        }
    }
    tokens
}

/// Splits what follows the opening parenthesis of a call into its arguments, none of which is empty.
pub(super) fn arguments<'a, 'b>(tokens: &'a [Token<'b>]) -> Vec<&'a [Token<'b>]> {
    let mut arguments = Vec::new();
    let mut start = 0;
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        // Only the type of an array has a comma between its angle brackets.
        let is_in_type = open.last() == Some(&"<");
        let follows_array = index > 0 && tokens[index - 1].text == "array";
        match token.text {
            "," | ")" if open.is_empty() => {
                arguments.push(&tokens[start..index]);
                start = index + 1;
            }
            "(" | "[" => open.push(token.text),
            "<" if is_in_type || follows_array => open.push(token.text),
            ">" if is_in_type => _ = open.pop(),
            ")" | "]" => _ = open.pop(),
            _ => {}
        }
    }
    arguments.retain(|argument| !argument.is_empty());
    arguments
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length of the comment with which `text` starts. Comments nest.
fn comment_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut depth = 0;
    let mut length = 0;
    while length < bytes.len() {
        match bytes[length..] {
            [b'/', b'*', ..] => depth += 1,
            [b'*', b'/', ..] => depth -= 1,
            _ => {
                length += 1;
                continue;
            }
        }
        length += 2;
        if depth == 0 {
            break;
        }
    }
    length
}

/// The length of the string with which `text` starts, unless its line ends first.
fn string_length(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    for (offset, character) in text.lines().next()?.char_indices().skip(1) {
        if character == '"' && !is_escaped {
            return Some(offset + 1);
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    None
}
