//! One case's line in the table of timings.

use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::record::Record;
use gputest_metadata::timing::{Clock, Timing};
use serde::Serialize;

/// A line of CSV, or an object of JSON.
#[derive(Serialize)]
pub struct TimingRow {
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
    pub baseline_seconds: Option<f64>,
    pub slower: bool,
    pub too_noisy: bool,
    /// It comes last, since a reader of CSV may know the columns by their numbers.
    elements_per_second: Option<f64>,
}

impl TimingRow {
    /// A row that has not been compared with a baseline.
    pub fn new(device: &Device, record: &Record, timing: &Timing) -> Self {
        let per_second = |amount: u64| amount as f64 / timing.median;
        Self {
            device: record.device.clone(),
            model: device.name.clone(),
            suite: record.suite.clone(),
            name: record.name.clone(),
            seconds: timing.median,
            spread: timing.spread(),
            samples: timing.samples,
            batch: timing.batch,
            clock: timing.clock,
            flops_per_second: timing.flops.map(per_second),
            bytes_per_second: timing.bytes.map(per_second),
            baseline_seconds: None,
            slower: false,
            too_noisy: false,
            elements_per_second: timing.elements.map(per_second),
        }
    }

    pub fn sort_key(&self) -> (&str, &str, &str) {
        (&self.device, &self.suite, &self.name)
    }

    pub fn test_name(&self) -> String {
        name::on_device(&self.device, &self.name)
    }

    /// Its line in the table for people.
    pub fn text(&self) -> String {
        let time = scaled(self.seconds, "s");
        // The spread reaches from one quartile to the other, so half of it lies on each side.
        let deviation = self.spread / 2.0 * 100.0;
        // Work is declared in one of these two units at most.
        let rate = rate_text(self.flops_per_second, "FLOP/s")
            + &rate_text(self.elements_per_second, "elem/s");
        let bytes = rate_text(self.bytes_per_second, "B/s");
        let change = self.change_text();
        let test = self.test_name();
        let mut line =
            format!("{time:>9} ±{deviation:>4.1}% {rate:>14} {bytes:>11} {change} {test}");
        if self.clock == Clock::Host {
            line += "  (host clock)";
        }
        line
    }

    /// How it compares with the baseline, if that has a timing for it.
    fn change_text(&self) -> String {
        let Some(old_seconds) = self.baseline_seconds else {
            return String::new();
        };
        let percent = growth(self.seconds, old_seconds) * 100.0;
        let mark = if self.slower {
            "SLOWER"
        } else if self.too_noisy {
            "NOISY"
        } else {
            ""
        };
        format!("{percent:>+7.1}% {mark:<6}")
    }
}

/// By what share the time has grown.
pub fn growth(new_seconds: f64, old_seconds: f64) -> f64 {
    new_seconds / old_seconds - 1.0
}

fn rate_text(rate: Option<f64>, unit: &str) -> String {
    match rate {
        Some(rate) => scaled(rate, unit),
        None => String::new(),
    }
}

/// Writes a number with four significant digits and an SI prefix.
pub fn scaled(number: f64, unit: &str) -> String {
    const PREFIXES: [&str; 9] = ["n", "µ", "m", "", "k", "M", "G", "T", "P"];
    /// The index of the empty prefix.
    const UNSCALED: i32 = 3;

    let thousands = (number.log10() / 3.0).floor();
    // The cast takes what is below the smallest prefix, zero included, to 0.
    let index = ((thousands + f64::from(UNSCALED)) as usize).min(PREFIXES.len() - 1);
    let number = number / 1e3f64.powi(index as i32 - UNSCALED);
    let decimals = if number < 10.0 {
        3
    } else if number < 100.0 {
        2
    } else {
        1
    };
    format!("{number:.decimals$} {}{unit}", PREFIXES[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_get_a_prefix() {
        let texts = [14.8e-6, 0.5, 2.0, 201.04e12, 0.0].map(|number| scaled(number, "s"));
        assert_eq!(
            texts,
            ["14.80 µs", "500.0 ms", "2.000 s", "201.0 Ts", "0.000 ns"]
        );
    }
}
