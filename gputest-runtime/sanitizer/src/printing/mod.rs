//! Turns `debugPrintf` and `debugAssert` into WGSL that every major of naga accepts on every device.
//!
//! Each call becomes the call of an empty function of its own, which
//! [`probes::print`](crate::probes::print) can fill. Every other byte keeps its offset, so a span in
//! the new text is also one in the old.

mod format;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::HashMap;
use std::ops::Range;

use naga::{Function, Scalar, TypeInner};

pub use format::ArgumentType;
use tokens::Token;

const EXTENSION: &str = "wgpu_debug_printf";
const PRINT: &str = "debugPrintf";
const ASSERT: &str = "debugAssert";

/// The name of each call's function must fit in the place of the one that it replaces.
const MOST_CALLS: usize = 1000;

/// How many values one call can print.
pub(crate) const MOST_ARGUMENTS: usize = 16;

/// A shader without its prints and assertions.
pub struct Lowered {
    /// It is as long as the original, up to the functions that follow it.
    pub text: String,
    /// The calls, in the order of the source.
    pub calls: Vec<Call>,
}

/// One `debugPrintf` or `debugAssert`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Its bytes in the source.
    pub bytes: Range<usize>,
    /// Whether a condition comes first, and it prints only when that is false.
    pub is_assertion: bool,
    /// It is empty for an assertion that has none.
    pub format: String,
    /// The types of the values that it prints.
    pub arguments: Vec<ArgumentType>,
    /// The bytes of each of those values in the source.
    values: Vec<Range<usize>>,
}

/// A call that makes no sense.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct BadCall {
    /// Where it starts in the source.
    pub offset: usize,
    problem: String,
}

/// Whether a message, such as a compiler's, speaks of printing from a shader.
pub fn is_mentioned(text: &str) -> bool {
    [EXTENSION, PRINT, ASSERT]
        .iter()
        .any(|word| text.contains(word))
}

/// Whether any bytes, such as a program's, name the extension as an `enable` directive would.
pub fn has_directive(bytes: &[u8]) -> bool {
    memchr::memmem::find_iter(bytes, EXTENSION).any(|start| {
        let before = bytes[..start].trim_ascii_end();
        let after = bytes[start + EXTENSION.len()..].trim_ascii_start();
        (before.ends_with(b"enable") || before.ends_with(b","))
            && (after.starts_with(b";") || after.starts_with(b","))
    })
}

/// Gives `None` for a shader that needs no change.
pub fn lower(source: &str) -> Result<Option<Lowered>, BadCall> {
    if !is_mentioned(source) {
        return Ok(None);
    }
    let tokens = tokens::split(source);
    let mut text = source.to_owned();
    let is_enabled = remove_directive(&tokens, &mut text);
    // A shader's own function hides the builtin of its name.
    let is_declared = |name: &str| {
        let mut pairs = tokens.array_windows();
        pairs.any(|[first, second]| first.text == "fn" && second.text == name)
    };
    let builtins: Vec<_> = [PRINT, ASSERT]
        .into_iter()
        .filter(|name| !is_declared(name))
        .collect();

    let mut calls = Vec::new();
    for (index, [name, next]) in tokens.array_windows().enumerate() {
        if !builtins.contains(&name.text) || next.text != "(" {
            continue;
        }
        let refusal = |problem: String| BadCall {
            offset: name.start,
            problem,
        };
        if !is_enabled {
            let problem = format!("`{}` needs `enable {EXTENSION};` at the top", name.text);
            return Err(refusal(problem));
        }
        if calls.len() == MOST_CALLS {
            let problem = format!("a shader may have at most {MOST_CALLS} calls of `{PRINT}`");
            return Err(refusal(problem));
        }
        calls.push(replace_call(&tokens[index..], calls.len(), &mut text).map_err(refusal)?);
    }
    if !is_enabled {
        return Ok(None);
    }

    find_float_widths(&text, &mut calls);
    Ok(Some(Lowered {
        text: with_functions(&text, &calls),
        calls,
    }))
}

/// The number of the call for which a function stands, if it stands for one.
pub(crate) fn number_of(function: &Function) -> Option<usize> {
    let name = function.name.as_ref()?;
    name.strip_prefix("gputest")?.parse().ok()
}

fn function_name(number: usize) -> String {
    format!("gputest{number}")
}

