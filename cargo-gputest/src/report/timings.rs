//! The timings of `perf` as a table, beside those of a baseline.

use std::collections::HashMap;
use std::path::Path;

use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::record::{Record, Status};
use gputest_metadata::timing::{Clock, Timing};
use serde::Serialize;

use crate::args::TableFormat;
use crate::error::Error;
use crate::results::Reader;
use crate::terminal;

/// Earlier timings, by class of device, suite and name. Labels differ between machines.
#[derive(Default)]
pub struct Baseline {
    timings: HashMap<[String; 3], Timing>,
    threshold: f64,
}

pub struct Timings {
    baseline: Baseline,
    rows: Vec<Row>,
    untimed: usize,
}

pub struct Counts {
    pub timed: usize,
    /// Those that passed and have no timed work.
    pub untimed: usize,
    pub compared: usize,
    pub slower: usize,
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
}

impl Baseline {
    pub fn read(path: &Path, threshold: f64) -> Result<Self, Error> {
        let mut reader = Reader::open(path)?;
        let mut timings = HashMap::new();
        while let Some(record) = reader.next().transpose()? {
            let device = reader.header.devices.iter().find(|device| device.label == record.device);
            timings.extend(device.map(|device| key(device, &record)).zip(record.timing));
        }
        Ok(Self { timings, threshold })
    }
}

fn key(device: &Device, record: &Record) -> [String; 3] {
    [device.class(), record.suite.clone(), record.name.clone()]
}

impl Timings {
    pub fn new(baseline: Baseline) -> Self {
        Self { baseline, rows: Vec::new(), untimed: 0 }
    }

    pub fn add(&mut self, device: &Device, record: &Record) {
        let Some(timing) = record.timing else {
            self.untimed += usize::from(record.status == Status::Pass);
            return;
        };
        let earlier = self.baseline.timings.get(&key(device, record));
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
            baseline_seconds: earlier.map(|earlier| earlier.median),
            slower: earlier.is_some_and(|old| timing.is_slower_than(old, self.baseline.threshold)),
        });
    }

    pub fn counts(&self) -> Counts {
        let count = |test: fn(&Row) -> bool| self.rows.iter().filter(|row| test(row)).count();
        Counts {
            timed: self.rows.len(),
            untimed: self.untimed,
            compared: count(|row| row.baseline_seconds.is_some()),
            slower: count(|row| row.slower),
        }
    }

    pub fn print(&mut self, format: TableFormat) -> Result<(), Error> {
        self.rows.sort_by_cached_key(|row| [&row.device, &row.suite, &row.name].map(String::clone));
        match format {
            TableFormat::Text => terminal::print_lines(self.rows.iter().map(Row::text)),
            TableFormat::Json => terminal::print_json(&self.rows),
            TableFormat::Csv => {
                let mut csv = csv::Writer::from_writer(std::io::stdout().lock());
                let written = self.rows.iter().try_for_each(|row| csv.serialize(row));
                let written = written.map_err(Into::into).and_then(|()| csv.flush());
                written.map_err(Error::system("write to stdout"))
            }
        }
    }
}

impl Row {
    fn text(&self) -> String {
        let rates = [(self.flops_per_second, "FLOP/s"), (self.bytes_per_second, "B/s")];
        let [flops, bytes] =
            rates.map(|(rate, unit)| rate.map(|rate| scaled(rate, unit)).unwrap_or_default());
        let change = self.baseline_seconds.map(|earlier| {
            let verdict = if self.slower { "SLOWER" } else { "" };
            format!("{:>+7.1}% {verdict:<6}", (self.seconds / earlier - 1.0) * 100.0)
        });
        format!(
            "{:>9} ±{:>4.1}% {flops:>14} {bytes:>11} {} {}{}",
            scaled(self.seconds, "s"),
            self.spread * 50.0,
            change.unwrap_or_default(),
            name::on_device(&self.device, &self.name),
            if self.clock == Clock::Host { "  (host clock)" } else { "" },
        )
    }
}

/// Four significant digits, with an SI prefix.
fn scaled(number: f64, unit: &str) -> String {
    const PREFIXES: [&str; 9] = ["n", "µ", "m", "", "k", "M", "G", "T", "P"];
    let index = (((number.log10() + 9.0) / 3.0) as usize).min(PREFIXES.len() - 1);
    let number = number / 1e3f64.powi(index as i32 - 3);
    let decimals = 1 + [100.0, 10.0].iter().filter(|&&bound| number < bound).count();
    format!("{number:.decimals$} {}{unit}", PREFIXES[index])
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_get_a_prefix() {
        let scaled = [14.8e-6, 0.5, 2.0, 201.04e12, 0.0].map(|number| super::scaled(number, "s"));
        assert_eq!(scaled, ["14.80 µs", "500.0 ms", "2.000 s", "201.0 Ts", "0.000 ns"]);
    }
}
