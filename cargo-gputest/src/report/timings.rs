//! The timings of `perf` as a table, beside those of a baseline.

use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};
use gputest_metadata::timing::{Clock, Timing};
use gputest_metadata::warning::Warning;
use serde::Serialize;

use super::baseline::Baseline;
use crate::args::TableFormat;
use crate::error::Error;
use crate::results::strict;
use crate::terminal::{self, counted};

/// The most that the spreads of two timings may come to, and still excuse a slower one.
const MOST_NOISE: f64 = 0.25;

pub struct Timings {
    pub baseline: Option<Baseline>,
    format: TableFormat,
    rows: Vec<Row>,
    /// How many cases passed and have no timed work.
    untimed: usize,
}

/// A line of CSV, or an object of JSON.
#[derive(Serialize)]
struct Row {
    device: String,
    model: String,
    suite: String,
    name: String,
    seconds: f64,
    spread: f64,
    samples: usize,
    batch: usize,
    clock: Clock,
    flops_per_second: Option<f64>,
    bytes_per_second: Option<f64>,
    baseline_seconds: Option<f64>,
    slower: bool,
    too_noisy: bool,
}

/// Why a timing does not pass beside its baseline.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Slower,
    TooNoisy,
}

/// What is wrong with `new`, if anything is, and the report of it.
fn judge(new: &Timing, old: &Timing, threshold: f64) -> Option<(Fault, String)> {
    let growth = new.median / old.median - 1.0;
    let noise = new.spread() + old.spread();
    let (fault, verdict) = if new.is_slower_than(old, threshold) {
        (Fault::Slower, "slower than the baseline allows")
    } else if growth <= threshold || noise <= MOST_NOISE {
        return None;
    } else {
        (Fault::TooNoisy, "too noisy to judge")
    };
    let [now, before] = [new, old].map(|timing| scaled(timing.median, "s"));
    let [growth, threshold, noise] = [growth, threshold, noise].map(|share| share * 100.0);
    let report = format!(
        "{verdict}: {now}, where the baseline has {before} ({growth:+.1}%)\n\
         the threshold is {threshold:.1}%, and the two spreads come to {noise:.1}%\n\
         only `perf --baseline` repeats this comparison"
    );
    Some((fault, report))
}

/// A case that has failed already keeps its own report.
fn fail(record: &mut Record, kind: Option<FailureKind>, message: String) {
    if record.is_as_expected() {
        (record.status, record.expected) = (Status::Fail, None);
        (record.kind, record.message) = (kind, message);
    }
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
        let baseline = self.baseline.as_ref();
        let earlier = baseline.and_then(|baseline| baseline.timing(device, record));
        let Some(timing) = record.timing else {
            match earlier {
                _ if record.status != Status::Pass => {}
                None => self.untimed += 1,
                Some(old) => {
                    let before = scaled(old.median, "s");
                    let report =
                        format!("has no `gpu.timed` work, where the baseline has {before}");
                    fail(record, Some(FailureKind::Test), report);
                }
            }
            return;
        };
        let mut fault = None;
        if let Some((baseline, old)) = baseline.zip(earlier)
            && let Some((found, report)) = judge(&timing, old, baseline.threshold)
        {
            fault = Some(found);
            if found == Fault::TooNoisy && baseline.allows_noise {
                record.warnings.push(Warning::new(strict::NOISY, report));
            } else {
                fail(record, None, report);
            }
        }
        let baseline_seconds = earlier.map(|earlier| earlier.median);
        if let Some(baseline) = &mut self.baseline {
            baseline.mark_renewed(device, record);
            if baseline_seconds.is_none() {
                record
                    .notes
                    .push("the baseline has no timing for this case".to_owned());
            }
        }
        let rate = |amount: Option<u64>| amount.map(|amount| amount as f64 / timing.median);
        self.rows.push(Row {
            device: record.device.clone(),
            model: device.name.clone(),
            suite: record.suite.clone(),
            name: record.name.clone(),
            seconds: timing.median,
            spread: timing.spread(),
            samples: timing.samples,
            batch: timing.batch,
            clock: timing.clock,
            flops_per_second: rate(timing.flops),
            bytes_per_second: rate(timing.bytes),
            baseline_seconds,
            slower: fault == Some(Fault::Slower),
            too_noisy: fault == Some(Fault::TooNoisy),
        });
    }

    /// Why they must not replace the baseline even if the run is green, if there is a reason.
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
            some_of(&lost)
        ))
    }

    /// The error for a baseline that has judged none of the timings.
    pub fn lack_of_comparison(&self) -> Option<Error> {
        let baseline = self.baseline.as_ref()?;
        let is_unrelated = !self.rows.is_empty() && self.compared() == 0;
        is_unrelated.then(|| Error::BaselineUnrelated(baseline.path.clone()))
    }

    fn compared(&self) -> usize {
        self.rows
            .iter()
            .filter(|row| row.baseline_seconds.is_some())
            .count()
    }

    /// Prints the table, and says which cases it lacks or could not compare.
    pub fn print(&mut self) -> Result<(), Error> {
        self.rows
            .sort_by_cached_key(|row| [&row.device, &row.suite, &row.name].map(String::clone));
        match self.format {
            TableFormat::Text => terminal::print_lines(self.rows.iter().map(Row::text))?,
            TableFormat::Json => terminal::print_json(&self.rows)?,
            TableFormat::Csv => {
                let csv = self.csv().map_err(Error::system("write CSV"))?;
                terminal::print_lines(String::from_utf8_lossy(&csv).lines())?;
            }
        }
        if !self.rows.is_empty() && self.untimed > 0 {
            let cases = counted(self.untimed, "case");
            terminal::note(format_args!("{cases} passed without any `gpu.timed` work"));
        }
        if (1..self.rows.len()).contains(&self.compared()) {
            let new = self
                .rows
                .iter()
                .filter(|row| row.baseline_seconds.is_none());
            let names = Vec::from_iter(new.map(|row| name::on_device(&row.device, &row.name)));
            let cases = counted(names.len(), "case");
            terminal::note(format_args!(
                "the baseline has no timing for {cases}: {}",
                some_of(&names)
            ));
        }
        Ok(())
    }

    fn csv(&self) -> std::io::Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        self.rows.iter().try_for_each(|row| csv.serialize(row))?;
        csv.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

