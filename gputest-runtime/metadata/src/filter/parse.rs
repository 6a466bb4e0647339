//! From text to terms.

use std::str::FromStr;

use super::{Pattern, Term};
use crate::label::LabelError;
use crate::name::{self, MAX_NAME_LEN};
use crate::value::{self, MAX_NESTING};

/// The longest term: a name, with room for a label, spaces and spelled-out defaults.
const MAX_TERM_LEN: usize = 4 * MAX_NAME_LEN;

/// How much of a bad term an error repeats.
const QUOTED_CHARS: usize = 200;

/// A term that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read the term `{term}`: {problem}")]
pub struct TermError {
    /// The start of the term.
    pub term: String,
    /// What is wrong with it.
    pub problem: TermProblem,
}

/// What is wrong with a term.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TermProblem {
    /// A bracket with no end.
    #[error("its `{0}` is never closed")]
    Unclosed(char),
    /// A closing bracket of the wrong kind, or one too many.
    #[error("its `{0}` closes no bracket of that kind")]
    Unopened(char),
    /// Past the limit on nesting.
    #[error("brackets are nested more than {MAX_NESTING} deep")]
    Nesting,
    /// Past the limit on length.
    #[error("it is longer than {MAX_TERM_LEN} bytes")]
    TooLong,
    /// Nothing before the parenthesis.
    #[error("it has no family; write `*(key=value)` for any family")]
    NoFamily,
    /// Text after the parentheses, or a second pair.
    #[error("a term has one pair of parentheses, at its end; separate terms with commas")]
    Parentheses,
    /// Something in the parentheses other than `key=value` or a last `*`.
    #[error("`{0}` is not `key=value` or a last `*`")]
    NotAPair(String),
    /// One key given twice.
    #[error("the key `{0}` appears twice; write `{0}={{a,b}}` for either value")]
    RepeatedKey(String),
    /// Something other than a label before `::`.
    #[error(transparent)]
    Device(#[from] LabelError),
    /// A glob that globset refuses.
    #[error(transparent)]
    Glob(#[from] globset::Error),
}

impl TermError {
    fn new(text: &str, problem: TermProblem) -> Self {
        let line = text.trim().lines().next().unwrap_or_default();
        let mut term: String = line.chars().take(QUOTED_CHARS).collect();
        if term.len() < line.len() {
            term.push_str("...");
        }
        Self { term, problem }
    }
}

/// Splits a list at the commas and newlines outside brackets, and drops the blank parts.
pub fn split_list(list: &str) -> Result<Vec<&str>, TermError> {
    let mut parts = Vec::new();
    // These are the brackets that have not been closed yet, the innermost last.
    let mut open = Vec::new();
    let mut start = 0;
    for (offset, c) in list.char_indices() {
        let fail = |problem| Err(TermError::new(&list[start..], problem));
        match c {
            // One level more than lists may have, for the parentheses around them.
            '(' | '[' | '{' if open.len() > MAX_NESTING => return fail(TermProblem::Nesting),
            // A second parenthesis is far more often the next line's than a nested one.
            '(' if open.contains(&'(') => return fail(TermProblem::Unclosed(open[open.len() - 1])),
            '(' | '[' | '{' => open.push(c),
            ')' | ']' | '}' => match (open.pop(), c) {
                (Some('('), ')') | (Some('['), ']') | (Some('{'), '}') => {}
                (Some(unclosed), ')') => return fail(TermProblem::Unclosed(unclosed)),
                _ => return fail(TermProblem::Unopened(c)),
            },
            ',' | '\n' | '\r' if open.is_empty() => {
                parts.push(list[start..offset].trim());
                start = offset + 1;
            }
            _ => {}
        }
    }
    if let Some(unclosed) = open.pop() {
        return Err(TermError::new(
            &list[start..],
            TermProblem::Unclosed(unclosed),
        ));
    }
    parts.push(list[start..].trim());
    parts.retain(|part| !part.is_empty());
    Ok(parts)
}

impl FromStr for Term {
    type Err = TermError;

    fn from_str(text: &str) -> Result<Self, TermError> {
        // This finds brackets that do not pair up, which `parse` takes for granted.
        split_list(text)?;
        parse(text.trim()).map_err(|problem| TermError::new(text, problem))
    }
}

impl TryFrom<String> for Term {
    type Error = TermError;

    fn try_from(text: String) -> Result<Self, TermError> {
        text.parse()
    }
}

fn parse(text: &str) -> Result<Term, TermProblem> {
    if text.len() > MAX_TERM_LEN {
        return Err(TermProblem::TooLong);
    }
    let (head, inside) = split_at_parentheses(text)?;
    let (device, family) = match name::split_device(head) {
        Some((label, family)) => (Some(label.trim().parse()?), family),
        None => (None, head),
    };
    let family = without_spaces(family);
    if family.is_empty() {
        return Err(TermProblem::NoFamily);
    }

    let mut params = None;
    let mut ends_in_star = false;
    if let Some(inside) = inside {
        let inside = without_spaces(inside);
        let mut parts: Vec<_> = value::split_commas(&inside).collect();
        // A comma may follow the last part.
        parts.pop_if(|last| last.is_empty());
        ends_in_star = parts.pop_if(|last| *last == "*").is_some();
        params = Some(parse_params(&parts)?);
    }
    Ok(Term {
        text: text.to_owned(),
        device,
        family: Pattern::new(&family)?,
        params,
        ends_in_star,
    })
}

/// The text before the parentheses, and that between them if there are any.
fn split_at_parentheses(text: &str) -> Result<(&str, Option<&str>), TermProblem> {
    let Some((head, rest)) = text.split_once('(') else {
        return Ok((text, None));
    };
    match rest.strip_suffix(')') {
        Some(inside) if !inside.contains(['(', ')']) => Ok((head, Some(inside))),
        _ => Err(TermProblem::Parentheses),
    }
}

fn parse_params(parts: &[&str]) -> Result<Vec<(String, Pattern)>, TermProblem> {
    let mut params: Vec<(String, Pattern)> = Vec::new();
    for &part in parts {
        // ggml writes some flags as a bare word after the other keys.
        let is_flag = !params.is_empty() && name::check_identifier(part).is_ok();
        let implied = if is_flag { "1" } else { "" };
        let (key, value) = part.split_once('=').unwrap_or((part, implied));
        if key.is_empty() || value.is_empty() {
            return Err(TermProblem::NotAPair(part.to_owned()));
        }
        if params.iter().any(|(earlier, _)| earlier == key) {
            return Err(TermProblem::RepeatedKey(key.to_owned()));
        }
        params.push((key.to_owned(), Pattern::new(value)?));
    }
    Ok(params)
}

/// Drops the spaces around punctuation, and keeps those inside a word, so `1 2` is not `12`.
fn without_spaces(text: &str) -> String {
    const PUNCTUATION: [char; 6] = ['[', ']', '{', '}', ',', '='];
    let mut tight = String::new();
    for piece in text.split_inclusive(PUNCTUATION) {
        let word = piece.strip_suffix(PUNCTUATION).unwrap_or(piece);
        let punctuation = &piece[word.len()..];
        tight.push_str(word.trim());
        tight.push_str(punctuation);
    }
    tight
}
