//! A worker as its parent sees it: starting it, following it through a case, and ending it.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use gputest_metadata::label::Label;
use gputest_metadata::outcome::{FailureKind, Outcome};
use rustix::process::{self, Pid, Signal};

use super::family::{self, WATCH_INTERVAL};
use super::relay;
use super::wire::{self, FromWorker, ToWorker};
use crate::harness::job::{Attempt, Job};

const TIMEOUT_HELP: &str = "\n  help: if no loop is endless, raise --timeout: compiling a shader counts, and can take a \
     software driver minutes";

/// How long a worker may take to close its device and write the driver's shader cache.
const EXIT_LIMIT: Duration = Duration::from_secs(2);

/// Mesa prints this on a machine with no desktop. In a report it would pass for the failure's cause.
const NO_DESKTOP: &str = "error: XDG_RUNTIME_DIR is invalid or not set in the environment.\n";

/// The processes on whose behalf a case runs. It is stopped when either goes.
#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub socket: &'a UnixStream,
    pub nextest: Pid,
}

/// How a job ended.
#[derive(Default)]
pub struct Ending {
    pub attempt: Attempt,
    /// What killed the worker.
    pub signal: Option<i32>,
    /// The run was interrupted, so the case has no result.
    pub abandoned: bool,
    /// Whether the test's own code began.
    pub started: bool,
    pub next: Next,
}

/// What a worker has said of its own fitness.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Next {
    #[default]
    Ready,
    /// The case has left something behind that another must not meet.
    Retire,
    /// It has not run the case, which needs a new process.
    Declined,
}

pub struct Worker {
    process: Child,
    socket: UnixStream,
    /// Its stdout and stderr, in the order written.
    output: PipeReader,
    pub device: String,
    is_used: bool,
    is_killed: bool,
}

impl Worker {
    pub fn start(device: &str) -> io::Result<Self> {
        let (socket, their_socket) = UnixStream::pair()?;
        let (output, their_output) = io::pipe()?;
        rustix::io::ioctl_fionbio(&output, true)?;
        let process = family::this_binary()?
            .arg(super::WORKER_FLAG)
            .arg(std::process::id().to_string())
            .envs(device.parse::<Label>().iter().flat_map(Label::environment))
            .stdin(OwnedFd::from(their_socket))
            .stdout(their_output.try_clone()?)
            .stderr(their_output)
            // So that the processes that a test starts can be killed with it.
            .process_group(0)
            .spawn()?;
        Ok(Self {
            process,
            socket,
            output,
            device: device.to_owned(),
            is_used: false,
            is_killed: false,
        })
    }

    pub fn run(
        &mut self,
        job: &Job,
        client: Option<Client<'_>>,
        on_output: &mut dyn FnMut(&str),
    ) -> io::Result<Ending> {
        if self.is_used {
            // Printed between cases, by a thread that outlived its own.
            self.read_output();
        }
        self.is_used = true;
        let mut ending = Ending::default();
        let mut start = Instant::now();
        // If this fails the worker is dead, which the loop reports.
        wire::send(&self.socket, &ToWorker::Run(job.clone())).ok();
        loop {
            let mut sources = vec![self.socket.as_fd(), self.output.as_fd()];
            sources.extend(client.map(|client| client.socket.as_fd()));
            let ready = wire::ready(&sources, Some(WATCH_INTERVAL))?;

            let outcome = if ready[0] {
                match wire::receive(&self.socket) {
                    Ok(FromWorker::Starting(expectation)) => {
                        ending.started = true;
                        ending.attempt.expectation = *expectation;
                        start = Instant::now();
                        None
                    }
                    Ok(FromWorker::Finished { outcome, retire }) => {
                        ending.next = if retire { Next::Retire } else { Next::Ready };
                        Some(*outcome)
                    }
                    Ok(FromWorker::Declined) => {
                        return Ok(Ending {
                            next: Next::Declined,
                            ..ending
                        });
                    }
                    Err(_) => {
                        let status = self.kill()?;
                        ending.signal = status.signal();
                        Some(stopped(
                            FailureKind::Crash,
                            &describe(status),
                            ending.started,
                            start,
                        ))
                    }
                }
            } else if let Some(stop) = client.and_then(|client| client.stop_request(ready[2])) {
                self.kill()?;
                ending.abandoned = stop == Stop::Gone;
                let what = format!(
                    "nextest stopped it after {:.1} s",
                    start.elapsed().as_secs_f64()
                );
                let mut outcome = stopped(FailureKind::Timeout, &what, ending.started, start);
                outcome
                    .failure
                    .iter_mut()
                    .for_each(|failure| failure.diagnostic.headline += TIMEOUT_HELP);
                Some(outcome)
            } else {
                None
            };

            if ready[1] || outcome.is_some() {
                let text = self.read_output();
                if !text.is_empty() {
                    on_output(&text);
                    relay::keep_end(&mut ending.attempt.output, &text);
                }
            }
            if let Some(outcome) = outcome {
                ending.attempt.outcome = outcome;
                return Ok(ending);
            }
        }
    }

    /// What waits in the pipe. The bound keeps a case that prints for ever from being unstoppable.
    fn read_output(&self) -> String {
        let mut bytes = Vec::new();
        // An empty pipe ends the read with `WouldBlock`, and keeps what came before.
        (&self.output).take(1 << 20).read_to_end(&mut bytes).ok();
        String::from_utf8_lossy(&bytes).replace(NO_DESKTOP, "")
    }

    /// Works on a process that is stuck in a driver. One that is already dying keeps its own status.
    fn kill(&mut self) -> io::Result<ExitStatus> {
        process::kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
        self.is_killed = true;
        self.process.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if !self.is_killed {
            wire::send(&self.socket, &ToWorker::Exit).ok();
            wire::ready(&[self.socket.as_fd()], Some(EXIT_LIMIT)).ok();
            self.kill().ok();
        }
    }
}

#[derive(PartialEq)]
enum Stop {
    TimedOut,
    Gone,
}

impl Client<'_> {
    fn stop_request(mut self, socket_is_ready: bool) -> Option<Stop> {
        if socket_is_ready {
            return Some(if let Ok(1) = self.socket.read(&mut [0]) {
                Stop::TimedOut
            } else {
                Stop::Gone
            });
        }
        family::has_ended(self.nextest).then_some(Stop::Gone)
    }
}

fn stopped(kind: FailureKind, what: &str, started: bool, start: Instant) -> Outcome {
    let when = if started {
        "before the case had finished"
    } else {
        "while its device was being opened"
    };
    Outcome {
        seconds: start.elapsed().as_secs_f64(),
        ..Outcome::failed(kind, format!("{what}, {when}"))
    }
}

fn describe(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("the process exited with code {code}"),
        None if status.signal() == Some(Signal::KILL.as_raw()) => {
            format!("the process was killed ({status}), perhaps for want of memory")
        }
        None => format!("the process died ({status})"),
    }
}
