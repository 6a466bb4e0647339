//! Under `--sanitize`, which cases were sanitized, why the others were not, and where faults were found.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::record::{Record, Status};

use super::sites::SiteCounts;
use super::words::MARGIN;
use crate::terminal::{self, counted, say};

/// How many reasons are printed for a device. The results have them all.
const MOST_REASONS: usize = 10;

/// How many cases were sanitized on each device.
#[derive(Default)]
pub struct SanitizerCounts {
    by_label: BTreeMap<String, DeviceCounts>,
    sites: SiteCounts,
}

/// Counts runs of cases, as the summary does.
#[derive(Default)]
struct DeviceCounts {
    sanitized: usize,
    unsanitized: usize,
    /// How many allow some kind of fault.
    allowing: usize,
    /// The kinds of fault that any of them allows.
    allowed: BTreeSet<String>,
    /// The cases that were not sanitized, by reason. A case may have several.
    reasons: BTreeMap<String, Affected>,
}

/// The cases that one reason holds for.
struct Affected {
    count: usize,
    /// The first by name, so that the example does not depend on the order in which cases ended.
    example: String,
}

impl SanitizerCounts {
    pub fn add(&mut self, record: &Record) {
        if record.status != Status::Skip {
            let counts = self.by_label.entry(record.device.clone()).or_default();
            counts.add(record);
        }
        self.sites.add(record);
    }

    pub fn print(&self) {
        for (label, counts) in &self.by_label {
            counts.print_totals(label);
            counts.print_reasons();
        }
        self.sites.print();
    }
}

/// Why a case that has run under `--sanitize` does not count as sanitized. It does if there is no reason.
pub fn reasons_against(record: &Record) -> Vec<String> {
    match &record.sanitizer {
        Some(coverage) => coverage.reasons.iter().map(ToString::to_string).collect(),
        // A case that crashed or timed out never said how far the sanitizer had got.
        None => vec!["it did not run to its end".to_owned()],
    }
}

impl DeviceCounts {
    fn add(&mut self, record: &Record) {
        let reasons = reasons_against(record);
        if reasons.is_empty() {
            self.sanitized += 1;
        } else {
            self.unsanitized += 1;
        }
        for reason in reasons {
            self.add_reason(reason, &record.name);
        }
        if let Some(coverage) = &record.sanitizer
            && !coverage.allowed.is_empty()
        {
            self.allowing += 1;
            self.allowed.extend(coverage.allowed.iter().cloned());
        }
    }

    fn add_reason(&mut self, reason: String, name: &str) {
        let affected = self.reasons.entry(reason).or_insert_with(|| Affected {
            count: 0,
            example: name.to_owned(),
        });
        affected.count += 1;
        if name < affected.example.as_str() {
            affected.example = name.to_owned();
        }
    }

    fn print_totals(&self, label: &str) {
        let mut line = format!(
            "{label}: {} sanitized, {} not sanitized",
            self.sanitized, self.unsanitized
        );
        if self.allowing > 0 {
            let kinds: Vec<_> = self.allowed.iter().map(String::as_str).collect();
            let cases = counted(self.allowing, "case");
            line += &format!("; {cases} chose to allow {}", kinds.join(", "));
        }
        terminal::status("Sanitizer", line);
    }

    fn print_reasons(&self) {
        let indent = " ".repeat(MARGIN + 1);
        let mut reasons = Vec::from_iter(&self.reasons);
        reasons.sort_by_key(|(_, affected)| Reverse(affected.count));
        for (reason, Affected { count, example }) in reasons.iter().take(MOST_REASONS) {
            let cases = counted(*count, "case");
            let such_as = if *count == 1 { "" } else { "such as " };
            say(format_args!(
                "{indent}{cases}, {such_as}{example}: {reason}"
            ));
        }
        if reasons.len() > MOST_REASONS {
            let more = counted(reasons.len() - MOST_REASONS, "more reason");
            say(format_args!("{indent}and {more}"));
        }
    }
}