/// Takes the extension out of the `enable` directives, and tells whether it was in one.
fn remove_directive(tokens: &[Token<'_>], text: &mut String) -> bool {
    let mut is_enabled = false;
    for statement in tokens.split_inclusive(|token| token.text == ";") {
        let position = statement.iter().position(|token| token.text == EXTENSION);
        let Some(position) = position.filter(|_| statement[0].text == "enable") else {
            continue;
        };
        is_enabled = true;
        let names = statement.iter().filter(|token| token.is_word());
        if names.count() == 2 {
            blank(statement, text);
        } else if statement.get(position + 1).is_some_and(|it| it.text == ",") {
            blank(&statement[position..=position + 1], text);
        } else {
            blank(&statement[position - 1..=position], text);
        }
    }
    is_enabled
}

/// Rewrites the call with which `tokens` start. The error says what is wrong with it.
fn replace_call(tokens: &[Token<'_>], number: usize, text: &mut String) -> Result<Call, String> {
    let name = tokens[0];
    let is_assertion = name.text == ASSERT;
    let call = tokens::call(tokens);
    let mut format = "";
    match call.iter().position(Token::is_string) {
        Some(position) if is_assertion && call[position - 1].text == "," => {
            format = call[position].contents();
            blank(&call[position - 1..=position], text);
        }
        Some(2) if !is_assertion => {
            format = call[2].contents();
            let has_comma = call.get(3).is_some_and(|token| token.text == ",");
            blank(&call[2..3 + usize::from(has_comma)], text);
        }
        None if is_assertion => {}
        _ if is_assertion => return Err(format!("`{ASSERT}` takes its condition first")),
        _ => return Err(format!("`{PRINT}` takes a string first")),
    }
    let own_name = format!("{:width$}", function_name(number), width = name.text.len());
    text.replace_range(name.bytes(), &own_name);
    let arguments = format::argument_types(format)?;
    let all = tokens::arguments(&call[2.min(call.len())..]);
    let after_format = all
        .iter()
        .skip_while(|argument| !argument[0].is_string())
        .skip(1);
    let values: Vec<_> = after_format.map(|value| tokens::bytes(value)).collect();
    if values.len() != arguments.len() {
        return Err(format!(
            "the number of values is {}, where the format takes {}",
            values.len(),
            arguments.len()
        ));
    }
    Ok(Call {
        bytes: tokens::bytes(call),
        is_assertion,
        // Each call prints a line, whether or not its author has ended that.
        format: format.trim_end_matches("\\n").to_owned(),
        arguments,
        values,
    })
}

/// Replaces tokens with spaces.
fn blank(tokens: &[Token<'_>], text: &mut String) {
    for token in tokens {
        text.replace_range(token.bytes(), &" ".repeat(token.text.len()));
    }
}

fn with_functions(text: &str, calls: &[Call]) -> String {
    let mut whole = format!("{text}\n");
    for (number, call) in calls.iter().enumerate() {
        let mut parameters = Vec::new();
        if call.is_assertion {
            parameters.push("holds: bool".to_owned());
        }
        for (index, argument) in call.arguments.iter().enumerate() {
            parameters.push(format!("value{index}: {}", argument.name()));
        }
        let name = function_name(number);
        whole += &format!("fn {name}({}) {{}}\n", parameters.join(", "));
    }
    whole
}

/// A format does not tell how wide a float is, and a function takes only one width. So each value is
/// put in a variable, whose type naga infers. The compiler reports any that does not fit its format.
fn find_float_widths(text: &str, calls: &mut [Call]) {
    let name = |number: usize, index: usize| format!("gputest_value_{number}_{index}");
    let mut trial = String::new();
    let mut copied = 0;
    for (number, call) in calls.iter().enumerate() {
        trial += text.get(copied..call.bytes.start).unwrap_or_default();
        for (index, value) in call.values.iter().enumerate() {
            trial += &format!("var {} = {};", name(number, index), &text[value.clone()]);
        }
        copied = call.bytes.end;
    }
    let Ok(module) = naga::front::wgsl::parse_str(&(trial + &text[copied..])) else {
        return;
    };
    let helpers = module.functions.iter().map(|(_, function)| function);
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    let mut types = HashMap::new();
    for function in helpers.chain(entry_points) {
        for (_, variable) in function.local_variables.iter() {
            types.insert(variable.name.clone(), &module.types[variable.ty].inner);
        }
    }
    for (number, call) in calls.iter_mut().enumerate() {
        let arguments = call.arguments.iter_mut().enumerate();
        for (index, argument) in arguments.filter(|(_, it)| **it == ArgumentType::F32) {
            match types.get(&Some(name(number, index))) {
                Some(TypeInner::Scalar(Scalar::F16)) => *argument = ArgumentType::F16,
                Some(TypeInner::Scalar(Scalar::F64)) => *argument = ArgumentType::F64,
                Some(_) | None => {}
            }
        }
    }
}
