//! Puts the findings of a check into words.

use super::findings::{AccuracyFindings, Example};
use super::shader::{ARGUMENT_NAMES, Call};
use crate::bound::format::INTEGER;
use crate::math::word::Word;

/// Returns the note that every check leaves, whether it passes or not.
pub fn summary(call: &Call, findings: &AccuracyFindings) -> String {
    let inputs = findings.inputs;
    let unconstrained = findings.unconstrained;
    let mut line = format!("{inputs} inputs, {unconstrained} unconstrained; ");
    match &findings.ulps.example {
        Some(example) => {
            let ulps = show_ulps(findings.ulps.size);
            line += &format!("worst {ulps} ULP at {}", show_arguments(call, example));
        }
        None => line += "worst 0 ULP",
    }
    if let Some(example) = &findings.absolute.example {
        let error = findings.absolute.size;
        let arguments = show_arguments(call, example);
        line += &format!("; for results within ±1, worst {error:.2e} absolute at {arguments}");
    }
    line
}

/// Returns the report of a check that found wrong results.
pub fn failure(call: &Call, findings: &AccuracyFindings) -> String {
    let expression = &call.expression;
    let wrong = findings.wrong;
    let constrained = findings.inputs - findings.unconstrained;
    let mut report = format!(
        "`{expression}` is outside its bound for {wrong} of {constrained} constrained inputs"
    );
    // With several arguments, the range of the first alone would say little.
    if call.argument_words().len() == 1
        && let Some((least, most)) = findings.wrong_between
    {
        report += &format!(", with |x| from {:?} to {:?}", least as f32, most as f32);
    }
    for example in &findings.first_wrong {
        report += &format!("\n  {}", show_wrong_result(call, example));
    }
    if let Some(furthest) = &findings.furthest.example {
        let already_shown = findings
            .first_wrong
            .iter()
            .any(|shown| shown.row == furthest.row);
        if !already_shown {
            report += &format!("\n  furthest: {}", show_wrong_result(call, furthest));
        }
    }
    report
}

fn show_wrong_result(call: &Call, example: &Example) -> String {
    let result_types = call.result_words();
    let result_type = result_types[example.result_index];
    let allowed = example.allowed;

    let arguments = show_arguments(call, example);
    let mut line = format!("{arguments}: found {}", result_type.show(example.found));
    if result_types.len() > 1 {
        line += &format!(" as result {}", example.result_index);
    }
    line += &format!(", expected {}", show_number(result_type, allowed.exact));

    if allowed.low < allowed.high {
        let low = show_number(result_type, allowed.low);
        let high = show_number(result_type, allowed.high);
        let joiner = if allowed.ends_only { "or" } else { "to" };
        line += &format!(", allowed {low} {joiner} {high}");
        // A result that lies between the ends can still be wrong, and this shows why.
        if result_type.is_float() && allowed.format != result_type.format() {
            let step = show_number(result_type, allowed.format.ulp(allowed.exact));
            line += &format!(" in steps of {step}");
        }
    }

    let error = (result_type.decode(example.found) - allowed.exact).abs();
    let has_ulps = result_type.is_float() && allowed.format != &INTEGER;
    if has_ulps && error.is_finite() && error > 0.0 {
        let ulps = show_ulps(error / allowed.format.ulp(allowed.exact));
        line += &format!(" ({ulps} ULP off)");
    }
    line
}

/// Shows a true value or the end of an interval, neither of which has to fit the result's type.
fn show_number(result_type: Word, value: f64) -> String {
    if !result_type.is_float() {
        value.to_string()
    } else if f64::from(value as f32) == value {
        format!("{:?}", value as f32)
    } else {
        // Ten digits are enough to place it between two neighbouring f32 values.
        format!("{value:.9e}")
    }
}

fn show_arguments(call: &Call, example: &Example) -> String {
    let mut shown = Vec::new();
    let mut remaining = &example.arguments[..];
    for (name, argument) in ARGUMENT_NAMES.iter().zip(&call.arguments) {
        let (words, rest) = remaining.split_at(argument.shape.len() * call.lanes_per_row());
        remaining = rest;
        if let [bits] = *words {
            shown.push(format!("{name} = {}", argument.word.show(bits)));
        } else {
            let decode = |&bits: &u32| argument.word.decode(bits) as f32;
            let values: Vec<f32> = words.iter().map(decode).collect();
            shown.push(format!("{name} = {values:?}"));
        }
    }
    shown.join(", ")
}

fn show_ulps(ulps: f64) -> String {
    if ulps < 1e5 {
        format!("{ulps:.2}")
    } else {
        format!("{ulps:.2e}")
    }
}
