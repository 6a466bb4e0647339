//! A run as people watch it: progress, then the failures and warnings, then a line for each device.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use console::{StyledObject, style};
use gputest_metadata::name::{self, Name};
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};
use indicatif::{ProgressBar, ProgressStyle};

use super::digest::{Counted, Digest};
use super::rerun::Rerun;
use super::shared_values;
use super::tally::{DeviceTally, Failed, Tally};
use crate::catalog::CaseId;
use crate::plan::{Plan, Seeds};
use crate::terminal::{self, counted, indented, say, say_marked, text};

/// Without a terminal, a line this often shows that the run is alive.
const HEARTBEAT: Duration = Duration::from_secs(10);

/// Without `--verbose`, this many failures are announced as they happen.
const MOST_ANNOUNCED: usize = 20;

/// Without `--verbose`, this many of a family's failures on a device are reported in full.
const FULL_REPORTS_PER_FAMILY: usize = 3;

const MOST_OUTPUT_LINES: usize = 30;
const MOST_MISSING: usize = 10;
const MOST_SKIP_REASONS: usize = 3;

pub struct Console {
    bar: ProgressBar,
    verbose: bool,
    failures: usize,
    start: Instant,
    last_line: Instant,
}

impl Console {
    /// `with_bar` is false when nextest's own output shares the terminal.
    pub fn start(plan: &Plan, seeds: &Seeds, verbose: bool, with_bar: bool) -> Self {
        for partition in &plan.partitions {
            let (cases, device) = (counted(partition.runs.len(), "case"), &partition.device);
            let seeds = match seeds.starts()[..] {
                [(seed, 1)] => format!("seed {seed}"),
                [(seed, repeat)] => format!("{repeat} seeds from {seed}"),
                _ => "each with its own seeds".to_owned(),
            };
            terminal::status(
                "Testing",
                format_args!("{cases} on {} ({}), {seeds}", device.label, device.name),
            );
        }
        let runs = plan.partitions.iter().flat_map(|partition| &partition.runs);
        let total: u64 = runs.map(|&id| u64::from(seeds.count(id))).sum();
        let bar = if with_bar && total > 0 {
            ProgressBar::new(total)
        } else {
            ProgressBar::hidden()
        };
        bar.set_length(total);
        let template = "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} {elapsed} {wide_msg}";
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.set_prefix("Running");
        bar.enable_steady_tick(Duration::from_millis(200));
        Self {
            bar,
            verbose,
            failures: 0,
            start: Instant::now(),
            last_line: Instant::now(),
        }
    }

    pub fn case_ended(&mut self, record: &Record) {
        let failed = !record.is_as_expected();
        self.failures += usize::from(failed);
        if self.verbose || failed && self.failures <= MOST_ANNOUNCED {
            self.bar.suspend(|| {
                let line = format!("[{:>8.3}s] {}", record.seconds, test_name(record));
                say_marked(format_args!("{:>12}", badge(record)), line);
                if !failed {
                    let reason = (record.status == Status::Skip).then_some(&record.message);
                    let remarks = record.notes.iter().chain(reason).chain(&record.expected);
                    say_indented(remarks.cloned().chain(warning_lines(record)), 13);
                }
            });
        }
        if record.status == Status::Skip {
            return;
        }
        self.bar.inc(1);
        self.progress(test_name(record));
    }

    /// Shows the latest news beside the count.
    pub fn progress(&mut self, news: String) {
        let news = text::headline(&news).into_owned();
        let news = if self.failures > 0 {
            format!("{} failed, {news}", self.failures)
        } else {
            news
        };
        if !self.bar.is_hidden() {
            self.bar.set_message(text::harmless(&news).into_owned());
        } else if self.last_line.elapsed() > HEARTBEAT {
            self.last_line = Instant::now();
            let (done, total) = (self.bar.position(), self.bar.length().unwrap_or_default());
            terminal::status(
                "Running",
                format_args!("{done}/{total} after {:.0?}, {news}", self.start.elapsed()),
            );
        }
    }

    /// `stopped` says that the run was cut short, which leaves no point in naming what is missing.
    pub fn finish(&self, tally: &Tally<'_>, digest: &Digest, rerun: &Rerun, stopped: bool) {
        self.bar.finish_and_clear();
        for device in &tally.devices {
            let failed: Vec<_> = device.failures.keys().copied().collect();
            for family in failed.chunk_by(|a, b| family_of(tally, *a) == family_of(tally, *b)) {
                self.report_family(tally, device, family, rerun);
            }
        }
        if self.failures > 0 {
            say("");
        }
        digest.print_warnings(self.verbose);
        for (device, counted) in std::iter::zip(&tally.devices, &digest.columns) {
            let missing: Vec<_> = tally.missing(device).collect();
            for id in missing.iter().take(if stopped { 0 } else { MOST_MISSING }) {
                let test =
                    name::on_device(&device.partition.device.label, tally.catalog.case(*id).name);
                let mark = style("NO RESULT").for_stderr().red().bold();
                say_marked(format_args!("{mark:>12}"), test);
            }
            summarize(device, counted, missing.len(), self.start.elapsed());
        }
    }

