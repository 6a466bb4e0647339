//! The messages between client, supervisor and worker. They pass between copies of one binary, so
//! they need no version. Only [`ToSupervisor::MakeWay`] goes from one suite of a build to another.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use gputest_metadata::config::Expectation;
use gputest_metadata::outcome::Outcome;
use rustix::event::{PollFd, PollFlags, Timespec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::harness::job::{Job, JobReport};
use crate::run::DeviceId;

/// A message to a supervisor. If a connection closes without one, the run has ended.
#[derive(Debug, Serialize, Deserialize)]
pub enum ToSupervisor {
    Run(Job),
    /// Another suite is about to start a worker in this one of nextest's groups.
    MakeWay {
        group: String,
    },
}

/// A message from a supervisor to its client, which has sent a job.
#[derive(Debug, Serialize, Deserialize)]
pub enum ToClient {
    /// From here on the case may have run, so the client must not send it again.
    Accepted,
    /// The case has printed this.
    Output(String),
    /// The job has ended, and has its record.
    Done {
        report: JobReport,
        /// The signal that killed the worker.
        signal: Option<i32>,
    },
}

/// A message to a worker. If its socket closes without an `Exit`, its parent has died.
#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker {
    Run(Job),
    Exit,
}

/// A message from a worker, which has been sent a job.
#[derive(Debug, Serialize, Deserialize)]
pub enum FromWorker {
    /// The test's own code is about to run. A crash would leave no chance to name the expectation.
    Starting {
        expectation: Box<Option<Expectation>>,
        /// The devices that the worker has open.
        devices: Vec<DeviceId>,
    },
    /// The case has ended, and all that it printed is in the pipe.
    Finished {
        outcome: Box<Outcome>,
        /// Whether the worker is unfit for any further case.
        has_leftovers: bool,
    },
    /// The case has not run, since what earlier ones may have kept would not suit it.
    Declined,
    /// The case has not run, since it needs this device, which the job forbids opening.
    Lacks(DeviceId),
}

/// Sends one message: its length, then JSON.
pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(message)?;
    // One write wakes the other process once, and with the whole message.
    let mut bytes = json.len().to_le_bytes().to_vec();
    bytes.extend(json);
    socket.write_all(&bytes)
}

/// Receives one message. It reads no byte past it, so polling the socket stays truthful.
pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    socket.read_exact(&mut length)?;
    let mut json = vec![0; usize::from_le_bytes(length)];
    socket.read_exact(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}

/// Waits until one of `sources` can be read or is closed, or for `limit`. Says of each whether it
/// is ready.
pub fn wait_for_any(sources: &[BorrowedFd<'_>], limit: Duration) -> io::Result<Vec<bool>> {
    let mut polled: Vec<_> = sources
        .iter()
        .map(|source| PollFd::new(source, PollFlags::IN))
        .collect();
    let limit = Timespec::try_from(limit).ok();
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, limit.as_ref()))?;
    Ok(polled
        .iter()
        .map(|source| !source.revents().is_empty())
        .collect())
}

/// Takes the socket that the parent passed as standard input, out of reach of tests and of the
/// processes that they start.
pub fn take_inherited_socket() -> io::Result<OwnedFd> {
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    Ok(socket)
}
