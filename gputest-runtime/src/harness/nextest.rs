//! The harness's one door to nextest: what it tells a test's process through the environment.

use std::env;
use std::path::PathBuf;

/// The variables that nextest sets anew for each test. A warm process must not keep the first
/// case's, so they travel in its job.
pub const PER_CASE_VARIABLES: [&str; 5] = [
    "NEXTEST_TEST_NAME",
    "NEXTEST_ATTEMPT",
    "NEXTEST_ATTEMPT_ID",
    "NEXTEST_TOTAL_ATTEMPTS",
    "NEXTEST_STRESS_CURRENT",
];

/// The name of nextest's own process.
pub const PROCESS_NAME: &str = "cargo-nextest";

pub fn suite() -> Option<String> {
    text("NEXTEST_BINARY_ID")
}

pub fn test_name() -> Option<String> {
    text("NEXTEST_TEST_NAME")
}

/// Which attempt this is, from 1, and how many there may be.
pub fn attempt() -> (u64, u64) {
    (
        number("NEXTEST_ATTEMPT").unwrap_or(1),
        number("NEXTEST_TOTAL_ATTEMPTS").unwrap_or(1),
    )
}

/// Counts the rounds of a stress run, from 0.
pub fn repetition() -> u64 {
    number("NEXTEST_STRESS_CURRENT").unwrap_or(0)
}

/// A text that no other test running at this moment has.
pub fn slot() -> String {
    // Each group counts its slots from 0, and a test outside any group has only a global slot.
    let in_group = text("NEXTEST_TEST_GROUP_SLOT").filter(|slot| slot != "none");
    let slot = in_group.or_else(|| text("NEXTEST_TEST_GLOBAL_SLOT"));
    format!(
        "{} {}",
        text("NEXTEST_TEST_GROUP").unwrap_or_default(),
        slot.unwrap_or_default()
    )
}

/// Whether nextest is known to have been given `--no-capture`.
pub fn shows_output() -> bool {
    text("NEXTEST_NO_CAPTURE").is_some_and(|value| value == "true")
}

pub fn run_id() -> String {
    text("NEXTEST_RUN_ID").unwrap_or_default()
}

pub fn workspace_root() -> Option<PathBuf> {
    env::var_os("NEXTEST_WORKSPACE_ROOT").map(PathBuf::from)
}

fn text(variable: &str) -> Option<String> {
    env::var(variable).ok()
}

fn number(variable: &str) -> Option<u64> {
    text(variable)?.parse().ok()
}