    /// `failed` are the failures of one family on `device`.
    fn report_family(
        &self,
        tally: &Tally<'_>,
        device: &DeviceTally<'_>,
        failed: &[CaseId],
        rerun: &Rerun,
    ) {
        let mut only_warned = 0;
        for (index, id) in failed.iter().enumerate() {
            let failure = &device.failures[id];
            let in_full = self.verbose || index < FULL_REPORTS_PER_FAMILY;
            // One line of a test gives its warning to all of its cases.
            if !in_full && failure.record.kind == Some(FailureKind::Warning) {
                only_warned += 1;
                continue;
            }
            let command = rerun.command(tally.catalog.case(*id), &failure.record);
            report_failure(failure, in_full, &command);
        }
        let family = family_of(tally, failed[0]);
        if only_warned > 0 {
            let more = counted(only_warned, "more case");
            say(format_args!(
                "\nand {more} of {} failed for a warning",
                family.1
            ));
        }
        if !self.verbose && failed.len() > FULL_REPORTS_PER_FAMILY {
            terminal::note("--verbose reports every failure in full");
        }
        let passed = device.passed().filter(|id| family_of(tally, *id) == family);
        let passed: Vec<_> = passed.map(|id| tally.catalog.case(id)).collect();
        let failed: Vec<_> = failed.iter().map(|id| tally.catalog.case(*id)).collect();
        if let Some(shared) = shared_values::explain(&failed, &passed) {
            let line = format!(
                "of {} on {}: {shared}",
                family.1, device.partition.device.label
            );
            say_marked(
                format_args!("\n{}", style("Failures").for_stderr().bold()),
                line,
            );
        }
    }
}

/// The suite and the family of a case.
fn family_of<'a>(tally: &Tally<'a>, id: CaseId) -> (usize, &'a str) {
    (id.suite, Name::split(tally.catalog.case(id).name).family)
}

pub(super) fn report_failure(Failed { record, times }: &Failed, in_full: bool, rerun: &str) {
    let seeds = if *times > 1 {
        format!(", with {times} seeds")
    } else {
        String::new()
    };
    let title = format!("{} ({}{seeds})", test_name(record), record.suite);
    say_marked(format_args!("\n{}", badge(record)), title);
    if in_full {
        say(indented(&record.message, 2));
        say_indented(record.notes.iter().map(|note| format!("note: {note}")), 2);
        let lines: Vec<_> = record.output.lines().collect();
        if !lines.is_empty() {
            say(if lines.len() > MOST_OUTPUT_LINES {
                "  the end of its output:"
            } else {
                "  output:"
            });
            say(indented(
                &lines[lines.len().saturating_sub(MOST_OUTPUT_LINES)..].join("\n"),
                4,
            ));
        }
    } else {
        say(indented(&text::headline(&record.message), 2));
    }
    say_marked(
        format_args!("  {}", style("rerun:").for_stderr().cyan().bold()),
        rerun,
    );
}

/// Such as "3 passed, 0 failed, 1 skipped; 2 with warnings".
pub(super) fn in_words(counted: &Counted) -> String {
    let mut counts = counted.counts.clone();
    counts.entry(Status::Pass).or_default();
    counts.entry(Status::Fail).or_default();
    let parts = counts
        .iter()
        .map(|(status, count)| format!("{count} {}", past_tense(*status)));
    let words = parts.collect::<Vec<_>>().join(", ");
    match counted.warned {
        0 => words,
        warned => format!("{words}; {warned} with warnings"),
    }
}

pub(super) fn warning_lines(record: &Record) -> impl Iterator<Item = String> {
    record
        .warnings
        .iter()
        .map(|warning| format!("warning ({}): {warning}", warning.kind))
}

fn summarize(device: &DeviceTally<'_>, counted: &Counted, missing: usize, elapsed: Duration) {
    let mut parts = vec![in_words(counted)];
    parts.extend((missing > 0).then(|| format!("{missing} without a result")));
    let margin = style("Summary").for_stderr().bold();
    let margin = if device.failures.is_empty() && missing == 0 {
        margin.green()
    } else {
        margin.red()
    };
    let label = &device.partition.device.label;
    let line = format!(
        "[{:>8.3}s] {label}: {}",
        elapsed.as_secs_f64(),
        parts.join(", ")
    );
    say_marked(format_args!("{margin:>12}"), line);

    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    device
        .partition
        .skips
        .iter()
        .for_each(|(_, reason)| *reasons.entry(reason).or_default() += 1);
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    for (reason, count) in reasons.iter().take(MOST_SKIP_REASONS) {
        say(indented(&format!("{count} skipped: {reason}"), 25));
    }
    if reasons.len() > MOST_SKIP_REASONS {
        say(indented(
            "`cargo gputest support` gives the other reasons",
            25,
        ));
    }
}

fn past_tense(status: Status) -> &'static str {
    match status {
        Status::Pass => "passed",
        Status::Fail => "failed",
        Status::Skip => "skipped",
        Status::Xfail => "failed as expected",
        Status::Xpass => "passed against an expectation",
        Status::Flaky => "flaky",
        Status::Crash => "crashed",
        Status::Timeout => "timed out",
        Status::DeviceLost => "lost the device",
    }
}

fn badge(record: &Record) -> StyledObject<String> {
    let badge = style(record.status.to_string().to_uppercase())
        .for_stderr()
        .bold();
    match record.status {
        Status::Pass => badge.green(),
        _ if record.is_as_expected() => badge.yellow(),
        _ => badge.red(),
    }
}

fn test_name(record: &Record) -> String {
    name::on_device(&record.device, &record.name)
}

/// As one text, so that many short ones are bounded as a long one is.
fn say_indented(texts: impl Iterator<Item = String>, spaces: usize) {
    let all = Vec::from_iter(texts).join("\n");
    if !all.is_empty() {
        say(indented(&all, spaces));
    }
}
