//! A run as people watch it: progress, then the failures and warnings, then a line for each device.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use console::style;
use gputest_metadata::name;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};
use indicatif::{ProgressBar, ProgressStyle};

use super::digest::{ColumnCounts, Digest};
use super::progress::{DeviceProgress, Progress};
use super::rerun::Rerun;
use super::shared_values;
use super::sites::{News, ShownSites};
use super::skipped::note_skipped_families;
use super::words::{self, MARGIN, badge, test_name, warning_lines};
use crate::catalog::{CaseId, Catalog};
use crate::plan::{Plan, Seeds};
use crate::results;
use crate::terminal::{self, counted, indented, say, say_marked, text};

/// Without a terminal, a line this often shows that the run is alive.
const HEARTBEAT: Duration = Duration::from_secs(10);

/// The bar is drawn this often, so that its clock goes on during a long case.
const BAR_TICK: Duration = Duration::from_millis(200);

/// Without `--verbose`, this many failures are announced as they happen.
const MOST_ANNOUNCED: usize = 20;

/// Without `--verbose`, this many of a family's failures on a device are reported in full.
const FULL_REPORTS_PER_FAMILY: usize = 3;

/// This many of a device's cases without a result are named.
const MOST_MISSING: usize = 10;

/// This many of a device's reasons for skipping are printed.
const MOST_SKIP_REASONS: usize = 3;

/// Those reasons line up with the device's label, which follows the margin and the time.
const SKIP_REASON_INDENT: usize = MARGIN + " [   0.000s] ".len();

pub struct Console {
    bar: ProgressBar,
    verbose: bool,
    failures: usize,
    /// The labels of the run's software adapters.
    software: BTreeSet<String>,
    /// The failures on those that have been announced.
    announced: HashSet<Likeness>,
    start: Instant,
    last_heartbeat: Instant,
}

/// What two failures have in common if they are one fault.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    suite: String,
    name: String,
    headline: String,
}

impl Console {
    /// `with_bar` is false when nextest's own output shares the terminal.
    pub fn start(plan: &Plan, seeds: &Seeds, verbose: bool, with_bar: bool) -> Self {
        print_plan(plan, seeds);
        let total = plan
            .partitions
            .iter()
            .flat_map(|partition| &partition.runs)
            .map(|&id| u64::from(seeds.count(id)))
            .sum();
        Self {
            bar: progress_bar(total, with_bar),
            verbose,
            failures: 0,
            software: plan
                .devices()
                .filter(|device| device.software)
                .map(|device| device.label.clone())
                .collect(),
            announced: HashSet::new(),
            start: Instant::now(),
            last_heartbeat: Instant::now(),
        }
    }

    pub fn case_ended(&mut self, record: &Record) {
        let failed = !record.is_as_expected();
        if failed {
            self.failures += 1;
        }
        let is_news = failed
            && self.failures <= MOST_ANNOUNCED
            && self
                .likeness(record)
                .is_none_or(|it| self.announced.insert(it));
        // The bar is taken down while a line is printed, or the two would be mixed.
        if self.verbose || is_news {
            self.bar.suspend(|| announce(record));
        }
        // The bar counts only the cases that run.
        if record.status != Status::Skip {
            self.bar.inc(1);
            self.progress(&test_name(record));
        }
    }

    /// What another software adapter's failure must share with this one to go unsaid. With `--verbose`,
    /// or on hardware, each is said.
    fn likeness(&self, record: &Record) -> Option<Likeness> {
        let may_repeat = !self.verbose && self.software.contains(&record.device);
        may_repeat.then(|| Likeness {
            suite: record.suite.clone(),
            name: record.name.clone(),
            headline: results::headline(record).to_string(),
        })
    }

    /// Shows the latest news beside the count.
    pub fn progress(&mut self, news: &str) {
        let mut news = text::headline(news).into_owned();
        if self.failures > 0 {
            news = format!("{} failed, {news}", self.failures);
        }
        if !self.bar.is_hidden() {
            self.bar.set_message(text::harmless(&news).into_owned());
        } else if self.last_heartbeat.elapsed() > HEARTBEAT {
            self.last_heartbeat = Instant::now();
            let done = self.bar.position();
            let total = self.bar.length().unwrap_or_default();
            let elapsed = self.start.elapsed();
            terminal::status(
                "Running",
                format_args!("{done}/{total} after {elapsed:.0?}, {news}"),
            );
        }
    }

