//! What `diff` prints.

use console::style;
use gputest_metadata::name;

use crate::args::Format;
use crate::diff::{Change, Diff, Kind};
use crate::error::Error;
use crate::terminal;

const KINDS: [(Kind, &str); 5] = [
    (Kind::Regressed, "regressed"),
    (Kind::Fixed, "fixed"),
    (Kind::Changed, "changed"),
    (Kind::New, "new"),
    (Kind::Vanished, "vanished"),
];

pub fn print_changes(diff: &Diff<'_>, format: Format) -> Result<(), Error> {
    for [old, new] in &diff.unlike {
        terminal::note(format_args!("comparing {old} with {new}"));
    }
    match format {
        Format::Json => terminal::print_json(&diff.changes)?,
        Format::Text => terminal::print_marked_lines(diff.changes.iter().map(line))?,
    }
    let counts = KINDS.map(|(kind, word)| {
        format!(
            "{} {word}",
            diff.changes
                .iter()
                .filter(|change| change.kind == kind)
                .count()
        )
    });
    let (unchanged, failing) = (diff.unchanged, diff.still_failing);
    let still = if failing > 0 {
        format!(" ({failing} still failing)")
    } else {
        String::new()
    };
    terminal::status(
        "Compared",
        format_args!("{}, {unchanged} unchanged{still}", counts.join(", ")),
    );
    Ok(())
}

/// The kind of change, in colour, and the rest of its line.
fn line(change: &Change<'_>) -> (String, String) {
    let word = KINDS
        .iter()
        .find(|(kind, _)| *kind == change.kind)
        .map_or("", |(_, word)| word);
    let word = match change.kind {
        _ if change.is_new_failure => style(word).red(),
        Kind::Fixed => style(word).green(),
        _ => style(word).yellow(),
    };
    let statuses: Vec<_> = [change.old, change.new]
        .iter()
        .flatten()
        .map(|s| s.to_string())
        .collect();
    let why = match terminal::text::headline(change.message) {
        why if why.is_empty() || change.new.is_none() => String::new(),
        why => format!(": {why}"),
    };
    let test = name::on_device(change.device, change.name);
    (
        format!("{word:<9} "),
        format!("{test} ({}) {}{why}", change.suite, statuses.join(" -> ")),
    )
}
