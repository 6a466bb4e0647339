//! Keeps one worker process, and replaces it whenever the next case could not trust it.

use std::io;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::child::{Client, Ending, Next, Worker};
use crate::harness::job::Job;

/// Bounds what a driver or a test can leak.
const MOST_CASES_PER_WORKER: usize = 20_000;

/// How the standard library begins a backtrace.
const FIRST_FRAME: &str = "   0: ";

/// A place for one case at a time.
#[derive(Default)]
pub struct Slot {
    worker: Option<(Worker, Past)>,
}

/// What a worker has run.
#[derive(Default)]
struct Past {
    cases: usize,
    last_case: String,
    last_failed_case: Option<String>,
}

impl Slot {
    /// Runs a job to its end, and passes on what it prints as it does.
    pub fn run(
        &mut self,
        job: &Job,
        client: Option<Client<'_>>,
        on_output: &mut dyn FnMut(&str),
    ) -> io::Result<Ending> {
        self.worker
            .take_if(|(worker, _)| job.retried || worker.device != job.device);
        let (mut worker, mut past) = match self.worker.take() {
            Some(kept) => kept,
            None => (Worker::start(&job.device)?, Past::default()),
        };
        let ending = worker.run(job, client, on_output)?;
        let kind = ending
            .attempt
            .outcome
            .failure
            .as_ref()
            .map(|failure| failure.kind);

        if past.cases > 0 && !ending.abandoned {
            if ending.next == Next::Declined {
                drop(worker);
                return self.run(job, client, on_output);
            }
            // The worker died before this case began, perhaps while it was idle.
            if let Some(failure) = &ending.attempt.outcome.failure
                && failure.kind == FailureKind::Crash
                && !ending.started
            {
                drop(worker);
                let mut second = self.run(job, client, on_output)?;
                let note = format!(
                    "its first worker was lost after {}: {}",
                    past.last_case, failure
                );
                second.attempt.outcome.notes.push(note);
                return Ok(second);
            }
            // These are how a case fails over what an earlier one has left in the process.
            if matches!(kind, Some(FailureKind::Test | FailureKind::Validation)) {
                drop(worker);
                let second = self.run(job, client, on_output)?;
                return Ok(past.reconcile(ending, second));
            }
        }

        // A wrong value keeps the worker: a broken kernel fails by the hundred, and a new device
        // for each would take minutes.
        let is_harmless = kind.is_none_or(|it| it.is_wrong_result() || it == FailureKind::Warning);
        past.cases += 1;
        if is_harmless && ending.next == Next::Ready && past.cases < MOST_CASES_PER_WORKER {
            past.last_case.clone_from(&job.name);
            if kind.is_some_and(FailureKind::is_wrong_result) {
                past.last_failed_case = Some(job.name.clone());
            }
            self.worker = Some((worker, past));
        }
        Ok(ending)
    }

    /// Ends the worker, and waits for it.
    pub fn retire(&mut self) {
        self.worker = None;
    }
}

impl Past {
    /// One ending for a case that failed `first` in this worker, and then ran in a new one.
    fn reconcile(&self, first: Ending, mut second: Ending) -> Ending {
        let Some(failure) = first.attempt.outcome.failure else {
            return second;
        };
        let again = &mut second.attempt;
        if again
            .outcome
            .failure
            .as_ref()
            .is_some_and(|again| is_same_failure(again, &failure))
        {
            return second;
        }
        // A poisoned lock is the work of an earlier panic, unless a thread of this case panicked.
        if let Some(culprit) = &self.last_failed_case
            && failure.met_poisoned_lock
            && !first.attempt.output.contains("panicked at")
        {
            again.outcome.notes.push(format!(
                "it ran again in a new worker, having met a lock that an earlier failure, such as \
                 that of {culprit}, had poisoned: {}",
                failure
            ));
            return second;
        }
        let message = format!(
            "{}\n  note: that was in a worker that had run other cases, and in a new one it did not \
             fail in this way. Either it fails only sometimes, or an earlier case is the cause, \
             most likely {}\n  help: --isolate gives every case a worker of its own",
            failure,
            self.last_failed_case.as_ref().unwrap_or(&self.last_case),
        );
        again.first_failure = Some(Failure::new(failure.kind, message));
        again.output.insert_str(0, &first.attempt.output);
        second
    }
}

/// Whether two failures differ in nothing but their backtraces.
fn is_same_failure(first: &Failure, second: &Failure) -> bool {
    let is_before_backtrace = |line: &&str| !line.starts_with(FIRST_FRAME);
    let first_text = first.to_string();
    let second_text = second.to_string();
    let first_lines = first_text.lines().take_while(is_before_backtrace);
    let second_lines = second_text.lines().take_while(is_before_backtrace);
    first.kind == second.kind && first_lines.eq(second_lines)
}
