//! The process that serves a suite's clients on one physical device, until nextest ends or has no
//! more of them.

use std::ffi::OsStr;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::Scope;
use std::time::{Duration, Instant};

use gputest_metadata::protocol::{RunDir, Settings};
use gputest_metadata::trace::{self, Role};
use rustix::process::{self, Pid};
use tracing::debug;

use super::arrivals::Arrivals;
use super::child::WaitingClient;
use super::policy::{JobEnd, RetireReason, WorkerState};
use super::pool::Pool;
use super::processes::{self, WATCH_INTERVAL};
use super::seating::Request;
use super::wire::{self, ToClient, ToSupervisor};
use crate::harness::error::HarnessError;
use crate::harness::job::Job;
use crate::harness::{nextest, settings, traces};

/// An idle worker holds GPU memory that other cases may need.
const IDLE_LIMIT: Duration = Duration::from_secs(10);

/// How long another supervisor is given to end its idle workers.
const LONGEST_WAIT_FOR_ROOM: Duration = Duration::from_secs(3);

struct Supervisor {
    settings: Settings,
    nextest: Pid,
    socket: PathBuf,
    pool: Pool,
    /// The jobs that are waiting or running.
    jobs: AtomicUsize,
}

/// Serves the socket at the path `socket`, which the first client has bound and handed down.
pub fn main(socket: &OsStr, nextest: &OsStr) -> Result<(), HarnessError> {
    // Or this process would be killed along with the first client that times out.
    process::setsid().map_err(io::Error::from)?;
    traces::start(Role::Supervisor);
    let listener = UnixListener::from(wire::take_inherited_socket()?);
    let socket = Path::new(socket);
    let supervisor = Supervisor {
        settings: settings::load().inspect_err(|_| remove_socket(socket))?,
        nextest: processes::parse_id(nextest)?,
        socket: socket.to_owned(),
        pool: Pool::new(),
        jobs: AtomicUsize::new(0),
    };
    let last_caller = std::thread::scope(|threads| {
        let last_caller = supervisor.accept_jobs(&listener, threads);
        // Further clients must start another supervisor, and not wait for the jobs that remain.
        remove_socket(socket);
        drop(listener);
        last_caller
    });
    let pool = &supervisor.pool;
    pool.retire_idle(Duration::ZERO, RetireReason::SupervisorLeaves);
    // A last caller learns from its connection's closing that the workers have gone.
    drop(last_caller?);
    Ok(())
}

fn remove_socket(socket: &Path) {
    std::fs::remove_file(socket).ok();
    if let Some(run_dir) = socket.parent() {
        // This succeeds for the last supervisor of a plain nextest run, and for no other.
        std::fs::remove_dir(run_dir).ok();
    }
}

impl Supervisor {
    /// Starts a thread for each job until it is time to leave. Returns the connection that asked for
    /// that, if one did.
    fn accept_jobs<'scope>(
        &'scope self,
        listener: &UnixListener,
        threads: &'scope Scope<'scope, '_>,
    ) -> io::Result<Option<UnixStream>> {
        let mut arrivals = Arrivals::of_this_suite();
        while self.wait_for_caller(listener)? {
            let (caller, _) = listener.accept()?;
            match wire::receive(&caller) {
                Ok(ToSupervisor::Run(job)) => {
                    self.jobs.fetch_add(1, SeqCst);
                    arrivals.add(&job);
                    self.pool.expect(arrivals.to_come());
                    threads.spawn(move || {
                        let _traces = trace::include_this_thread();
                        // The client reports a connection that closes without a result.
                        if let Err(cause) = self.serve(job, &caller) {
                            debug!(%cause, "could not run a job");
                        }
                        self.jobs.fetch_sub(1, SeqCst);
                    });
                }
                Ok(ToSupervisor::MakeWay { group }) => {
                    if group == nextest::group() {
                        self.pool
                            .retire_idle(Duration::ZERO, RetireReason::OtherSuite);
                        self.pool.wait_for_retiring();
                    }
                }
                // `cargo gputest` ends a supervisor by a connection that brings no message.
                Err(_) => {
                    debug!("leaving, because the run has ended");
                    return Ok(Some(caller));
                }
            }
        }
        Ok(None)
    }

    /// Ends the workers that stay idle meanwhile. Returns `false` if no further caller is to be
    /// expected.
    fn wait_for_caller(&self, listener: &UnixListener) -> io::Result<bool> {
        let mut idle_since = Instant::now();
        loop {
            self.pool.retire_idle(IDLE_LIMIT, RetireReason::Idle);
            let ready = wire::wait_for_any(&[listener.as_fd()], WATCH_INTERVAL)?;
            if ready[0] {
                return Ok(true);
            }
            if self.jobs.load(SeqCst) > 0 {
                idle_since = Instant::now();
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

    fn serve(&self, mut job: Job, client: &UnixStream) -> io::Result<()> {
        let end = self.run(&mut job, client)?;
        if end.abandoned {
            debug!(test = %job.test_name(), "nobody waits for the job, so it gets no record");
            return Ok(());
        }
        let done = ToClient::Done {
            report: job.conclude(&self.settings, end.result)?,
            signal: end.signal,
        };
        // This is asked first, since the answer lets the last job arrive, which may want this worker.
        let is_ending = self.pool.has_had_last_job();
        wire::send(client, &done).ok();
        if is_ending {
            // A driver closes one device at a time, so that is better done while the last cases run.
            self.pool
                .retire_idle(Duration::ZERO, RetireReason::NoJobLeft);
        }
        Ok(())
    }

    /// Offers the job to one worker after another, until one runs it.
    fn run(&self, job: &mut Job, client: &UnixStream) -> io::Result<JobEnd> {
        let mut request = Request {
            label: job.device.clone(),
            device: None,
            since: Instant::now(),
            needs_new_worker: self.settings.isolate || job.retried,
        };
        loop {
            let mut loan = self.pool.borrow(request.clone());
            // A client that has gone already needs no result.
            wire::send(client, &ToClient::Accepted)?;
            debug!(test = %job.test_name(), "accepted the job");
            if !loan.manager.has_worker() {
                self.ask_other_suites_for_room();
            }
            let seat = loan.seat;
            job.must_not_open = !seat.may_open();
            let waiting = WaitingClient {
                socket: client,
                nextest: self.nextest,
                on_start: &|devices| seat.began(devices),
            };
            let end = loan.manager.run(job, Some(waiting), &mut |text| {
                job.relay_progress(text).ok();
                // A client that cannot be written to has gone, which the manager notices for itself.
                wire::send(client, &ToClient::Output(text.to_owned())).ok();
            })?;
            if let WorkerState::Lacks(device) = end.worker_state {
                seat.lacks(device);
                request.device = Some(device);
                continue;
            }
            if self.settings.isolate {
                loan.manager.retire(RetireReason::Isolation);
            }
            return Ok(end);
        }
    }

    /// Has the supervisors of other suites end their idle workers, so that a device never has more of
    /// them than nextest runs cases at a time.
    fn ask_other_suites_for_room(&self) {
        let Some(Ok(entries)) = self.socket.parent().map(std::fs::read_dir) else {
            return;
        };
        let group = nextest::group();
        let message = ToSupervisor::MakeWay { group };
        for path in entries.flatten().map(|entry| entry.path()) {
            if RunDir::is_socket(&path)
                && path != self.socket
                && let Ok(other) = UnixStream::connect(&path)
            {
                wire::send(&other, &message).ok();
                // It closes the connection once they have gone.
                wire::wait_for_any(&[other.as_fd()], LONGEST_WAIT_FOR_ROOM).ok();
            }
        }
    }
}
