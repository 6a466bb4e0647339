//! When a worker is replaced, when a job runs again in a new one, and what is then reported.
//!
//! Everything here decides from plain values. `manager` starts and ends the processes.

#[cfg(test)]
mod tests;

use gputest_metadata::diagnostic::Label;
use gputest_metadata::outcome::{Failure, FailureKind};

use crate::harness::job::{Job, JobResult};
use crate::run::DeviceId;
use crate::run::reruns::{self, NeighboursFault};

/// This bounds what a driver or a test can leak.
const MOST_CASES_PER_WORKER: usize = 20_000;

/// How a job ended in one worker.
#[derive(Debug, Default)]
pub struct JobEnd {
    pub result: JobResult,
    /// The signal that killed the worker.
    pub signal: Option<i32>,
    /// Whether the run was interrupted, so that the case has no result.
    pub abandoned: bool,
    /// Whether the test's own code began.
    pub started: bool,
    pub worker_state: WorkerState,
}

/// What a worker has said about its own fitness.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum WorkerState {
    /// It can run another case.
    #[default]
    Ready,
    /// The case has left something behind that another must not meet.
    HasLeftovers,
    /// It has not run the case, which needs a new process.
    Declined,
    /// It has not run the case, since it was not to open this device.
    Lacks(DeviceId),
}

/// What a worker has run so far.
#[derive(Debug, Default)]
pub struct WorkerHistory {
    cases: usize,
    last_case: String,
    /// The last case that found wrong values. It is the only failure that a worker outlives.
    last_failed_case: Option<String>,
}

/// Why a job runs a second time, in a new worker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RerunReason {
    /// The used worker would not run it.
    Declined,
    /// The used worker died before the case began, perhaps while it was idle.
    LostBeforeStart,
    /// It met a lock that an earlier failure had poisoned, which is no fault of its own.
    PoisonedLock,
    /// It could not install its logger, since an earlier case had installed one.
    GlobalLogger,
    /// It failed in a way that an earlier case may have caused.
    MayBeNeighboursFault,
}

/// Why a worker runs no further case. Traces show this.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum RetireReason {
    #[error("the next job is a retry, which must not meet what the failure left behind")]
    Retry,
    #[error("the next job is for another adapter")]
    OtherAdapter,
    #[error("its job runs again in a new worker")]
    Rerun,
    #[error("its case had a failure of the kind {0:?}")]
    Failed(FailureKind),
    #[error("its case left something behind")]
    Leftovers,
    #[error("it has run {MOST_CASES_PER_WORKER} cases")]
    CaseLimit,
    #[error("--isolate gives every case a worker of its own")]
    Isolation,
    #[error("it has had no job for a while")]
    Idle,
    #[error("no job is left for it")]
    NoJobLeft,
    #[error("another suite needs the room")]
    OtherSuite,
    #[error("its supervisor is leaving")]
    SupervisorLeaves,
}

impl WorkerHistory {
    /// Notes that the worker has run the case called `name`.
    pub fn add(&mut self, name: &str, end: &JobEnd) {
        self.cases += 1;
        name.clone_into(&mut self.last_case);
        let failure = end.result.outcome.failure_kind();
        if failure.is_some_and(FailureKind::is_wrong_result) {
            self.last_failed_case = Some(name.to_owned());
        }
    }
}

/// Why a worker that was started for the adapter `label` must not be given `job`, if it must not.
pub fn retire_before(job: &Job, label: &str) -> Option<RetireReason> {
    if job.retried {
        return Some(RetireReason::Retry);
    }
    if job.device != label {
        return Some(RetireReason::OtherAdapter);
    }
    None
}

/// Why a worker must go after a job that ended in this way, if it must. `history` includes the job.
pub fn retire_after(end: &JobEnd, history: &WorkerHistory) -> Option<RetireReason> {
    // A wrong value keeps the worker: a broken kernel fails by the hundred, and a new device for
    // each would take minutes.
    if let Some(kind) = end.result.outcome.failure_kind()
        && !kind.is_wrong_result()
        && kind != FailureKind::Warning
    {
        return Some(RetireReason::Failed(kind));
    }
    retire_if_worn(end, history)
}

