//! The timings of `perf` as a table, beside those of a baseline.

mod comparison;
mod row;

use gputest_metadata::device::Device;
use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};
use gputest_metadata::timing::Timing;

use comparison::{TimingFault, compare};
use row::{TimingRow, scaled};

use super::baseline::Baseline;
use super::words::some_of;
use crate::args::TableFormat;
use crate::error::Error;
use crate::results;
use crate::terminal::{self, counted};

/// A list of cases in a message names this many, and counts the rest.
const MOST_NAMED: usize = 5;

/// The timings of a run so far.
pub struct Timings {
    pub baseline: Option<Baseline>,
    format: TableFormat,
    rows: Vec<TimingRow>,
    /// How many cases passed and have no timed work.
    untimed: usize,
}

impl Timings {
    pub fn new(baseline: Option<Baseline>, format: TableFormat) -> Self {
        Self {
            baseline,
            format,
            rows: Vec::new(),
            untimed: 0,
        }
    }

    /// Fails the record if the baseline does not allow it.
    pub fn add(&mut self, device: &Device, record: &mut Record) {
        let old = self
            .baseline
            .as_ref()
            .and_then(|baseline| baseline.timing(device, record))
            .copied();
        let Some(timing) = record.timing else {
            self.add_untimed(record, old);
            return;
        };
        let mut row = TimingRow::new(device, record, &timing);
        if let Some(baseline) = &mut self.baseline {
            baseline.mark_renewed(device, record);
            if let Some(old) = old {
                let fault = compare(record, &timing, &old, baseline);
                record.baseline = Some(old);
                row.baseline_seconds = Some(old.median);
                row.slower = fault == Some(TimingFault::Slower);
                row.too_noisy = fault == Some(TimingFault::TooNoisy);
            } else {
                let note = "the baseline has no timing for this case";
                record.notes.push(note.to_owned());
            }
        }
        self.rows.push(row);
    }

    fn add_untimed(&mut self, record: &mut Record, old: Option<Timing>) {
        // Only a pass could have had a time.
        if record.status != Status::Pass {
            return;
        }
        let Some(old) = old else {
            self.untimed += 1;
            return;
        };
        // If this passed, removing `gpu.timed` would be a way round the baseline.
        let headline = format!(
            "the case has no `gpu.timed` work, but the baseline has a time of {} for it",
            scaled(old.median, "s")
        );
        let report = Diagnostic::new(headline)
            .help("time its work again, or write a new baseline by running without --baseline");
        results::fail(record, Some(FailureKind::Test), report);
    }

    /// Why these timings must not replace the baseline even if the run is green, if there is a reason.
    pub fn unfit_for_baseline(&self) -> Option<String> {
        if self.rows.iter().any(|row| row.too_noisy) {
            return Some("a timing is too noisy to judge".to_owned());
        }
        let lost = self.baseline.as_ref()?.not_renewed();
        if lost.is_empty() {
            return None;
        }
        Some(format!(
            "it would lose {} that this run lacks: {}",
            counted(lost.len(), "timing"),
            some_of(&lost, MOST_NAMED)
        ))
    }

    /// The error for a baseline that has judged none of the timings.
    pub fn lack_of_comparison(&self) -> Option<Error> {
        let baseline = self.baseline.as_ref()?;
        if !self.rows.is_empty() && self.compared() == 0 {
            Some(Error::BaselineUnrelated(baseline.path.clone()))
        } else {
            None
        }
    }

    /// How many timings have one in the baseline.
    fn compared(&self) -> usize {
        self.rows
            .iter()
            .filter(|row| row.baseline_seconds.is_some())
            .count()
    }

    /// Prints the table, and says which cases it lacks or could not compare.
    pub fn print(&mut self) -> Result<(), Error> {
        // Cases end in any order, and two tables should be easy to compare.
        self.rows.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        match self.format {
            TableFormat::Text => terminal::print_lines(self.rows.iter().map(TimingRow::text))?,
            TableFormat::Json => terminal::print_json(&self.rows)?,
            TableFormat::Csv => {
                let csv = self.csv().map_err(Error::system("write CSV"))?;
                terminal::print_lines(String::from_utf8_lossy(&csv).lines())?;
            }
        }
        self.print_notes();
        Ok(())
    }

    /// If nothing was timed or compared, that is an error, which says more than these notes would.
    fn print_notes(&self) {
        if !self.rows.is_empty() && self.untimed > 0 {
            let cases = counted(self.untimed, "case");
            terminal::note(format_args!("{cases} passed without any `gpu.timed` work"));
        }
        if self.compared() == 0 {
            return;
        }
        let uncompared: Vec<_> = self
            .rows
            .iter()
            .filter(|row| row.baseline_seconds.is_none())
            .map(TimingRow::test_name)
            .collect();
        if !uncompared.is_empty() {
            terminal::note(format_args!(
                "the baseline has no timing for {}: {}",
                counted(uncompared.len(), "case"),
                some_of(&uncompared, MOST_NAMED)
            ));
        }
    }

    fn csv(&self) -> std::io::Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        for row in &self.rows {
            csv.serialize(row)?;
        }
        csv.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A passing case beside a baseline of one second. Both have the same spread.
    fn judged(seconds: Option<f64>, spread: f64) -> Record {
        let timing = |median: f64| Timing {
            median,
            low: median,
            high: median * (1.0 + spread),
            ..Timing::default()
        };
        let device = Device::default();
        let mut record = Record {
            status: Status::Pass,
            timing: seconds.map(timing),
            ..Record::default()
        };
        let mut baseline = Baseline::default();
        baseline.threshold = 0.05;
        baseline.add(
            &device,
            &Record {
                timing: Some(timing(1.0)),
                ..Record::default()
            },
        );
        Timings::new(Some(baseline), TableFormat::Text).add(&device, &mut record);
        record
    }

    #[test]
    fn a_little_noise_excuses_a_slower_case_and_much_does_not() {
        for (seconds, spread) in [(1.04, 0.0), (1.2, 0.12), (1.04, 2.0), (0.5, 2.0)] {
            assert_eq!(
                judged(Some(seconds), spread).status,
                Status::Pass,
                "{seconds} {spread}"
            );
        }
        for (seconds, spread, words) in [
            (
                Some(1.2),
                0.0,
                "allows: 1.200 s, where the baseline has 1.000 s (+20.0%)",
            ),
            (Some(1.2), 0.13, "too noisy to judge"),
            (Some(3.04), 2.0, "too noisy to judge: 3.040 s"),
            (None, 0.0, "has no `gpu.timed` work"),
        ] {
            let record = judged(seconds, spread);
            assert_eq!(record.status, Status::Fail);
            assert!(record.message.contains(words), "{}", record.message);
            assert!(record.diagnostic.unwrap().headline.contains(words));
        }
    }
}
