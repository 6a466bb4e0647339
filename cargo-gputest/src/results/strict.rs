//! What a strict run or merge makes of a case that passed with a warning.

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};

use super::failure;

/// The kind of warning that `perf --allow-noisy` gives. That flag is its waiver, so it fails nothing.
pub const NOISY: &str = "noisy";

/// Fails the case if it has a warning.
pub fn fail_warned(record: &mut Record) {
    let causes: Vec<String> = record
        .warnings
        .iter()
        .filter(|warning| warning.kind != NOISY)
        .map(|warning| warning.message.clone())
        .collect();
    fail_if_passed(record, &causes);
}

/// Fails the case if a dispatch of it was not sanitized. In a strict run, its suite has done that.
pub fn fail_unsanitized(record: &mut Record) {
    let Some(coverage) = &record.sanitizer else {
        return;
    };
    if coverage.waived {
        return;
    }
    let causes: Vec<String> = coverage
        .gaps()
        .map(|reason| format!("not sanitized: {reason}"))
        .collect();
    fail_if_passed(record, &causes);
}

fn fail_if_passed(record: &mut Record, causes: &[String]) {
    // A flaky record that has a kind holds the report of a failure.
    let passed_on_retry = record.status == Status::Flaky && record.kind.is_none();
    let passed = record.status == Status::Pass || passed_on_retry;
    // A case that has failed, expectedly or not, keeps its own report.
    if causes.is_empty() || !passed {
        return;
    }
    // A warning is stored as text, whose first line stands alone.
    let text = causes.join("\n");
    let report = match text.split_once('\n') {
        Some((first_line, rest)) => Diagnostic::new(first_line).with(Label::Quote, rest),
        None => Diagnostic::new(text),
    };
    let report = report.with(Label::Note, "under --strict, a warning fails its case");
    failure::fail(record, Some(FailureKind::Warning), report);
}
