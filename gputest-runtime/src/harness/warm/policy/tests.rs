use gputest_metadata::diagnostic::Diagnostic;

use super::*;

fn passed() -> JobEnd {
    JobEnd {
        started: true,
        ..JobEnd::default()
    }
}

fn failed(kind: FailureKind) -> JobEnd {
    JobEnd {
        result: JobResult::failed(Failure::new(kind, "it failed")),
        ..passed()
    }
}

fn panicked(message: &str, backtrace: &str) -> JobResult {
    let report = Diagnostic::new(message).with(Label::Backtrace, backtrace);
    JobResult {
        output: format!("output of {message}\n"),
        ..JobResult::failed(Failure::of(FailureKind::Test, report))
    }
}

fn met_a_poisoned_lock() -> JobResult {
    JobResult::failed(Failure {
        met_poisoned_lock: true,
        ..Failure::new(FailureKind::Test, "a poisoned lock")
    })
}

fn after_a_pass() -> WorkerHistory {
    let mut history = WorkerHistory::default();
    history.add("right", &passed());
    history
}

fn after_a_wrong_value_and_a_pass() -> WorkerHistory {
    let mut history = WorkerHistory::default();
    history.add("wrong", &failed(FailureKind::WrongValue));
    history.add("right", &passed());
    history
}

/// The result of a job that gave `first` in a used worker, and `second` in a new one.
fn combined(first: JobResult, mut second: JobResult, history: &WorkerHistory) -> JobResult {
    let end = JobEnd {
        result: first,
        ..passed()
    };
    let reason = rerun_reason(&end, history).unwrap();
    add_first_result(&mut second, end.result, reason, history);
    second
}

#[test]
fn only_what_a_neighbour_can_cause_runs_again() {
    let history = after_a_pass();
    assert_eq!(rerun_reason(&passed(), &history), None);
    for kind in [FailureKind::Test, FailureKind::Validation] {
        let reason = rerun_reason(&failed(kind), &history);
        assert_eq!(reason, Some(RerunReason::MayBeNeighboursFault));
    }
    for kind in [
        FailureKind::Crash,
        FailureKind::DeviceLost,
        FailureKind::Sanitizer,
        FailureKind::Timeout,
        FailureKind::Warning,
        FailureKind::WrongValue,
    ] {
        assert_eq!(rerun_reason(&failed(kind), &history), None, "{kind:?}");
    }
}

#[test]
fn nothing_runs_again_after_a_new_worker_or_an_interruption() {
    let mut end = failed(FailureKind::Test);
    assert_eq!(rerun_reason(&end, &WorkerHistory::default()), None);
    end.abandoned = true;
    assert_eq!(rerun_reason(&end, &after_a_pass()), None);
}

#[test]
fn a_declined_job_runs_again_without_a_word() {
    let end = JobEnd {
        worker_state: WorkerState::Declined,
        ..JobEnd::default()
    };
    let history = after_a_pass();
    assert_eq!(rerun_reason(&end, &history), Some(RerunReason::Declined));

    let mut second = JobResult::default();
    add_first_result(&mut second, end.result, RerunReason::Declined, &history);
    assert!(second.outcome.notes.is_empty() && second.first_failure.is_none());
}

#[test]
fn a_worker_that_died_before_the_case_began_is_only_a_note() {
    let end = JobEnd {
        started: false,
        ..failed(FailureKind::Crash)
    };
    let history = after_a_pass();
    let reason = RerunReason::LostBeforeStart;
    assert_eq!(rerun_reason(&end, &history), Some(reason));

    let mut second = JobResult::default();
    add_first_result(&mut second, end.result, reason, &history);
    assert_eq!(
        second.outcome.notes,
        ["its first worker was lost after right: it failed"]
    );
    assert_eq!(second.first_failure, None);
}

#[test]
fn a_failure_that_repeats_is_reported_once_whatever_its_backtrace() {
    let result = combined(
        panicked("a", "here"),
        panicked("a", "there"),
        &after_a_pass(),
    );
    assert_eq!(result.first_failure, None);
    assert_eq!(result.output, "output of a\n");
}

#[test]
fn a_failure_that_does_not_repeat_is_kept_with_its_output() {
    let result = combined(
        panicked("a", "here"),
        panicked("b", "here"),
        &after_a_pass(),
    );
    assert_eq!(result.first_failure.unwrap().diagnostic.headline, "a");
    assert_eq!(result.output, "output of a\noutput of b\n");
}

#[test]
fn an_earlier_failure_is_a_likelier_cause_than_the_last_case() {
    for (history, cause) in [
        (after_a_pass(), "most likely right"),
        (after_a_wrong_value_and_a_pass(), "most likely wrong"),
    ] {
        let result = combined(panicked("a", ""), JobResult::default(), &history);
        assert!(result.first_failure.unwrap().to_string().contains(cause));
    }
}

#[test]
fn a_poisoned_lock_is_excused_only_after_an_earlier_failure() {
    let history = after_a_wrong_value_and_a_pass();
    let excused = combined(met_a_poisoned_lock(), JobResult::default(), &history);
    assert_eq!(excused.first_failure, None);
    assert!(excused.outcome.notes[0].contains("such as that of wrong"));

    let blamed = combined(met_a_poisoned_lock(), JobResult::default(), &after_a_pass());
    assert!(blamed.first_failure.is_some());
}

#[test]
fn a_worker_outlives_wrong_values_and_warnings_but_no_other_failure() {
    let history = after_a_pass();
    assert_eq!(retire_after(&passed(), &history), None);
    for kind in [
        FailureKind::WrongValue,
        FailureKind::LoopCut,
        FailureKind::Warning,
    ] {
        assert_eq!(retire_after(&failed(kind), &history), None);
    }
    for kind in [
        FailureKind::Test,
        FailureKind::Sanitizer,
        FailureKind::DeviceLost,
    ] {
        assert_eq!(
            retire_after(&failed(kind), &history),
            Some(RetireReason::Failed(kind))
        );
    }
}

#[test]
fn leftovers_and_age_end_a_worker() {
    let end = JobEnd {
        worker_state: WorkerState::HasLeftovers,
        ..passed()
    };
    assert_eq!(
        retire_after(&end, &after_a_pass()),
        Some(RetireReason::Leftovers)
    );

    let mut history = WorkerHistory {
        cases: MOST_CASES_PER_WORKER - 1,
        ..WorkerHistory::default()
    };
    assert_eq!(retire_after(&passed(), &history), None);
    history.add("last", &passed());
    assert_eq!(
        retire_after(&passed(), &history),
        Some(RetireReason::CaseLimit)
    );
}

#[test]
fn a_retry_and_another_adapter_get_a_new_worker() {
    let mut job = Job {
        device: "vulkan0".to_owned(),
        ..Job::default()
    };
    assert_eq!(retire_before(&job, "vulkan0"), None);
    assert_eq!(retire_before(&job, "gl0"), Some(RetireReason::OtherAdapter));
    job.retried = true;
    assert_eq!(retire_before(&job, "vulkan0"), Some(RetireReason::Retry));
}
