//! A worker as its parent sees it: starting it, following it through a case, and ending it.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use gputest_metadata::label::Label;
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::trace;
use rustix::process::{self, Pid, Signal};
use tracing::debug;

use super::policy::{JobEnd, WorkerState};
use super::processes::{self, WATCH_INTERVAL};
use super::wire::{self, FromWorker, ToWorker};
use super::{output, shader_cache};
use crate::harness::job::Job;
use crate::run::DeviceId;

/// How long a worker may take to close its device and write the driver's shader cache.
const EXIT_LIMIT: Duration = Duration::from_secs(2);

/// How long a worker may take to open its device, where it has a limit for each case.
const OPENING_LIMIT: Duration = Duration::from_secs(60);

/// The most output that is read at once, so that a case which prints for ever can still be stopped.
const MOST_BYTES_PER_READ: u64 = 1 << 20;

/// Mesa prints this on a machine with no desktop. In a report it would pass for the failure's cause.
const NO_DESKTOP: &str = "error: XDG_RUNTIME_DIR is invalid or not set in the environment.\n";

/// libtest prints this as a worker starts in the binary of a crate's unit tests.
const LIBTEST_HEADING: &str = "\nrunning 1 test\n";

/// The processes on whose behalf a case runs. It is stopped when either goes.
#[derive(Clone, Copy)]
pub struct WaitingClient<'a> {
    pub socket: &'a UnixStream,
    pub nextest: Pid,
    /// It is given the devices that the worker has open, as the test's own code begins.
    pub on_start: &'a dyn Fn(&[DeviceId]),
}

/// Why a case must be stopped from outside.
#[derive(Clone, Copy, Debug, PartialEq)]
enum StopReason {
    TimedOut,
    NobodyWaits,
}

/// A worker that this process has started. Dropping it ends the worker, and waits for that.
pub struct WorkerProcess {
    process: Child,
    socket: UnixStream,
    /// Its stdout and stderr, in the order written.
    output: PipeReader,
    is_used: bool,
    is_killed: bool,
    /// When it is stopped, even if nextest would let it go on.
    deadline: Option<Instant>,
    /// How long the test's own code may take in each job, if no nextest sees to that.
    case_limit: Option<Duration>,
}

/// What is known of a job while a worker runs it.
struct RunningJob {
    end: JobEnd,
    /// When the test's own code began, or until then when the job was sent.
    start: Instant,
}

/// Which of the connections of a running job have something to read, or have closed.
struct Readable {
    worker: bool,
    output: bool,
    client: bool,
}

impl WorkerProcess {
    /// Starts a worker for the adapter with the label `device`.
    pub fn start(device: &str) -> io::Result<Self> {
        Self::spawn(processes::this_binary()?, device)
    }

    /// Starts a worker whose job is only to print a case's log, within `time_limit`.
    pub fn start_for_a_log(device: &str, time_limit: Duration) -> io::Result<Self> {
        let mut command = processes::this_binary()?;
        // The traces would take the events of the case's own thread.
        command.env_remove(trace::VARIABLE);
        let mut worker = Self::spawn(command, device)?;
        worker.deadline = Some(Instant::now() + time_limit);
        Ok(worker)
    }

    fn spawn(mut command: Command, device: &str) -> io::Result<Self> {
        let (socket, workers_socket) = UnixStream::pair()?;
        let (output, workers_output) = io::pipe()?;
        // Reading the output must never wait for more of it.
        rustix::io::ioctl_fionbio(&output, true)?;

        command
            .arg(super::WORKER_FLAG)
            .arg(std::process::id().to_string())
            .stdin(OwnedFd::from(workers_socket))
            .stdout(workers_output.try_clone()?)
            .stderr(workers_output)
            // So that the processes that a test starts can be killed with it.
            .process_group(0);
        // A label that does not parse is for the worker to report, as the failure of its case.
        if let Ok(label) = device.parse::<Label>() {
            command.envs(label.environment());
        }
        shader_cache::share(&mut command);
        let process = command.spawn()?;
        debug!(worker = process.id(), %device, "started a worker");
        Ok(Self {
            process,
            socket,
            output,
            is_used: false,
            is_killed: false,
            deadline: None,
            case_limit: None,
        })
    }

    /// Stops each later case after `limit`.
    pub fn limit_each_case(&mut self, limit: Duration) {
        self.case_limit = Some(limit);
    }

    /// The worker's process id.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Sends the worker a job, and follows it until it ends, dies or has to be stopped.
    pub fn run(
        &mut self,
        job: &Job,
        client: Option<WaitingClient<'_>>,
        on_output: &mut dyn FnMut(&str),
    ) -> io::Result<JobEnd> {
        if self.is_used {
            // This was printed between cases, by a thread that outlived its own.
            self.read_output();
        }
        self.is_used = true;
        if let Some(limit) = self.case_limit {
            self.deadline = Instant::now().checked_add(limit.saturating_add(OPENING_LIMIT));
        }
        let mut running = RunningJob {
            end: JobEnd::default(),
            start: Instant::now(),
        };
        debug!(worker = self.id(), test = %job.test_name(), "sending the job to the worker");
        // If this fails the worker is dead, which the loop reports.
        wire::send(&self.socket, &ToWorker::Run(job.clone())).ok();

        loop {
            let readable = self.wait(client)?;
            let mut has_ended = false;
            if readable.worker {
                has_ended = self.receive(&mut running, client)?;
            } else if let Some(reason) = self.stop_reason(client, &readable) {
                debug!(worker = self.id(), ?reason, "killing the worker");
                self.kill()?;
                running.set_stopped(reason);
                has_ended = true;
            }
            if let WorkerState::Declined | WorkerState::Lacks(_) = running.end.worker_state {
                return Ok(running.end);
            }

            // The case may have printed its last lines after the wait returned.
            if readable.output || has_ended {
                let mut text = self.read_output();
                if running.end.result.output.is_empty() && text.starts_with(LIBTEST_HEADING) {
                    text.drain(..LIBTEST_HEADING.len());
                }
                if !text.is_empty() {
                    on_output(&text);
                    output::keep_end(&mut running.end.result.output, &text);
                }
            }
            if has_ended {
                return Ok(running.end);
            }
        }
    }

