//! The process that nextest starts for a case. Its start-up is paid once per case, so it reads no
//! file, lists no case and opens no device.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{ExitCode, Stdio};

use gputest_metadata::outcome::{FailureKind, Outcome};
use gputest_metadata::protocol::RunDir;
use signal_hook::consts::SIGTERM;
use signal_hook::low_level;

use super::family;
use super::relay::Relay;
use super::wire::{self, ToClient};
use crate::harness::job::{Attempt, Job};
use crate::harness::show::HarmlessLines;
use crate::harness::{HarnessError, nextest, settings};

/// A supervisor may be on its way out when a client reaches it, or leave because it is another
/// suite's.
const MOST_CONNECTIONS: usize = 4;

pub fn run(job: &Job) -> Result<ExitCode, HarnessError> {
    let mut accepted = hand_over(job);
    for _ in 1..MOST_CONNECTIONS {
        accepted = accepted.or_else(|_| hand_over(job));
    }
    let cause = match accepted.and_then(|supervisor| follow(&supervisor)) {
        Ok(code) => return Ok(code),
        Err(cause) => cause,
    };
    // A supervisor also exits when it cannot load the settings, and this says why.
    let settings = settings::load()?;
    let outcome = Outcome::failed(
        FailureKind::Crash,
        format!("the worker's supervisor was lost: {cause}"),
    );
    Ok(job
        .conclude(
            &settings,
            Attempt {
                outcome,
                ..Attempt::default()
            },
        )?
        .report())
}

fn hand_over(job: &Job) -> io::Result<UnixStream> {
    let run_dir = match settings::run_dir() {
        Some(run_dir) => run_dir,
        None => private_run_dir(&nextest::run_id())?,
    };
    // One socket for all suites and devices, so that there are never more workers than slots.
    let socket = run_dir.socket(&nextest::slot());
    let supervisor = UnixStream::connect(&socket).or_else(|_| start_supervisor(&socket))?;
    wire::send(&supervisor, job)?;
    wire::receive::<ToClient>(&supervisor)?;
    Ok(supervisor)
}

fn follow(supervisor: &UnixStream) -> io::Result<ExitCode> {
    // nextest's timeout reaches only this process. The handler passes it on as one byte.
    low_level::pipe::register(SIGTERM, supervisor.try_clone()?)?;
    let mut relay = Relay::new(HarmlessLines::new(io::stdout()), is_captured()?);
    loop {
        match wire::receive(supervisor)? {
            ToClient::Accepted => {}
            ToClient::Output(text) => relay.add(&text)?,
            ToClient::Done { verdict, signal } => {
                // The case has its record by now, which a failure to print must not add to.
                relay.finish().ok();
                let code = verdict.report();
                if let Some(signal) = signal.filter(|_| !verdict.passed) {
                    // Dying as the worker did lets nextest name the signal.
                    low_level::emulate_default_handler(signal).ok();
                }
                return Ok(code);
            }
        }
    }
}

/// Whether nextest collects what this process prints, which it does through a pipe.
fn is_captured() -> io::Result<bool> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    Ok(stdout.metadata()?.file_type().is_fifo() && !nextest::shows_output())
}

/// Binds the socket here and hands it down, so that there is no waiting for the supervisor to.
fn start_supervisor(socket: &Path) -> io::Result<UnixStream> {
    std::fs::remove_file(socket).ok();
    let listener = UnixListener::bind(socket)?;
    let connection = UnixStream::connect(socket)?;
    let mut command = family::this_binary()?;
    command
        .arg(super::SUPERVISOR_FLAG)
        .arg(socket)
        .arg(family::nextest_process().to_string());
    for variable in nextest::PER_CASE_VARIABLES {
        command.env_remove(variable);
    }
    // nextest waits for a test's output to close, and calls it a leak if a child keeps it open.
    command
        .stdin(OwnedFd::from(listener))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    Ok(connection)
}

/// The directory for the sockets of a plain nextest run. Its last supervisor removes it.
fn private_run_dir(run_id: &str) -> io::Result<RunDir> {
    let hash = xxhash_rust::xxh3::xxh3_64(run_id.as_bytes());
    let path = RunDir::parent().join(format!("gputest-{hash:016x}"));
    std::fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&path)?;
    let found = path.symlink_metadata()?;
    if found.uid() != rustix::process::geteuid().as_raw() || found.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!(
            "{} is not private to this user",
            path.display()
        )));
    }
    Ok(RunDir(path))
}