    /// `stopped` says that the run was cut short, which leaves no point in naming what is missing.
    pub fn finish(&self, progress: &Progress<'_>, digest: &Digest, rerun: &Rerun, stopped: bool) {
        self.bar.finish_and_clear();
        let catalog = progress.catalog;
        let mut shown = ShownSites::default();
        let mut reported = HashSet::new();
        for device in &progress.devices {
            let mut repeats = 0;
            // Ids sort by suite and name, so the failures of a family are neighbours.
            let failed: Vec<_> = device.failures.keys().copied().collect();
            for family in failed.chunk_by(|a, b| is_same_family(catalog, *a, *b)) {
                let mut news = family.to_vec();
                news.retain(|id| {
                    let likeness = self.likeness(&device.failures[id].record);
                    likeness.is_none_or(|it| reported.insert(it))
                });
                repeats += family.len() - news.len();
                if !news.is_empty() {
                    self.print_failures(catalog, device, &news, rerun, &mut shown);
                    print_shared_values(catalog, device, family);
                }
            }
            if repeats > 0 {
                let cases = counted(repeats, "case");
                say(format_args!(
                    "\n{cases} reported above failed alike on {}",
                    device.label()
                ));
            }
        }
        if self.failures > 0 {
            say("");
        }
        digest.print_warnings(self.verbose);
        if digest.header.shard.is_none() {
            note_skipped_families(catalog, progress.devices.iter().map(|it| it.partition));
        }
        for (device, counts) in std::iter::zip(&progress.devices, &digest.columns) {
            let missing = progress.missing(device);
            if !stopped {
                print_missing(catalog, device, &missing);
            }
            print_summary(device, counts, missing.len(), self.start.elapsed());
            print_skip_reasons(device);
        }
    }

    /// Reports `failed`, which are the failures of one family on `device`.
    fn print_failures(
        &self,
        catalog: &Catalog,
        device: &DeviceProgress<'_>,
        failed: &[CaseId],
        rerun: &Rerun,
        shown: &mut ShownSites,
    ) {
        let mut only_warned = 0;
        let mut repeats = 0;
        for (index, id) in failed.iter().enumerate() {
            let failure = &device.failures[id];
            let news = shown.add(&failure.record);
            if news == News::Repeat && !self.verbose {
                repeats += 1;
                continue;
            }
            let in_full = self.verbose || index < FULL_REPORTS_PER_FAMILY || news == News::NewSite;
            // One line of a test gives its warning to all of its cases.
            if !in_full && failure.record.kind == Some(FailureKind::Warning) {
                only_warned += 1;
                continue;
            }
            let command = rerun.command(catalog.case(*id), &failure.record);
            if self.verbose {
                failure.print_with_all_output(&command);
            } else {
                failure.print(in_full, &command);
            }
        }
        let family = catalog.family(failed[0]);
        if repeats > 0 {
            let cases = counted(repeats, "case");
            let label = &device.failures[&failed[0]].record.device;
            say(format_args!(
                "\n{cases} of {family} on {label} had only findings that are reported above"
            ));
        }
        if only_warned > 0 {
            let more = counted(only_warned, "more case");
            say(format_args!(
                "\nand {more} of {family} failed because of a warning"
            ));
        }
        if !self.verbose && failed.len() > FULL_REPORTS_PER_FAMILY {
            terminal::note("--verbose reports every failure in full");
        }
    }
}

fn print_plan(plan: &Plan, seeds: &Seeds) {
    let seeds = match seeds.starts()[..] {
        [(seed, 1)] => format!("seed {seed}"),
        [(seed, repeat)] => format!("{repeat} seeds from {seed}"),
        _ => "each with its own seeds".to_owned(),
    };
    for partition in &plan.partitions {
        let cases = counted(partition.runs.len(), "case");
        let device = &partition.device;
        terminal::status(
            "Testing",
            format_args!("{cases} on {} ({}), {seeds}", device.label, device.name),
        );
    }
}

