//! What `diff` prints.

use console::style;

use super::words::test_name;
use crate::args::Format;
use crate::diff::{Change, ChangeKind, ClassPair, Diff};
use crate::error::Error;
use crate::{results, terminal};

pub fn print_changes(diff: &Diff<'_>, format: Format) -> Result<(), Error> {
    for ClassPair { old, new } in &diff.unlike {
        terminal::note(format_args!(
            "the devices differ: {old} in the old results is compared with {new} in the new"
        ));
    }
    match format {
        Format::Json => terminal::print_json(&diff.changes)?,
        Format::Text => {
            let changes = diff.changes.iter();
            terminal::print_marked_lines(changes.map(|change| (mark(change), describe(change))))?;
        }
    }
    terminal::status("Compared", totals(diff));
    Ok(())
}

/// The kind of change, in colour and padded to the longest.
fn mark(change: &Change<'_>) -> String {
    let word = style(change.kind.to_string());
    let word = if change.is_new_failure {
        word.red()
    } else if change.kind == ChangeKind::Fixed {
        word.green()
    } else {
        word.yellow()
    };
    format!("{word:<9} ")
}

/// The rest of a change's line, such as "vulkan0::relu(n=1) (app::gpu) pass -> fail: why".
fn describe(change: &Change<'_>) -> String {
    let statuses: Vec<_> = [change.old, change.new]
        .into_iter()
        .flatten()
        .map(|status| status.to_string())
        .collect();
    let test = test_name(change.record);
    let mut line = format!("{test} ({}) {}", change.suite, statuses.join(" -> "));
    // The report of a case that has vanished is old news.
    let headline = results::headline(change.record);
    if change.new.is_some() && !headline.is_empty() {
        line += &format!(": {headline}");
    }
    line
}

fn totals(diff: &Diff<'_>) -> String {
    let mut line = String::new();
    for kind in ChangeKind::ALL {
        let changes = diff.changes.iter().filter(|change| change.kind == kind);
        line += &format!("{} {kind}, ", changes.count());
    }
    line += &format!("{} unchanged", diff.unchanged);
    if diff.still_failing > 0 {
        line += &format!(" ({} still failing)", diff.still_failing);
    }
    line
}
