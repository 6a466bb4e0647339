//! Keeps one worker process, and replaces it whenever `policy` says so.

use std::io;
use std::time::Duration;

use tracing::debug;

use super::child::{WaitingClient, WorkerProcess};
use super::log_rerun::LogReruns;
use super::policy::{self, JobEnd, RetireReason, WorkerHistory, WorkerState};
use crate::harness::job::Job;

/// Runs one job at a time, each in a worker that it can trust.
#[derive(Default)]
pub struct WorkerManager {
    /// The worker of the last job, if it is fit for another.
    idle: Option<Worker>,
    log_reruns: LogReruns,
    /// How long a case may take, if no nextest sees to that.
    case_limit: Option<Duration>,
}

struct Worker {
    process: WorkerProcess,
    /// The label of the adapter that it was started for.
    device: String,
    history: WorkerHistory,
}

impl WorkerManager {
    /// Runs a job to its end, and passes on what it prints as it does.
    pub fn run(
        &mut self,
        job: &Job,
        client: Option<WaitingClient<'_>>,
        on_output: &mut dyn FnMut(&str),
    ) -> io::Result<JobEnd> {
        let mut end = self.run_for_verdict(job, client, on_output)?;
        self.log_reruns.add_log(job, client, &mut end);
        Ok(end)
    }

    /// Stops each later case after `limit`.
    pub fn limit_each_case(&mut self, limit: Duration) {
        self.case_limit = Some(limit);
    }

    /// Runs a job for a search. It has no second try and no log, since the search confirms what it
    /// finds in a new worker.
    pub fn run_trial(&mut self, job: &Job) -> io::Result<JobEnd> {
        let mut worker = self.take_worker_for(job)?;
        let end = worker.process.run(job, None, &mut |_| {})?;
        if end.worker_state == WorkerState::Declined {
            // A new worker declines nothing.
            stop(worker.process, RetireReason::Rerun);
            return self.run_trial(job);
        }
        worker.history.add(&job.name, &end);
        match policy::retire_after_trial(&end, &worker.history) {
            Some(reason) => stop(worker.process, reason),
            None => self.idle = Some(worker),
        }
        Ok(end)
    }

    /// Like [`Self::run`], without the rerun for a failure's log, which opens a device.
    pub fn run_for_verdict(
        &mut self,
        job: &Job,
        client: Option<WaitingClient<'_>>,
        on_output: &mut dyn FnMut(&str),
    ) -> io::Result<JobEnd> {
        let mut worker = self.take_worker_for(job)?;
        let end = worker.process.run(job, client, on_output)?;

        if let WorkerState::Lacks(_) = end.worker_state {
            self.idle = Some(worker);
            return Ok(end);
        }
        if let Some(reason) = policy::rerun_reason(&end, &worker.history) {
            debug!(test = %job.test_name(), ?reason, "running the job again in a new worker");
            // The old worker goes first, so that the device does not hold the memory of both.
            stop(worker.process, RetireReason::Rerun);
            let mut second = self.run_for_verdict(job, client, on_output)?;
            policy::add_first_result(&mut second.result, end.result, reason, &worker.history);
            return Ok(second);
        }

        worker.history.add(&job.name, &end);
        match policy::retire_after(&end, &worker.history) {
            Some(reason) => stop(worker.process, reason),
            None => self.idle = Some(worker),
        }
        Ok(end)
    }

    /// Whether the worker of the last job is there for another.
    pub fn has_worker(&self) -> bool {
        self.idle.is_some()
    }

    /// Ends the idle worker if there is one, and waits for it.
    pub fn retire(&mut self, reason: RetireReason) {
        if let Some(worker) = self.idle.take() {
            stop(worker.process, reason);
        }
    }

    fn take_worker_for(&mut self, job: &Job) -> io::Result<Worker> {
        let mut worker = self.idle_or_new_worker(job)?;
        if let Some(limit) = self.case_limit {
            worker.process.limit_each_case(limit);
        }
        Ok(worker)
    }

    fn idle_or_new_worker(&mut self, job: &Job) -> io::Result<Worker> {
        if let Some(worker) = self.idle.take() {
            match policy::retire_before(job, &worker.device) {
                Some(reason) => stop(worker.process, reason),
                None => return Ok(worker),
            }
        }
        Ok(Worker {
            process: WorkerProcess::start(&job.device)?,
            device: job.device.clone(),
            history: WorkerHistory::default(),
        })
    }
}

fn stop(process: WorkerProcess, reason: RetireReason) {
    debug!(worker = process.id(), "ending the worker, because {reason}");
    drop(process);
}
