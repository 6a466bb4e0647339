//! The process that serves one slot's clients, one at a time, until nextest ends or gives the slot
//! to another suite.

use std::ffi::OsStr;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};

use gputest_metadata::protocol::Settings;
use gputest_metadata::trace::Role;
use rustix::process::{self, Pid};
use tracing::debug;

use super::child::WaitingClient;
use super::manager::WorkerManager;
use super::policy::RetireReason;
use super::processes::{self, WATCH_INTERVAL};
use super::wire::{self, ToClient};
use crate::harness::error::HarnessError;
use crate::harness::job::Job;
use crate::harness::{nextest, settings, traces};

/// An idle worker holds GPU memory that other cases may need.
const IDLE_LIMIT: Duration = Duration::from_secs(10);

struct Supervisor {
    settings: Settings,
    nextest: Pid,
    manager: WorkerManager,
}

/// Serves the socket at the path `socket`, which the first client has bound and handed down.
pub fn main(socket: &OsStr, nextest: &OsStr) -> Result<(), HarnessError> {
    // Or this process would be killed along with the first client that times out.
    process::setsid().map_err(io::Error::from)?;
    traces::start(Role::Supervisor);
    let listener = UnixListener::from(wire::take_inherited_socket()?);
    let nextest = processes::parse_id(nextest)?;

    let last_caller = serve(&listener, nextest);
    remove_socket(Path::new(socket));
    // A last caller waits for its connection to close, and may then bind the same path. So the
    // connection is closed only here, once the path is free.
    drop(last_caller?);
    Ok(())
}

/// Returns once the worker has gone, with the connection that asked for that, if one did.
fn serve(listener: &UnixListener, nextest: Pid) -> Result<Option<UnixStream>, HarnessError> {
    let mut supervisor = Supervisor {
        settings: settings::load()?,
        nextest,
        manager: WorkerManager::default(),
    };
    let last_caller = supervisor.accept_jobs(listener)?;
    supervisor.manager.retire(RetireReason::SupervisorLeaves);
    Ok(last_caller)
}

fn remove_socket(socket: &Path) {
    std::fs::remove_file(socket).ok();
    if let Some(run_dir) = socket.parent() {
        // This succeeds for the last supervisor of a plain nextest run, and for no other.
        std::fs::remove_dir(run_dir).ok();
    }
}

impl Supervisor {
    /// Runs jobs until it is time to leave. Returns the connection that asked for that, if one did.
    fn accept_jobs(&mut self, listener: &UnixListener) -> io::Result<Option<UnixStream>> {
        let own_suite = nextest::suite();
        while self.wait_for_caller(listener)? {
            let (client, _) = listener.accept()?;
            let job = match wire::receive::<Job>(&client) {
                Ok(job) if Some(&job.suite) == own_suite.as_ref() => job,
                // `cargo gputest` ends a supervisor by a connection that brings no job.
                _ => {
                    debug!("leaving, because the run has ended or another suite needs the slot");
                    return Ok(Some(client));
                }
            };
            // A client that has gone already needs no result.
            if wire::send(&client, &ToClient::Accepted).is_ok() {
                debug!(test = %job.test_name(), "accepted the job");
                self.run(&job, &client)?;
            }
        }
        Ok(None)
    }

    /// Returns `false` if no further caller is to be expected.
    fn wait_for_caller(&self, listener: &UnixListener) -> io::Result<bool> {
        let idle_since = Instant::now();
        loop {
            let ready = wire::wait_for_any(&[listener.as_fd()], WATCH_INTERVAL)?;
            if ready[0] {
                return Ok(true);
            }
            if idle_since.elapsed() > IDLE_LIMIT {
                debug!("leaving, because no job has come for {IDLE_LIMIT:?}");
                return Ok(false);
            }
            if processes::has_ended(self.nextest) {
                debug!("leaving, because nextest has ended");
                return Ok(false);
            }
        }
    }

    fn run(&mut self, job: &Job, client: &UnixStream) -> io::Result<()> {
        let waiting = WaitingClient {
            socket: client,
            nextest: self.nextest,
        };
        let end = self.manager.run(job, Some(waiting), &mut |text| {
            job.relay_progress(text).ok();
            // A client that cannot be written to has gone, which the manager notices for itself.
            wire::send(client, &ToClient::Output(text.to_owned())).ok();
        })?;
        if self.settings.isolate {
            self.manager.retire(RetireReason::Isolation);
        }
        if end.abandoned {
            debug!(test = %job.test_name(), "nobody waits for the job, so it gets no record");
            return Ok(());
        }
        let done = ToClient::Done {
            report: job.conclude(&self.settings, end.result)?,
            signal: end.signal,
        };
        wire::send(client, &done).ok();
        Ok(())
    }
}
