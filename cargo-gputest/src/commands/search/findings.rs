//! What is said of a case that a search has shrunk.

use gputest_metadata::diagnostic::Label;
use gputest_metadata::name::Name;
use gputest_metadata::record::Record;

use crate::search::Finding;

/// The record of a finding, whose report says where its failures begin and how to keep it.
pub fn record(finding: Finding, is_declared: bool) -> Record {
    let Finding {
        shrunk,
        first_name,
        has_repeated,
    } = finding;
    let mut record = shrunk.answer.record;
    let mut report = record.take_report().unwrap_or_default();
    for boundary in &shrunk.boundaries {
        report.push(Label::Pattern, boundary.to_string());
    }
    if first_name != record.name {
        report.push(Label::Note, format!("it was shrunk from {first_name}"));
    }
    if shrunk.is_unfinished {
        report.push(
            Label::Note,
            "time ran out before it was at its smallest: `cargo gputest shrink` goes on from here",
        );
    } else if !has_repeated {
        report.push(Label::Note, "it did not fail again in a new worker: try `--repeat` and `--sanitize`, which finds races");
    }
    if !is_declared {
        let keys = Name::split(&record.name).params;
        report.push(
            Label::Help,
            format!("to keep it as a case, add `regression(\"{keys}\")` to its #[gputest]"),
        );
    }
    for boundary in &shrunk.boundaries {
        // Only its author knows whether a kernel is meant to take more than its tests give it.
        if boundary.goes_on_failing && boundary.is_past_declared && !boundary.size.contains('[') {
            let domain = format!("domain({} = 1..={})", boundary.size, boundary.last_good);
            report.push(
                Label::Help,
                format!("if the kernel promises no more than that, add `{domain}` instead"),
            );
        }
    }
    record.set_report(report);
    record
}
