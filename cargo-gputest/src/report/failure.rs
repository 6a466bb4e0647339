//! One failed case, as it is printed at the end of a run or a merge.

use console::style;
use gputest_metadata::record::Record;

use super::rerun::Rerun;
use super::words::{badge, test_name};
use crate::catalog::Catalog;
use crate::results;
use crate::terminal::{indented, say, say_marked};

/// Without `--verbose`, only this many of the last lines that a case printed are shown.
const MOST_OUTPUT_LINES: usize = 30;

/// A case that did not go as expected.
pub struct FailedCase {
    /// The record of the first seed with which it failed.
    pub record: Record,
    /// With how many seeds it failed.
    pub seeds: usize,
}

impl FailedCase {
    /// Prints the whole report or only its headline, and then the command `rerun`.
    pub fn print(&self, in_full: bool, rerun: &str) {
        self.print_up_to(in_full, MOST_OUTPUT_LINES, rerun);
    }

    /// Prints the whole report, with all of the output that the record has.
    pub fn print_with_all_output(&self, rerun: &str) {
        self.print_up_to(true, usize::MAX, rerun);
    }

    fn print_up_to(&self, in_full: bool, output_lines: usize, rerun: &str) {
        let record = &self.record;
        let mut origin = record.suite.clone();
        if self.seeds > 1 {
            origin += &format!(", with {} seeds", self.seeds);
        }
        say_marked(
            format_args!("\n{}", badge(record)),
            format_args!("{} ({origin})", test_name(record)),
        );
        if in_full {
            say(indented(&record.message, 2));
            print_notes(&record.notes);
            print_output(&record.output, output_lines);
        } else {
            say(indented(&results::headline(record), 2));
        }
        let mark = style("rerun:").for_stderr().cyan().bold();
        say_marked(format_args!("  {mark}"), rerun);
    }
}

/// Prints the whole report of one failure, with the command that repeats it.
pub fn print_failure(record: &Record, catalog: &Catalog, rerun: &Rerun) {
    let command = match catalog.find(&record.suite, &record.name) {
        Some(id) => rerun.command(catalog.case(id), record),
        None => rerun.adhoc_command(record),
    };
    let failed = FailedCase {
        record: record.clone(),
        seeds: 1,
    };
    failed.print(true, &command);
}

fn print_notes(notes: &[String]) {
    if notes.is_empty() {
        return;
    }
    // They go as one text, so that many short ones are bounded as a long one is.
    let lines: Vec<_> = notes.iter().map(|note| format!("note: {note}")).collect();
    say(indented(&lines.join("\n"), 2));
}

fn print_output(output: &str, most_lines: usize) {
    let lines: Vec<_> = output.lines().collect();
    if lines.is_empty() {
        return;
    }
    let left_out = lines.len().saturating_sub(most_lines);
    if left_out > 0 {
        say("  the end of its output:");
    } else {
        say("  output:");
    }
    say(indented(&lines[left_out..].join("\n"), 4));
}
