//! A record's failure report, which it holds twice: as data in `diagnostic`, and as text in
//! `message`.

use std::borrow::Cow;

use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};

use crate::terminal::text;

/// What happened to a case, in one short line.
pub fn headline(record: &Record) -> Cow<'_, str> {
    match &record.diagnostic {
        Some(diagnostic) if !diagnostic.headline.is_empty() => text::headline(&diagnostic.headline),
        // A skip has only a message, and so has every record of an older release.
        _ => text::headline(&record.message),
    }
}

/// Fails a case that its suite had judged to be as expected.
pub fn fail(record: &mut Record, kind: Option<FailureKind>, report: Diagnostic) {
    record.status = Status::Fail;
    record.kind = kind;
    record.expected = None;
    record.set_report(report);
}
