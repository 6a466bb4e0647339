//! The process that runs one name after another for `fuzz`, `shrink` and `--watch`. It takes the place
//! of nextest, a client and a supervisor, since a search chooses each name from the last result, and a
//! watch keeps its worker from one run to the next.

use std::io::{self, Write};
use std::time::Duration;

use gputest_metadata::trace::Role;
use gputest_metadata::trial::{ANSWER_PREFIX, Answer, Request};

use super::manager::WorkerManager;
use super::policy::RetireReason;
use crate::harness::error::HarnessError;
use crate::harness::job::Job;
use crate::harness::{settings, traces};

/// Answers requests until the standard input ends.
pub fn main() -> Result<(), HarnessError> {
    traces::start(Role::Supervisor);
    super::end_with_parent();
    let settings = settings::load()?;
    let mut manager = WorkerManager::default();
    for line in io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?).map_err(io::Error::from)?;
        if request.needs_new_worker {
            manager.retire(RetireReason::Rerun);
        }
        let job = Job {
            suite: request.suite,
            device: request.device,
            name: request.name,
            edits: request.edits,
            ..Job::default()
        };
        let limit = Duration::try_from_secs_f64(request.seconds).unwrap_or_default();
        manager.limit_each_case(limit);
        let end = if settings.trials {
            manager.run_trial(&job)?
        } else {
            manager.run_for_verdict(&job, None, &mut |_| {})?
        };
        let mut result = end.result;

        let outcome = &mut result.outcome;
        let miss = outcome.failure.as_mut().and_then(|it| it.miss.take());
        let may_have_missed_an_edit = !job.edits.is_empty() && !outcome.has_current_text;
        let answer = Answer {
            observed: *outcome.observed.take().unwrap_or_default(),
            miss: miss.map(|miss| *miss),
            may_be_stale: may_have_missed_an_edit || outcome.may_have_kept_results,
            taken_edits: std::mem::take(&mut outcome.taken_edits),
            record: job.record(&settings, result),
        };
        let json = serde_json::to_string(&answer).map_err(io::Error::from)?;
        writeln!(io::stdout(), "{ANSWER_PREFIX}{json}")?;
    }
    Ok(())
}
