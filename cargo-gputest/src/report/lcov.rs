//! Coverage as LCOV, and a summary that names what never ran.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use crate::coverage::Coverage;
use crate::error::Error;
use crate::files;
use crate::results::{FileCoverage, LCOV_START};
use crate::terminal::{self, counted, say};

use super::words::MARGIN;

/// How many files get a line of the summary. The LCOV has them all.
const MOST_FILES: usize = 40;

/// How many runs of lines are named for one file.
const MOST_RUNS: usize = 12;

/// Writes the file. That of a shard leaves out the lines that it never compiled, since another may
/// have, and a sum of such files could not tell.
pub fn write(path: &Path, coverage: &Coverage, is_shard: bool) -> Result<(), Error> {
    let mut text = LCOV_START.to_owned();
    for file in coverage.0.values() {
        let lines = if is_shard {
            file.lines.clone()
        } else {
            file.all_lines()
        };
        if !lines.is_empty() {
            text += &record(file, &lines);
        }
    }
    files::write_atomically(path, &text)
}

fn record(file: &FileCoverage, lines: &BTreeMap<usize, u64>) -> String {
    // The format has no way to escape a line break.
    let mut text = format!("SF:{}\n", file.path.replace(char::is_control, "?"));
    for (&(line, choice, arm), count) in &file.arms {
        let mut taken = count.to_string();
        if lines.get(&line) == Some(&0) {
            taken = "-".to_owned();
        }
        writeln!(text, "BRDA:{line},{choice},{arm},{taken}").ok();
    }
    let arms = Share::of(file.arms.values());
    writeln!(text, "BRF:{}\nBRH:{}", arms.all, arms.run).ok();
    for (line, count) in lines {
        writeln!(text, "DA:{line},{count}").ok();
    }
    let lines = Share::of(lines.values());
    writeln!(text, "LF:{}\nLH:{}\nend_of_record", lines.all, lines.run).ok();
    text
}

/// Prints the totals, and the lines that never ran. `gaps` counts the cases with a dispatch that was
/// not followed, by its reason.
pub fn print_summary(coverage: &Coverage, gaps: &BTreeMap<String, usize>) {
    for (is_saved_text, what) in [(false, "shader file"), (true, "saved shader text")] {
        let mut files: Vec<_> = coverage.0.values().collect();
        files.retain(|file| file.is_saved_text == is_saved_text && !file.all_lines().is_empty());
        if files.is_empty() {
            continue;
        }
        let lines: Vec<_> = files.iter().map(|file| file.all_lines()).collect();
        let lines = Share::of(lines.iter().flat_map(BTreeMap::values));
        let arms = Share::of(files.iter().flat_map(|file| file.arms.values()));
        let totals = format!(
            "{}: {} lines and {} branches ran",
            counted(files.len(), what),
            lines.words(),
            arms.words()
        );
        terminal::status("Coverage", totals);

        // What is missing from a file that did run says the most.
        files.sort_by_key(|file| file.lines.is_empty());
        let missing: Vec<_> = files.into_iter().filter_map(what_never_ran).collect();
        for line in missing.iter().take(MOST_FILES) {
            say(format_args!("{:MARGIN$} {line}", ""));
        }
        if missing.len() > MOST_FILES {
            let more = counted(missing.len() - MOST_FILES, "more file");
            say(format_args!(
                "{:MARGIN$} and {more}, which the LCOV has",
                ""
            ));
        }
    }
    for (reason, &cases) in gaps {
        let cases = counted(cases, "case");
        terminal::warning(format_args!(
            "the coverage lacks a dispatch of {cases}: {reason}"
        ));
    }
}

fn what_never_ran(file: &FileCoverage) -> Option<String> {
    if file.lines.is_empty() {
        return Some(format!("{}: it was in no shader that ran", file.path));
    }
    let lines = file.all_lines();
    let mut parts = Vec::new();
    let unrun = runs(lines.iter().map(|(&line, &count)| (line, count == 0)));
    if !unrun.is_empty() {
        parts.push(format!("never ran: {unrun}"));
    }
    let one_sided = runs(
        lines
            .iter()
            .map(|(&line, &count)| (line, count > 0 && file.has_unused_arm(line))),
    );
    if !one_sided.is_empty() {
        parts.push(format!("a branch never taken: {one_sided}"));
    }
    (!parts.is_empty()).then(|| format!("{}: {}", file.path, parts.join("; ")))
}

/// Names the marked lines, as in `3, 7-12`. A run goes on over lines that have no statement.
fn runs(lines: impl Iterator<Item = (usize, bool)>) -> String {
    let lines: Vec<_> = lines.collect();
    let mut words = Vec::new();
    for run in lines.chunk_by(|one, next| one.1 == next.1) {
        match run {
            [(only, true)] => words.push(only.to_string()),
            [(first, true), .., (last, _)] => words.push(format!("{first}-{last}")),
            _ => {}
        }
    }
    if words.len() > MOST_RUNS {
        words.truncate(MOST_RUNS);
        words.push("and more".to_owned());
    }
    words.join(", ")
}

/// How many of some lines or branches have run.
struct Share {
    run: usize,
    all: usize,
}

impl Share {
    fn of<'a>(counts: impl Iterator<Item = &'a u64>) -> Self {
        let mut share = Self { run: 0, all: 0 };
        for &count in counts {
            share.all += 1;
            share.run += usize::from(count > 0);
        }
        share
    }

    fn words(&self) -> String {
        // It is rounded down, so that 100% means all.
        let Some(tenths) = (1000 * self.run).checked_div(self.all) else {
            return "0 of 0".to_owned();
        };
        format!(
            "{} of {} ({}.{}%)",
            self.run,
            self.all,
            tenths / 10,
            tenths % 10
        )
    }
}
