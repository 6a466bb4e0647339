//! The words of a report, apart from its patterns.

use gputest_metadata::diagnostic::{Detail, Diagnostic, Label, Mismatch};

use super::candidate::Candidate;
use super::observations::{Observations, largest_by};
use super::{WrongBuffer, map};
use crate::check::judge::Judge;
use crate::check::text::{exact, hex, rough};
use crate::check::values::Values;

/// The whole report of a wrong buffer, with the `patterns` that were chosen for it.
pub(super) fn describe(seen: &Observations<'_>, patterns: &[Candidate]) -> Diagnostic {
    let buffer = seen.buffer;
    let first = buffer.wrong[0];
    let mut report = Diagnostic::new(headline(buffer));
    report.mismatch = Some(Box::new(Mismatch {
        subject: buffer.subject.to_owned(),
        scalar_type: buffer.found.scalar.name().to_owned(),
        shape: buffer.shape.to_vec(),
        wrong: buffer.wrong.len(),
        first,
        picture: Some(map::picture(buffer)),
    }));
    report.push(Label::First, element(seen, first));
    if let Some(worst) = worst(buffer)
        && worst != first
    {
        report.push(Label::Worst, element(seen, worst));
    }
    for pattern in patterns {
        add_pattern(&mut report, pattern, seen.written.len());
    }
    if seen.shares_memory() && !buffer.is_sanitized && !seen.written.is_empty() {
        let has_guess = patterns.iter().any(|pattern| pattern.guess.is_some());
        suggest_sanitizer(&mut report, has_guess);
    }
    if let Some(writer) = buffer.writer {
        writer.describe(&mut report);
    }
    if let Some(map) = map::draw(buffer) {
        report.push(Label::Map, map);
    }
    report
}

fn headline(buffer: &WrongBuffer<'_>) -> String {
    let count = buffer.wrong.len();
    let noun = if buffer.layout.opaque {
        "words"
    } else {
        "elements"
    };
    let verb = if count == 1 { "is" } else { "are" };
    format!(
        "{} ({}{:?}): {count} of {} {noun} {verb} wrong",
        buffer.subject,
        buffer.found.scalar.name(),
        buffer.shape,
        buffer.found.len(),
    )
}

fn add_pattern(report: &mut Diagnostic, pattern: &Candidate, written: usize) {
    let tried = pattern.evidence.tried;
    let held = pattern.evidence.held;
    let mut text = pattern.fact.clone();
    if held < tried {
        text += &format!(" (true of {held} of the {tried} tried)");
    } else if 0 < tried && tried < written {
        text += &format!(" (tried on {tried} of them)");
    }
    report.details.push(Detail {
        label: Label::Pattern,
        text,
        id: Some(pattern.id.to_owned()),
    });
    if let Some(guess) = pattern.guess {
        report.push(Label::Help, guess);
    }
}

pub(super) fn suggest_sanitizer(report: &mut Diagnostic, has_guess: bool) {
    // A race can mimic most patterns, so it is mentioned even beside a guess, but not as a second lead.
    let label = if has_guess { Label::Note } else { Label::Help };
    report.details.push(Detail {
        label,
        text:
            "the kernel's invocations may share memory: run with `--sanitize` to check for a race"
                .to_owned(),
        id: Some("try-sanitize".to_owned()),
    });
}

/// The written element that is the most ULPs off, with NaN worse than any number.
fn worst(buffer: &WrongBuffer<'_>) -> Option<usize> {
    if buffer.layout.opaque {
        return None;
    }
    let judge = buffer.judge?;
    let wrong = buffer.wrong.iter().copied();
    let written = wrong.filter(|&index| !buffer.is_poison(index));
    largest_by(written, |index| {
        let (error, gap) = judge.error(index, buffer.found.bits(index));
        let ulps = error / gap;
        if ulps.is_nan() {
            return f64::INFINITY;
        }
        ulps.min(f64::MAX)
    })
}

