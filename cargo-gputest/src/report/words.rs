//! Pieces of text that several reports have in common.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use console::{StyledObject, style};
use gputest_metadata::name;
use gputest_metadata::record::{Record, Status};

use crate::terminal::{counted, say_marked};

/// The width of cargo's margin, in which a verb such as "Compiling" stands.
pub const MARGIN: usize = 12;

/// The name by which nextest knows a case, such as `vulkan0::relu(n=1)`.
pub fn test_name(record: &Record) -> String {
    name::on_device(&record.device, &record.name)
}

/// A case's status in capitals and in colour.
pub fn badge(record: &Record) -> StyledObject<String> {
    let word = record.status.to_string().to_uppercase();
    let badge = style(word).for_stderr().bold();
    if record.status == Status::Pass {
        badge.green()
    } else if record.is_as_expected() {
        badge.yellow()
    } else {
        badge.red()
    }
}

pub fn warning_lines(record: &Record) -> impl Iterator<Item = String> {
    record
        .warnings
        .iter()
        .map(|warning| format!("warning ({}): {warning}", warning.kind))
}

/// Stands for the `count` things of a list that are not printed. `noun` is such as "more failure".
pub fn left_to_the_files(count: usize, noun: &str) -> String {
    let more = counted(count, noun);
    format!("and {more}; use --results or --junit to get them all")
}

/// Each distinct reason with how often it is given, the commonest first.
pub fn count_reasons<'a>(reasons: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for reason in reasons {
        *counts.entry(reason).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl Borrow<str>], most: usize) -> String {
    if names.len() <= most {
        return names.join(", ");
    }
    format!(
        "{} and {} more",
        names[..most].join(", "),
        names.len() - most
    )
}

/// Prints the last line about a device or a class.
pub fn print_summary(line: &str, is_green: bool) {
    let mark = style("Summary").for_stderr().bold();
    let mark = if is_green { mark.green() } else { mark.red() };
    say_marked(format_args!("{mark:>MARGIN$}"), line);
}
