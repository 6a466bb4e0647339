//! What happened when a case ran once, before expectations are applied.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::coverage::Coverage;
use crate::diagnostic::Diagnostic;
use crate::observed::{Miss, Observed};
use crate::timing::Timing;
use crate::warning::Warning;

/// The end of one run of one case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// `None` when it passed.
    pub failure: Option<Failure>,
    /// The case's own time, without opening its device.
    pub seconds: f64,
    /// The optional features that its device was given.
    pub granted: Vec<String>,
    /// What the test said about itself, such as its worst error.
    pub notes: Vec<String>,
    /// Under `perf`, the time of its timed work.
    pub timing: Option<Timing>,
    /// Under `--sanitize`, how much of it was checked.
    pub sanitizer: Option<Coverage>,
    /// Why its pass proves less than it seems to.
    pub warnings: Vec<Warning>,
    /// Under `fuzz` and `shrink`, what else it has shown.
    pub observed: Option<Box<Observed>>,
    /// Under `--watch`, whether its shaders are known to have had every edit.
    pub has_current_text: bool,
    /// Under `--watch`, whether it may have used results that it had of a shader's earlier text.
    pub may_have_kept_results: bool,
    /// The indices of the edits whose texts its worker has exchanged.
    pub taken_edits: Vec<usize>,
}

/// Why a case did not pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The class of fault.
    pub kind: FailureKind,
    /// The whole report.
    pub diagnostic: Diagnostic,
    /// Whether the test panicked over a lock that an earlier panic had poisoned.
    pub met_poisoned_lock: bool,
    /// Whether the test panicked because its process had a global logger or subscriber already.
    pub met_global_logger: bool,
    /// Where a comparison found wrong values, how far off they were.
    pub miss: Option<Box<Miss>>,
}

/// The classes of fault that are treated differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// The kernel's results are wrong.
    WrongValue,
    /// The results are wrong, and a loop of the kernel was ended early.
    LoopCut,
    /// A workgroup waited for one that had not started.
    Stall,
    /// Every check passed, but the case has a warning and the run is strict.
    Warning,
    /// `--sanitize` found a fault, whether or not the results are right.
    Sanitizer,
    /// wgpu or naga refused a shader or a call.
    Validation,
    /// The test is at fault: it panicked, checked nothing or compared unequal lengths.
    Test,
    /// The case or its device could not be set up.
    Setup,
    /// The device ran out of memory.
    OutOfMemory,
    /// The device was lost or destroyed.
    DeviceLost,
    /// The process ended in the middle of the case.
    Crash,
    /// nextest stopped the case.
    Timeout,
}

impl Failure {
    /// A failure whose report has only its headline so far.
    pub fn new(kind: FailureKind, headline: impl Into<String>) -> Self {
        Self::of(kind, Diagnostic::new(headline))
    }

    /// A failure with this report.
    pub fn of(kind: FailureKind, diagnostic: Diagnostic) -> Self {
        Self {
            kind,
            diagnostic,
            met_poisoned_lock: false,
            met_global_logger: false,
            miss: None,
        }
    }

    /// With advice on what to try next.
    #[must_use]
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.diagnostic = self.diagnostic.help(text);
        self
    }

    /// With the place in the test's source.
    #[must_use]
    pub fn at(mut self, location: impl fmt::Display) -> Self {
        self.diagnostic = self.diagnostic.at(location);
        self
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl FailureKind {
    /// Whether a check found wrong results. Only such a failure meets `result = "fail"`.
    pub fn is_wrong_result(self) -> bool {
        matches!(self, Self::WrongValue | Self::LoopCut | Self::Stall)
    }
}

impl Outcome {
    /// The class of its fault, or `None` if it passed.
    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.failure.as_ref().map(|failure| failure.kind)
    }

    /// A case that failed without a result of its own.
    pub fn failed(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            failure: Some(Failure::new(kind, message)),
            ..Self::default()
        }
    }
}
