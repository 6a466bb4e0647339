//! When a failed case runs again in another process.

use std::time::Duration;

use gputest_metadata::outcome::{Failure, FailureKind};

/// A longer case is not run again for its log.
const WORTH_A_LOG: Duration = Duration::from_secs(20);

/// How an earlier case in the same worker may be the cause of a failure.
pub(crate) enum NeighboursFault {
    /// Its failure has poisoned a lock. A pass in a new worker is then not flaky.
    PoisonedLock,
    /// It has installed a global logger, as this case does too. A pass in a new worker is then not
    /// flaky.
    GlobalLogger,
    /// It may have left something behind.
    Possible,
}

/// Whether a case that has failed in a used worker runs again in a new one, and why.
pub(crate) fn in_a_new_worker(
    failure: &Failure,
    worker_has_seen_a_failure: bool,
) -> Option<NeighboursFault> {
    if failure.met_poisoned_lock && worker_has_seen_a_failure {
        return Some(NeighboursFault::PoisonedLock);
    }
    if failure.met_global_logger {
        return Some(NeighboursFault::GlobalLogger);
    }
    match failure.kind {
        // These are how a case fails over what an earlier one has left in the process.
        FailureKind::Test | FailureKind::Validation => Some(NeighboursFault::Possible),
        FailureKind::Crash
        | FailureKind::DeviceLost
        | FailureKind::LoopCut
        | FailureKind::OutOfMemory
        | FailureKind::Sanitizer
        | FailureKind::Setup
        | FailureKind::Stall
        | FailureKind::Timeout
        | FailureKind::Warning
        | FailureKind::WrongValue => None,
    }
}

/// Whether a case that has failed in this way, after so many `seconds`, runs again for its log.
pub(crate) fn for_its_log(failure: &Failure, seconds: f64) -> bool {
    if seconds > WORTH_A_LOG.as_secs_f64() {
        return false;
    }
    match failure.kind {
        FailureKind::Crash
        | FailureKind::LoopCut
        | FailureKind::Sanitizer
        | FailureKind::Stall
        | FailureKind::Test
        | FailureKind::Validation
        | FailureKind::WrongValue => true,
        // These would be costly to repeat, or a danger to the other cases on the device.
        FailureKind::DeviceLost | FailureKind::OutOfMemory | FailureKind::Timeout => false,
        // The test's own code has either not begun, or found nothing wrong.
        FailureKind::Setup | FailureKind::Warning => false,
    }
}
