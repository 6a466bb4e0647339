//! What nextest tells a test's process through the environment. No other module knows its variables.

use std::env;
use std::path::PathBuf;

/// The variables that nextest sets anew for each test. A warm process must not keep the first
/// case's, so those that we need travel in its job.
pub const PER_CASE_VARIABLES: [&str; 7] = [
    "NEXTEST_TEST_NAME",
    "NEXTEST_ATTEMPT",
    "NEXTEST_ATTEMPT_ID",
    "NEXTEST_TOTAL_ATTEMPTS",
    "NEXTEST_STRESS_CURRENT",
    "NEXTEST_TEST_GLOBAL_SLOT",
    "NEXTEST_TEST_GROUP_SLOT",
];

/// The name of nextest's own process.
pub const PROCESS_NAME: &str = "cargo-nextest";

/// The id of this binary, such as `kernels::gpu`.
pub fn suite() -> Option<String> {
    text("NEXTEST_BINARY_ID")
}

/// The name of the test that this process was started for.
pub fn test_name() -> Option<String> {
    text("NEXTEST_TEST_NAME")
}

/// Which attempt at the test this is, from 1.
pub fn attempt() -> u64 {
    number("NEXTEST_ATTEMPT").unwrap_or(1)
}

/// How many attempts nextest may make.
pub fn total_attempts() -> u64 {
    number("NEXTEST_TOTAL_ATTEMPTS").unwrap_or(1)
}

/// Counts the rounds of a stress run, from 0.
pub fn repetition() -> u64 {
    number("NEXTEST_STRESS_CURRENT").unwrap_or(0)
}

/// Whether this is a stress run, in which every test comes several times.
pub fn is_repeating() -> bool {
    number("NEXTEST_STRESS_CURRENT").is_some()
}

/// The test's group, of which `cargo gputest` makes one for each physical device.
pub fn group() -> String {
    text("NEXTEST_TEST_GROUP").unwrap_or_default()
}

/// Whether nextest is known to have been given `--no-capture`.
pub fn shows_output() -> bool {
    text("NEXTEST_NO_CAPTURE").is_some_and(|value| value == "true")
}

/// A text that all processes of this run share, and no other run has.
pub fn run_id() -> String {
    text("NEXTEST_RUN_ID").unwrap_or_default()
}

/// The root of the workspace, which for an archive is not where it was built.
pub fn workspace_root() -> Option<PathBuf> {
    env::var_os("NEXTEST_WORKSPACE_ROOT").map(PathBuf::from)
}

fn text(variable: &str) -> Option<String> {
    env::var(variable).ok()
}

fn number(variable: &str) -> Option<u64> {
    text(variable)?.parse().ok()
}
