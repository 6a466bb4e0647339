//! The summary of `fuzz`: how much was tried, and all that was set apart rather than judged.

use std::collections::BTreeMap;
use std::time::Duration;

use gputest_metadata::record::Record;

use super::rerun::Rerun;
use super::words::{self, MARGIN};
use crate::results;
use crate::search::{Outcome, TestReport};
use crate::terminal::{self, counted, indented, say};

/// Without `--verbose`, so many tests of each kind are named.
const MOST_TESTS: usize = 10;

/// What has come of the tests on each device, by its label.
#[derive(Default)]
pub struct FuzzSummary(BTreeMap<String, DeviceSummary>);

#[derive(Default)]
struct DeviceSummary {
    time: Duration,
    findings: usize,
    tests: Vec<TestSummary>,
}

struct TestSummary {
    family: String,
    /// How many names have had each outcome, with the first of them.
    tallies: BTreeMap<Outcome, (usize, Record)>,
    has_finding: bool,
    reach: Vec<(String, u64)>,
    unvaried_keys: Vec<String>,
    /// Why no name beyond its declared ones could be tried, should that be so.
    obstacle: String,
}

impl FuzzSummary {
    pub fn add(&mut self, device: &str, report: &TestReport) {
        let summary = self.0.entry(device.to_owned()).or_default();
        summary.findings += report.findings.len();
        let tallies = report.tallies.iter();
        summary.tests.push(TestSummary {
            family: report.family.clone(),
            tallies: tallies
                .map(|(&outcome, it)| (outcome, (it.count, it.example.clone())))
                .collect(),
            has_finding: !report.findings.is_empty(),
            reach: report.reach.clone(),
            unvaried_keys: report.unvaried_keys.clone(),
            obstacle: report.obstacle.clone(),
        });
    }

    pub fn add_time(&mut self, device: &str, time: Duration) {
        self.0.entry(device.to_owned()).or_default().time += time;
    }

    /// Whether any name that no test declares has had a verdict.
    pub fn has_judged_any(&self) -> bool {
        let mut tests = self.0.values().flat_map(|device| &device.tests);
        tests.any(TestSummary::is_judged)
    }

    pub fn print(&self, rerun: &Rerun, is_verbose: bool) {
        let most = if is_verbose { usize::MAX } else { MOST_TESTS };
        for (label, device) in &self.0 {
            device.print_doubts(rerun, most);
            say("");
            device.print_counts(label);
            device.print_tests(most);
        }
    }
}

impl DeviceSummary {
    fn with_outcome(&self, outcome: Outcome) -> impl Iterator<Item = &(usize, Record)> {
        self.tests
            .iter()
            .filter_map(move |test| test.tallies.get(&outcome))
    }

    fn print_doubts(&self, rerun: &Rerun, most: usize) {
        for (count, example) in self.with_outcome(Outcome::InDoubt).take(most) {
            say("");
            terminal::note(format_args!(
                "only the tolerance is in doubt at {}, such as {}: rounding could be the cause, so it is no finding",
                counted(*count, "name"),
                words::test_name(example),
            ));
            let start: Vec<_> = example.message.lines().take(3).collect();
            say(indented(&start.join("\n"), 2));
            say(format_args!(
                "  to see it: {}",
                rerun.adhoc_command(example)
            ));
        }
    }

    fn print_counts(&self, label: &str) {
        let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
        for (&outcome, (count, _)) in self.tests.iter().flat_map(|test| &test.tallies) {
            *counts.entry(outcome).or_default() += count;
        }
        let count = |outcome| counts.get(&outcome).copied().unwrap_or(0);
        let mut line = format!(
            "[{:8.3}s] {label}: {} in {}: {} passed, {}",
            self.time.as_secs_f64(),
            counted(counts.values().sum(), "new name"),
            counted(self.tests.len(), "test"),
            count(Outcome::Passed),
            counted(self.findings, "finding"),
        );
        for (outcome, words) in [
            (Outcome::InDoubt, "in doubt"),
            (Outcome::Expected, "failed as expected"),
        ] {
            if count(outcome) > 0 {
                line += &format!(", {} {words}", count(outcome));
            }
        }
        words::print_summary(&line, self.findings == 0);

        for (&outcome, &count) in &counts {
            // The example is from the test that has the most.
            if let Outcome::Refused(refusal) = outcome
                && let Some((_, example)) =
                    self.with_outcome(outcome).max_by_key(|(count, _)| count)
            {
                let reason = reason_for(example);
                let words = refusal.words();
                say(format_args!(
                    "{:MARGIN$} {count} not judged, since {words}, such as {}: {reason}",
                    "", example.name
                ));
            }
        }
    }

    fn print_tests(&self, most: usize) {
        let (judged, unjudged): (Vec<_>, Vec<_>) = self.tests.iter().partition(|it| it.is_judged());
        if judged.len() <= most {
            for test in judged {
                say(format_args!("{:MARGIN$} {}", "", test.line()));
            }
        }
        for test in unjudged.iter().take(most) {
            let mut reason = test.obstacle.as_str();
            if !test.tallies.is_empty() {
                reason = "none of the names that were tried could be judged";
            }
            terminal::warning(format_args!(
                "{} was not tested beyond its declared cases: {reason}",
                test.family
            ));
        }
        if unjudged.len() > most {
            let more = counted(unjudged.len() - most, "more test");
            terminal::warning(format_args!(
                "the same holds for {more}, which --verbose names"
            ));
        }
    }
}

impl TestSummary {
    fn is_judged(&self) -> bool {
        self.has_finding || self.tallies.contains_key(&Outcome::Passed)
    }

    /// Says how far its search has gone.
    fn line(&self) -> String {
        let tried = self.tallies.values().map(|(count, _)| count).sum();
        let mut line = format!("{}: {}", self.family, counted(tried, "name"));
        for (key, value) in &self.reach {
            line += &format!(", {key} up to {value}");
        }
        if self.reach.is_empty() && !self.has_finding {
            line += ", at its declared sizes";
        }
        if !self.unvaried_keys.is_empty() {
            line += &format!("; not varied: {}", self.unvaried_keys.join(", "));
        }
        line
    }
}

/// Why a name was refused, in one line.
fn reason_for(record: &Record) -> String {
    let headline = results::headline(record);
    let only_introduces = headline.ends_with(':') || headline.ends_with("cannot be built");
    match record.message.lines().nth(1) {
        Some(next) if only_introduces => next.trim().to_owned(),
        _ => headline.into_owned(),
    }
}