fn progress_bar(total: u64, is_wanted: bool) -> ProgressBar {
    let bar = if is_wanted && total > 0 {
        ProgressBar::new(total)
    } else {
        ProgressBar::hidden()
    };
    // A hidden bar still keeps the count for the heartbeat.
    bar.set_length(total);
    let template = "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} {elapsed} {wide_msg}";
    if let Ok(style) = ProgressStyle::with_template(template) {
        bar.set_style(style.progress_chars("=> "));
    }
    bar.set_prefix("Running");
    bar.enable_steady_tick(BAR_TICK);
    bar
}

/// Prints the line for a case that has just ended.
fn announce(record: &Record) {
    say_marked(
        format_args!("{:>MARGIN$}", badge(record)),
        format_args!("[{:>8.3}s] {}", record.seconds, test_name(record)),
    );
    // A failure gets its whole report at the end.
    if !record.is_as_expected() {
        return;
    }
    let mut remarks = record.notes.clone();
    if record.status == Status::Skip {
        remarks.push(record.message.clone());
    }
    remarks.extend(record.expected.clone());
    remarks.extend(warning_lines(record));
    if !record.output.is_empty() {
        remarks.push(format!(
            "output:\n{}",
            indented(record.output.trim_end(), 2)
        ));
    }
    // They go as one text, so that many short ones are bounded as a long one is.
    let remarks = remarks.join("\n");
    if !remarks.is_empty() {
        say(indented(&remarks, MARGIN + 1));
    }
}

fn is_same_family(catalog: &Catalog, a: CaseId, b: CaseId) -> bool {
    a.suite == b.suite && catalog.family(a) == catalog.family(b)
}

/// Says what sets `failed`, the failures of one family on `device`, apart from its passes.
fn print_shared_values(catalog: &Catalog, device: &DeviceProgress<'_>, failed: &[CaseId]) {
    // The cases that time out may only be the first ones, which wait for the driver's compiler.
    let has_timed_out = |id| device.failures[id].record.status == Status::Timeout;
    if failed.iter().any(has_timed_out) {
        return;
    }
    let first = failed[0];
    let passed: Vec<_> = device
        .passed()
        .filter(|id| is_same_family(catalog, *id, first))
        .map(|id| catalog.case(id))
        .collect();
    let failed: Vec<_> = failed.iter().map(|id| catalog.case(*id)).collect();
    if let Some(explanation) = shared_values::explain(&failed, &passed) {
        let family = catalog.family(first);
        say_marked(
            format_args!("\n{}", style("Failures").for_stderr().bold()),
            format_args!("of {family} on {}: {explanation}", device.label()),
        );
    }
}

fn print_missing(catalog: &Catalog, device: &DeviceProgress<'_>, missing: &[CaseId]) {
    let mark = style("NO RESULT").for_stderr().red().bold();
    for id in missing.iter().take(MOST_MISSING) {
        let test = name::on_device(device.label(), catalog.case(*id).name);
        say_marked(format_args!("{mark:>MARGIN$}"), test);
    }
}

fn print_summary(
    device: &DeviceProgress<'_>,
    counts: &ColumnCounts,
    missing: usize,
    elapsed: Duration,
) {
    let seconds = elapsed.as_secs_f64();
    let mut line = format!(
        "[{seconds:>8.3}s] {}: {}",
        device.label(),
        counts.in_words()
    );
    if missing > 0 {
        line += &format!(", {missing} without a result");
    }
    words::print_summary(&line, device.failures.is_empty() && missing == 0);
}

fn print_skip_reasons(device: &DeviceProgress<'_>) {
    let skips = &device.partition.skips;
    let reasons = words::count_reasons(skips.iter().map(|(_, reason)| reason.as_str()));
    for (reason, count) in reasons.iter().take(MOST_SKIP_REASONS) {
        let line = format!("{count} skipped: {reason}");
        say(indented(&line, SKIP_REASON_INDENT));
    }
    if reasons.len() > MOST_SKIP_REASONS {
        let line = "`cargo gputest support` gives the other reasons";
        say(indented(line, SKIP_REASON_INDENT));
    }
}