/// The same after a trial of a search. Many of those are refused by their test, and a new device for
/// each would leave no time for the others.
pub fn retire_after_trial(end: &JobEnd, history: &WorkerHistory) -> Option<RetireReason> {
    use FailureKind::{Crash, DeviceLost, OutOfMemory, Timeout};
    if let Some(failure) = &end.result.outcome.failure
        && (matches!(failure.kind, Crash | DeviceLost | OutOfMemory | Timeout)
            || failure.met_poisoned_lock
            || failure.met_global_logger)
    {
        return Some(RetireReason::Failed(failure.kind));
    }
    retire_if_worn(end, history)
}

fn retire_if_worn(end: &JobEnd, history: &WorkerHistory) -> Option<RetireReason> {
    if end.worker_state != WorkerState::Ready {
        return Some(RetireReason::Leftovers);
    }
    if history.cases >= MOST_CASES_PER_WORKER {
        return Some(RetireReason::CaseLimit);
    }
    None
}

/// Why a job that ended in this way runs again, if it does. `history` is from before the job.
pub fn rerun_reason(end: &JobEnd, history: &WorkerHistory) -> Option<RerunReason> {
    // What happens in a new worker is the case's own doing. So no job runs a third time.
    if history.cases == 0 || end.abandoned {
        return None;
    }
    if end.worker_state == WorkerState::Declined {
        return Some(RerunReason::Declined);
    }
    let failure = end.result.outcome.failure.as_ref()?;
    if failure.kind == FailureKind::Crash && !end.started {
        return Some(RerunReason::LostBeforeStart);
    }
    // In the two cases above, the body has not run yet. Whether it runs twice is for `reruns` to say.
    match reruns::in_a_new_worker(failure, history.last_failed_case.is_some())? {
        NeighboursFault::PoisonedLock => Some(RerunReason::PoisonedLock),
        NeighboursFault::GlobalLogger => Some(RerunReason::GlobalLogger),
        NeighboursFault::Possible => Some(RerunReason::MayBeNeighboursFault),
    }
}

/// Adds to the `second` result of a job what must be known of the `first`, which came from a worker
/// with this `history`.
pub fn add_first_result(
    second: &mut JobResult,
    first: JobResult,
    reason: RerunReason,
    history: &WorkerHistory,
) {
    // A worker that declined the job has no failure to tell of.
    let Some(mut failure) = first.outcome.failure else {
        return;
    };
    if reason == RerunReason::GlobalLogger {
        let note = "it ran again in a new worker, since a process can have only one global logger";
        second.outcome.notes.push(note.to_owned());
        return;
    }
    if reason == RerunReason::LostBeforeStart {
        second.outcome.notes.push(format!(
            "its first worker was lost after {}: {failure}",
            history.last_case
        ));
        return;
    }
    if let Some(second_failure) = &second.outcome.failure
        && is_same_failure(&failure, second_failure)
    {
        return;
    }
    let likely_cause = history
        .last_failed_case
        .as_ref()
        .unwrap_or(&history.last_case);
    if reason == RerunReason::PoisonedLock {
        second.outcome.notes.push(format!(
            "it ran again in a new worker, having met a lock that an earlier failure, such as \
             that of {likely_cause}, had poisoned: {failure}"
        ));
        return;
    }
    failure.diagnostic.push(
        Label::Note,
        format!(
            "that was in a worker that had run other cases, and in a new one it did not fail in \
             this way. Either it fails only sometimes, or an earlier case is the cause, most \
             likely {likely_cause}"
        ),
    );
    second.first_failure = Some(failure.help("--isolate gives every case a worker of its own"));
    second.output.insert_str(0, &first.output);
}

/// Whether two failures differ in nothing but their backtraces.
fn is_same_failure(first: &Failure, second: &Failure) -> bool {
    first.kind == second.kind
        && first.diagnostic.without_backtraces() == second.diagnostic.without_backtraces()
}