/// Where one wrong scalar lies, what it holds, and what it should.
fn element(seen: &Observations<'_>, index: usize) -> String {
    let buffer = seen.buffer;
    let mut text = format!("{:?}", buffer.coordinates(index));
    if buffer.shape.len() > 1 {
        text += &format!(" (index {index})");
    }
    if let Some(judge) = buffer.judge {
        text += &format!(" expected {},", expected_value(&judge, index));
    }
    if buffer.is_poison(index) {
        let bits = hex(buffer.found.scalar, buffer.found.bits(index));
        text += &format!(" found poison ({bits})");
    } else {
        text += &format!(" found {}", value_and_bits(buffer.found, index));
        if let Some(distance) = distance(buffer, index) {
            text += &format!("\n{distance}");
        }
    }
    let mut inputs = Vec::new();
    for input in &seen.elementwise_inputs {
        let value = exact(input.values.scalar, input.values.bits(index));
        inputs.push(format!("{} is {value}", input.subject));
    }
    if !inputs.is_empty() {
        text += &format!("\nat that index, {}", inputs.join(", "));
    }
    text
}

/// The expected value with all its digits, and its bits in the buffer's own type.
fn expected_value(judge: &Judge<'_>, index: usize) -> String {
    let expected = judge.expected;
    let scalar = judge.layout.scalar;
    let rounded = if expected.scalar == scalar {
        expected.bits(index)
    } else {
        scalar.nearest(expected.get(index))
    };
    let value = exact(expected.scalar, expected.bits(index));
    format!("{value} ({})", hex(scalar, rounded))
}

/// How far a scalar is off, and how far it may be.
fn distance(buffer: &WrongBuffer<'_>, index: usize) -> Option<String> {
    let judge = buffer.judge?;
    let (error, gap) = judge.error(index, buffer.found.bits(index));
    if !error.is_finite() || buffer.layout.opaque {
        return None;
    }
    let mut text = format!("off by {}", rough(error));
    if buffer.found.scalar.is_float() {
        text += &format!(" = {} ULP", rough(error / gap));
    }
    Some(format!("{text}; tolerance: {}", judge.tolerance(index)))
}

fn value_and_bits(values: Values<'_>, index: usize) -> String {
    let bits = values.bits(index);
    format!(
        "{} ({})",
        exact(values.scalar, bits),
        hex(values.scalar, bits)
    )
}

/// The report for an input that no longer holds what was uploaded.
pub(crate) fn changed_input(subject: &str, before: Values<'_>, after: Values<'_>) -> Diagnostic {
    let len = before.len();
    let mut changed = (0..len).filter(|&index| before.bits(index) != after.bits(index));
    let first = changed.next().unwrap_or_default();
    let count = changed.count() + 1;
    let was = value_and_bits(before, first);
    let is = value_and_bits(after, first);
    let headline = format!("{subject} was modified: {count} of {len} elements changed");
    let mut report = Diagnostic::new(headline)
        .with(Label::First, format!("[{first}] was {was}, is {is}"))
        .help("check the order of the bindings; a kernel that works in place needs `gpu.in_out`");
    report.mismatch = Some(Box::new(Mismatch {
        subject: subject.to_owned(),
        scalar_type: before.scalar.name().to_owned(),
        shape: vec![len],
        wrong: count,
        first,
        picture: None,
    }));
    report
}

/// Adds to the `report` of a case that it passed when `output` and its like started as zeros.
pub(crate) fn note_needs_zeros(report: &mut Diagnostic, output: &str) {
    let cause = format!(
        "the case passes if `{output}` starts as zeros: the kernel reads it before writing it, or \
         leaves some of it unwritten"
    );
    report.push(Label::Cause, cause);
    report.push(
        Label::Help,
        "write it first; or, if callers must clear it, use `gpu.in_out`",
    );
}