impl Row {
    fn text(&self) -> String {
        let rates = [
            (self.flops_per_second, "FLOP/s"),
            (self.bytes_per_second, "B/s"),
        ];
        let [flops, bytes] =
            rates.map(|(rate, unit)| rate.map(|rate| scaled(rate, unit)).unwrap_or_default());
        let change = self.baseline_seconds.map(|earlier| {
            let verdict = match () {
                () if self.slower => "SLOWER",
                () if self.too_noisy => "NOISY",
                () => "",
            };
            format!(
                "{:>+7.1}% {verdict:<6}",
                (self.seconds / earlier - 1.0) * 100.0
            )
        });
        format!(
            "{:>9} ±{:>4.1}% {flops:>14} {bytes:>11} {} {}{}",
            scaled(self.seconds, "s"),
            self.spread * 50.0,
            change.unwrap_or_default(),
            name::on_device(&self.device, &self.name),
            if self.clock == Clock::Host {
                "  (host clock)"
            } else {
                ""
            },
        )
    }
}

/// The first few names, and how many more there are.
fn some_of(names: &[String]) -> String {
    const MOST_NAMED: usize = 5;
    if names.len() <= MOST_NAMED {
        return names.join(", ");
    }
    format!(
        "{} and {} more",
        names[..MOST_NAMED].join(", "),
        names.len() - MOST_NAMED
    )
}

/// Four significant digits, with an SI prefix.
fn scaled(number: f64, unit: &str) -> String {
    const PREFIXES: [&str; 9] = ["n", "µ", "m", "", "k", "M", "G", "T", "P"];
    let index = (((number.log10() + 9.0) / 3.0) as usize).min(PREFIXES.len() - 1);
    let number = number / 1e3f64.powi(index as i32 - 3);
    let decimals = 1 + [100.0, 10.0]
        .iter()
        .filter(|&&bound| number < bound)
        .count();
    format!("{number:.decimals$} {}{unit}", PREFIXES[index])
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
            let Record {
                status, message, ..
            } = judged(seconds, spread);
            assert!(
                status == Status::Fail && message.contains(words),
                "{status}: {message}"
            );
        }
    }

    #[test]
    fn numbers_get_a_prefix() {
        let texts = [14.8e-6, 0.5, 2.0, 201.04e12, 0.0].map(|number| scaled(number, "s"));
        assert_eq!(
            texts,
            ["14.80 µs", "500.0 ms", "2.000 s", "201.0 Ts", "0.000 ns"]
        );
    }
}