    fn stop_reason(
        &self,
        client: Option<WaitingClient<'_>>,
        readable: &Readable,
    ) -> Option<StopReason> {
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() > deadline)
        {
            return Some(StopReason::TimedOut);
        }
        client?.stop_reason(readable.client)
    }

    /// Waits for news, but no longer than it may take to notice that nextest has gone.
    fn wait(&self, client: Option<WaitingClient<'_>>) -> io::Result<Readable> {
        let mut sources = vec![self.socket.as_fd(), self.output.as_fd()];
        if let Some(client) = client {
            sources.push(client.socket.as_fd());
        }
        let ready = wire::wait_for_any(&sources, WATCH_INTERVAL)?;
        Ok(Readable {
            worker: ready[0],
            output: ready[1],
            client: client.is_some() && ready[2],
        })
    }

    /// Takes one message from the worker, and returns whether the job has ended with it.
    fn receive(
        &mut self,
        running: &mut RunningJob,
        client: Option<WaitingClient<'_>>,
    ) -> io::Result<bool> {
        match wire::receive(&self.socket) {
            Ok(FromWorker::Starting {
                expectation,
                devices,
            }) => {
                if let Some(client) = client {
                    (client.on_start)(&devices);
                }
                running.end.started = true;
                running.end.result.expectation = *expectation;
                running.start = Instant::now();
                if let Some(limit) = self.case_limit {
                    self.deadline = running.start.checked_add(limit);
                }
                return Ok(false);
            }
            Ok(FromWorker::Finished {
                outcome,
                has_leftovers,
            }) => {
                running.end.result.outcome = *outcome;
                if has_leftovers {
                    running.end.worker_state = WorkerState::HasLeftovers;
                }
            }
            Ok(FromWorker::Declined) => running.end.worker_state = WorkerState::Declined,
            Ok(FromWorker::Lacks(device)) => running.end.worker_state = WorkerState::Lacks(device),
            // The socket closes only as the worker dies.
            Err(_) => {
                let status = self.kill()?;
                debug!(worker = self.id(), %status, "the worker has died");
                running.set_crashed(status);
            }
        }
        Ok(true)
    }

    /// Takes what waits in the pipe.
    fn read_output(&self) -> String {
        let mut bytes = Vec::new();
        // An empty pipe ends the read with `WouldBlock`, and keeps what came before.
        let mut waiting = (&self.output).take(MOST_BYTES_PER_READ);
        waiting.read_to_end(&mut bytes).ok();
        String::from_utf8_lossy(&bytes).replace(NO_DESKTOP, "")
    }

    /// Works on a process that is stuck in a driver. One that is already dying keeps its own status.
    fn kill(&mut self) -> io::Result<ExitStatus> {
        process::kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
        self.is_killed = true;
        self.process.wait()
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        if self.is_killed {
            return;
        }
        wire::send(&self.socket, &ToWorker::Exit).ok();
        wire::wait_for_any(&[self.socket.as_fd()], EXIT_LIMIT).ok();
        // Even after a clean exit, processes that its tests started may remain in its group.
        self.kill().ok();
    }
}

impl WaitingClient<'_> {
    fn stop_reason(mut self, socket_is_readable: bool) -> Option<StopReason> {
        if socket_is_readable {
            // The client sends one byte when nextest's timeout reaches it, and nothing else.
            return match self.socket.read(&mut [0]) {
                Ok(1) => Some(StopReason::TimedOut),
                _ => Some(StopReason::NobodyWaits),
            };
        }
        if processes::has_ended(self.nextest) {
            return Some(StopReason::NobodyWaits);
        }
        None
    }
}

impl RunningJob {
    fn set_crashed(&mut self, status: ExitStatus) {
        let what = match status.code() {
            Some(code) => format!("the process exited with code {code}"),
            None if status.signal() == Some(Signal::KILL.as_raw()) => {
                format!("the process was killed ({status}), perhaps for want of memory")
            }
            None => format!("the process died ({status})"),
        };
        self.end.signal = status.signal();
        self.set_failure(Failure::new(
            FailureKind::Crash,
            format!("{what}, {}", self.stage()),
        ));
    }

    fn set_stopped(&mut self, reason: StopReason) {
        let seconds = self.start.elapsed().as_secs_f64();
        let headline = format!("it was stopped after {seconds:.1} s, {}", self.stage());
        self.end.abandoned = reason == StopReason::NobodyWaits;
        self.set_failure(Failure::new(FailureKind::Timeout, headline).help(
            "if no loop is endless, raise --timeout: compiling a shader counts, and can take a \
             software driver minutes",
        ));
    }

    fn set_failure(&mut self, failure: Failure) {
        let outcome = &mut self.end.result.outcome;
        outcome.failure = Some(failure);
        outcome.seconds = self.start.elapsed().as_secs_f64();
    }

    /// How far the job had got, as the end of a sentence.
    fn stage(&self) -> &'static str {
        if self.end.started {
            "before the case had finished"
        } else {
            "while its device was being opened"
        }
    }
}
