//! NaN in results that a test reads for an oracle of its own, which may well let it pass.

use gputest_metadata::diagnostic::Diagnostic;

use super::record::Record;
use super::state::Ledger;
use super::warnings::Warning;
use crate::check::{Values, nan};
use crate::support::Caller;

/// Whether a float member of the structs in `contents` is NaN.
pub(super) fn is_in_a_member(record: &Record, contents: &[u8]) -> bool {
    let Some(members) = record.members() else {
        return false;
    };
    members.iter().any(|member| {
        let bytes = &member.gather(contents, record.layout.size());
        nan::is_among(Values {
            scalar: member.scalar,
            bytes,
        })
    })
}

/// Warns that a read of `record` gave NaN, unless the test has uploaded one.
pub(super) fn warn(ledger: &Ledger, record: &Record, caller: Caller) {
    // A test that puts NaN in has thought about it.
    let uploads = ledger.uploads();
    if uploads
        .iter()
        .filter_map(|upload| upload.uploaded())
        .any(nan::is_among)
    {
        return;
    }
    let headline = format!(
        "`read()` of {} gave NaN, which `max` and comparisons such as `error > limit` let through",
        record.subject()
    );
    let warning = Diagnostic::new(headline)
        .help(
            "unless NaN is a right result, the kernel reads or leaves something unwritten, or \
             divides 0 by 0",
        )
        .at(caller);
    ledger.audit.warn(Warning::NanInRead, warning);
}
