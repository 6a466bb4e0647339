//! Whether a timing passes beside the baseline's.

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::record::Record;
use gputest_metadata::timing::Timing;
use gputest_metadata::warning::Warning;

use super::row::{growth, scaled};
use crate::report::baseline::Baseline;
use crate::results::{self, strict};

/// The most that the spreads of two timings may come to, and still excuse a slower one.
const MOST_NOISE: f64 = 0.25;

/// Why a timing does not pass beside its baseline.
#[derive(Clone, Copy, PartialEq)]
pub enum TimingFault {
    Slower,
    TooNoisy,
}

/// Says what is wrong with `new`, if anything is. `threshold` is how much slower it may be, as a share.
fn find_fault(new: &Timing, old: &Timing, threshold: f64) -> Option<TimingFault> {
    if new.is_slower_than(old, threshold) {
        return Some(TimingFault::Slower);
    }
    // Past the threshold, only the noise has let it pass, and enough noise would hide any slowdown.
    if growth(new.median, old.median) <= threshold || noise(new, old) <= MOST_NOISE {
        None
    } else {
        Some(TimingFault::TooNoisy)
    }
}

/// The share by which two timings may differ from noise alone.
fn noise(new: &Timing, old: &Timing) -> f64 {
    new.spread() + old.spread()
}

fn fault_report(fault: TimingFault, new: &Timing, old: &Timing, threshold: f64) -> Diagnostic {
    let (what, help) = match fault {
        TimingFault::Slower => (
            "the case is slower than the baseline allows",
            "if that is intended, write a new baseline by running `perf` without --baseline",
        ),
        TimingFault::TooNoisy => (
            "the timing is too noisy to judge",
            "time the baseline and this run again on a quiet device, or use `perf --allow-noisy`",
        ),
    };
    let headline = format!(
        "{what}: {}, where the baseline has {} ({:+.1}%)",
        scaled(new.median, "s"),
        scaled(old.median, "s"),
        growth(new.median, old.median) * 100.0
    );
    let limits = format!(
        "the threshold is {:.1}%, and the spreads of the two timings add up to {:.1}%",
        threshold * 100.0,
        noise(new, old) * 100.0
    );
    Diagnostic::new(headline)
        .with(Label::Note, limits)
        .help(help)
}

/// Compares a case's timing with the baseline's, and fails the case or warns about it if need be.
pub fn compare(
    record: &mut Record,
    new: &Timing,
    old: &Timing,
    baseline: &Baseline,
) -> Option<TimingFault> {
    let fault = find_fault(new, old, baseline.threshold)?;
    let mut report = fault_report(fault, new, old, baseline.threshold);
    if fault == TimingFault::TooNoisy && baseline.allows_noise {
        // The user has taken that advice.
        report.details.retain(|detail| detail.label != Label::Help);
        record
            .warnings
            .push(Warning::new(strict::NOISY, report.to_string()));
    } else if record.is_as_expected() {
        // A case that has failed already keeps its own report.
        results::fail(record, None, report);
    }
    Some(fault)
}
