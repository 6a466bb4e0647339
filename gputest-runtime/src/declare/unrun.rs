//! What generated code needs so that a test which never runs is found out.

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::warning::Warning;

/// A line for `cargo gputest` to find in the binary. It is registered so that the linker keeps it.
pub struct Mark(pub &'static str);

inventory::collect!(Mark);

/// The report of a test that fails only for standing in the wrong place.
pub(crate) fn strict_report(warning: &Warning) -> Diagnostic {
    let note = "this fails because gputest.toml says `strict = true`";
    Diagnostic::new(warning.to_string()).with(Label::Note, note)
}
