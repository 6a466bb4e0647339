//! From what all the runs of a case have come to, to its outcome.

use gputest_metadata::coverage::Coverage;
use gputest_metadata::diagnostic::{Diagnostic, Label, Relation};
use gputest_metadata::observed::Observed;
use gputest_metadata::outcome::{Failure, FailureKind, Outcome};
use gputest_metadata::variation::Data;
use gputest_metadata::warning::Warning as RecordedWarning;

use super::reruns::Conclusion;
use crate::check::Shaping;
use crate::instrument::Guard;
use crate::ledger::{Raised, Warning, Warnings};
use crate::support::panics;

/// Gives a case its warnings, and under `--strict` fails it for them.
pub(super) fn of_conclusion(conclusion: Conclusion, is_strict: bool, data: Data) -> Outcome {
    let Conclusion {
        mut ending,
        coverage,
        timing,
    } = conclusion;
    if data != Data::Uniform {
        // Such data makes many results alike, and the test has its own for a strong check.
        ending.warnings.dismiss(Warning::WeakCheck);
    }
    if is_strict && let Some(coverage) = &coverage {
        warn_of_gaps(coverage, &mut ending.warnings);
    }
    let mut outcome = Outcome {
        failure: ending.failure,
        notes: ending.activity.notes,
        timing,
        sanitizer: coverage,
        ..Outcome::default()
    };
    // A warning is about a pass.
    if outcome.failure.is_some() {
        return outcome;
    }
    let warnings = ending.warnings.into_standing(&mut outcome.notes);
    for Raised { kind, diagnostic } in &warnings {
        outcome
            .warnings
            .push(RecordedWarning::of(kind.name(), diagnostic));
    }
    if is_strict && let Some(failure) = strict_failure(warnings) {
        outcome.failure = Some(failure);
        outcome.timing = None;
    }
    outcome
}

/// What a search learns from a case that has come to `conclusion`.
pub(super) fn observed(
    conclusion: &Conclusion,
    shaping: &Shaping,
    guard: Option<&Guard>,
) -> Observed {
    Observed {
        bytes: conclusion.ending.activity.bytes,
        has_drawn: shaping.drawn_bytes() > 0,
        ..guard.map(Guard::observed).unwrap_or_default()
    }
}

/// Blames no earlier case for a poisoned lock if other threads have panicked since their count was
/// `panics_before`. It may well be this case's own thread that has poisoned it.
pub(super) fn suspect_own_threads(outcome: &mut Outcome, panics_before: usize) {
    if let Some(failure) = &mut outcome.failure
        && panics::count_on_other_threads() != panics_before
    {
        failure.met_poisoned_lock = false;
    }
}

/// In a strict run, a dispatch that was not sanitized is a warning.
fn warn_of_gaps(coverage: &Coverage, warnings: &mut Warnings) {
    let gaps: Vec<_> = coverage.gaps().collect();
    if !gaps.is_empty() {
        let warning = Diagnostic::new(format!(
            "the case was not sanitized in full: {}",
            gaps.join("; ")
        ))
        .help("if that cannot be helped, call `gpu.waive(Warning::NotSanitized, reason)`");
        warnings.raise(Warning::NotSanitized, warning);
    }
}

/// The first warning is the report, so that a summary of one line shows it.
fn strict_failure(warnings: Vec<Raised>) -> Option<Failure> {
    let mut diagnostics = warnings.into_iter().map(|warning| warning.diagnostic);
    let mut report = diagnostics.next()?;
    report.headline.insert_str(0, "warning: ");
    report.push(
        Label::Note,
        "the run is strict, so a warning fails its case. If the test means to do this, say why \
         with `gpu.waive` or `host.waive`",
    );
    for other in diagnostics {
        report.relate(Relation::Warning, other);
    }
    Some(Failure::of(FailureKind::Warning, report))
}
