//! The evidence of tests that never run, and the warnings about them.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::warning::Warning;

/// The class of every warning here.
pub const KIND: &str = "never-runs";

/// The bytes that begin a [`Trace`].
pub const TRACE_PREFIX: &str = "\u{7f}gputest trace;";

/// The line that each `#[gputest]` and `main!` leaves in the binaries that it is linked into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// Whether it was compiled as part of an integration test or a benchmark, and not of a library.
    pub in_test_target: bool,
    /// The function's name, or `main!`.
    pub function: String,
    /// The crate that declares it.
    pub krate: String,
    /// Its `file:line`.
    pub location: String,
}

impl Trace {
    /// Reads the rest of the line after [`TRACE_PREFIX`].
    pub fn parse(line: &str) -> Option<Self> {
        // The location comes last, since a file's name may hold a `;`.
        let fields: Vec<_> = line.strip_suffix('\n')?.splitn(4, ';').collect();
        let [in_test_target, function, module_path, location] = fields[..] else {
            return None;
        };
        Some(Self {
            in_test_target: in_test_target == "1",
            function: function.to_owned(),
            krate: module_path.split("::").next()?.to_owned(),
            location: location.to_owned(),
        })
    }
}

/// What a suite runs, and what it holds but cannot run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Survey {
    /// The `file:line` of each `#[gputest]` whose cases it lists.
    pub functions: Vec<String>,
    /// A warning about each `#[test]` in its source.
    pub warnings: Vec<Warning>,
}

/// The warning about a `#[gputest]` that is in neither a suite nor a library that a suite names.
pub fn case_outside_a_suite(function: &str, location: &str) -> Warning {
    warning(
        format!("the GPU test `{function}` at {location} never runs, since it is in no suite"),
        "move it into a suite under tests; or write the attribute itself in a `#[cfg(test)]` module of \
         a library or binary; or name its library in a suite's `main!(..)`",
    )
}

/// The warning about a `#[test]` in a suite.
pub fn test_in_a_suite(name: &str, file: &str) -> Warning {
    warning(
        format!("the #[test] `{name}` in {file} never runs, since a suite runs only GPU tests"),
        "move it to a file of its own under tests, or make it a #[gputest]",
    )
}

/// The warning about a file with GPU tests that the compiler never reads.
pub fn file_in_no_target(file: &str) -> Warning {
    warning(
        format!("the GPU tests in {file} never run, since the file is part of no target"),
        "declare it with `mod` in a suite, or delete it",
    )
}

/// The warning about a target that had to be built to be judged, and did not build.
pub fn target_not_built(target: &str) -> Warning {
    warning(
        format!("{target} may hold GPU tests that never run, and could not be built to find out"),
        "correct the errors that `cargo test --no-run` shows",
    )
}

fn warning(headline: String, help: &str) -> Warning {
    Warning::of(KIND, &Diagnostic::new(headline).help(help))
}
