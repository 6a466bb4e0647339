//! What a strict run or merge makes of a case that passed with a warning.

use gputest_metadata::coverage::Coverage;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};

/// The kind of warning that `perf --allow-noisy` gives. That flag is its waiver, so it fails nothing.
pub const NOISY: &str = "noisy";

/// Fails the case if it has a warning.
pub fn fail_warned(record: &mut Record) {
    let warnings = record
        .warnings
        .iter()
        .filter(|warning| warning.kind != NOISY);
    let causes = warnings.map(|warning| warning.message.clone()).collect();
    fail(record, causes);
}

/// Fails the case if a dispatch of it was not sanitized. In a strict run, its suite has done that.
pub fn fail_unsanitized(record: &mut Record) {
    let unwaived = record.sanitizer.iter().filter(|coverage| !coverage.waived);
    let gaps = unwaived.flat_map(Coverage::gaps);
    let causes = gaps
        .map(|reason| format!("not sanitized: {reason}"))
        .collect();
    fail(record, causes);
}

/// A case that has failed, expectedly or not, keeps its own report.
fn fail(record: &mut Record, causes: Vec<String>) {
    let passed_on_retry = record.status == Status::Flaky && record.kind.is_none();
    if causes.is_empty() || !(record.status == Status::Pass || passed_on_retry) {
        return;
    }
    record.status = Status::Fail;
    record.kind = Some(FailureKind::Warning);
    record.expected = None;
    record.message = format!(
        "{}\nunder --strict, a warning fails its case",
        causes.join("\n")
    );
}
