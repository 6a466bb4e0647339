//! Parsers for the values of flags. clap prints each error after the flag and the value it got.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

/// The subgroup sizes that WebGPU allows.
const SUBGROUP_WIDTHS: RangeInclusive<u32> = 4..=128;

/// In seconds, from the millisecond in which nextest is told a timeout, to a year.
const TIMEOUTS: RangeInclusive<f64> = 0.001..=365.0 * 24.0 * 3600.0;

pub fn subgroup_width(text: &str) -> Result<u32, &'static str> {
    match text.trim().parse::<u32>() {
        Ok(width) if width.is_power_of_two() && SUBGROUP_WIDTHS.contains(&width) => Ok(width),
        _ => Err("a subgroup width is a power of two from 4 to 128"),
    }
}

/// Parses `--jobs` under `perf`, which takes only 1.
pub fn perf_jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    if text != "1" {
        return Err("a timed case needs its device to itself, so leave out --jobs");
    }
    Ok(NonZeroUsize::MIN)
}

/// Parses `--sanitize` under `perf`, which refuses it.
pub fn perf_sanitize(text: &str) -> Result<bool, &'static str> {
    // clap passes "false" for a switch that is absent.
    if text != "false" {
        return Err(
            "the time of an instrumented kernel would mean nothing, so leave out --sanitize",
        );
    }
    Ok(false)
}

/// Parses `--coverage` under `perf`, which refuses it.
pub fn perf_coverage(_: &str) -> Result<PathBuf, &'static str> {
    Err("the time of an instrumented kernel would mean nothing, so leave out --coverage")
}

/// Parses `--watch` under `perf`, which refuses it.
pub fn perf_watch(text: &str) -> Result<bool, &'static str> {
    if text != "false" {
        return Err(
            "a timing needs a quiet machine, and an editor and a build are not, so leave out --watch",
        );
    }
    Ok(false)
}

/// Parses a percentage into a fraction: `5` and `5%` are both 0.05.
pub fn percentage(text: &str) -> Result<f64, &'static str> {
    match text.trim().trim_end_matches('%').parse::<f64>() {
        Ok(percent) if percent.is_finite() && percent >= 0.0 => Ok(percent / 100.0),
        _ => Err("give a percentage, such as 5"),
    }
}

pub fn seed(text: &str) -> Result<u64, &'static str> {
    match text.trim() {
        // 32 bits are short enough to type, and exact for JSON readers that hold numbers as doubles.
        "random" => Ok(RandomState::new().hash_one(()) >> 32),
        number => number
            .parse()
            .map_err(|_| "give a whole number, or `random`"),
    }
}

pub fn timeout(text: &str) -> Result<Duration, &'static str> {
    match text.trim().parse::<f64>() {
        Ok(seconds) if TIMEOUTS.contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("give a number of seconds that is at least 0.001 and at most a year"),
    }
}

pub fn reason(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        return Err("say why these results are expected");
    }
    Ok(text.to_owned())
}
