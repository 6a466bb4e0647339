//! Under `--sanitize`, which cases were sanitized, and why the others were not.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::coverage::Reason;
use gputest_metadata::record::{Record, Status};

use crate::terminal::{self, counted, say};

/// How many reasons are printed for a device. The results have them all.
const MOST_REASONS: usize = 10;

#[derive(Default)]
pub struct Reach {
    devices: BTreeMap<String, DeviceReach>,
}

/// Counts runs of cases, as the summary does.
#[derive(Default)]
struct DeviceReach {
    sanitized: usize,
    unsanitized: usize,
    allowing: usize,
    allowed: BTreeSet<String>,
    /// How many cases each reason holds for, and the first of their names.
    reasons: BTreeMap<String, (usize, String)>,
}

impl Reach {
    pub fn add(&mut self, record: &Record) {
        if record.status == Status::Skip {
            return;
        }
        let device = self.devices.entry(record.device.clone()).or_default();
        let ended = [Reason::Gap("it did not run to its end".to_owned())];
        let reasons = record
            .sanitizer
            .as_ref()
            .map_or(&ended[..], |coverage| &coverage.reasons);
        *if reasons.is_empty() {
            &mut device.sanitized
        } else {
            &mut device.unsanitized
        } += 1;
        for reason in reasons {
            let new = || (0, record.name.clone());
            let (count, first) = device.reasons.entry(reason.to_string()).or_insert_with(new);
            *count += 1;
            if record.name < *first {
                first.clone_from(&record.name);
            }
        }
        if let Some(coverage) = record
            .sanitizer
            .as_ref()
            .filter(|it| !it.allowed.is_empty())
        {
            device.allowing += 1;
            device.allowed.extend(coverage.allowed.iter().cloned());
        }
    }

    pub fn print(&self) {
        for (label, device) in &self.devices {
            let DeviceReach {
                sanitized,
                unsanitized,
                allowing,
                allowed,
                reasons,
            } = device;
            let mut line = format!("{label}: {sanitized} sanitized, {unsanitized} not sanitized");
            if *allowing > 0 {
                let kinds = Vec::from_iter(allowed.iter().map(String::as_str)).join(", ");
                line += &format!("; {allowing} with an allowance ({kinds})");
            }
            terminal::status("Sanitizer", line);
            let mut reasons = Vec::from_iter(reasons);
            reasons.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
            for (reason, (count, first)) in reasons.iter().take(MOST_REASONS) {
                let such_as = if *count == 1 { "" } else { "such as " };
                say(format_args!(
                    "{:13}{}, {such_as}{first}: {reason}",
                    "",
                    counted(*count, "case")
                ));
            }
            if reasons.len() > MOST_REASONS {
                say(format_args!(
                    "{:13}and {} more reasons",
                    "",
                    reasons.len() - MOST_REASONS
                ));
            }
        }
    }
}
