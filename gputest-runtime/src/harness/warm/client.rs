//! The process that nextest starts for a case. Its start-up is paid once per case, so it reads no
//! file, lists no case and opens no device.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{ExitCode, Stdio};

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::protocol::RunDir;
use signal_hook::consts::SIGTERM;
use signal_hook::low_level;
use tracing::debug;

use super::output::AbridgedOutput;
use super::processes;
use super::wire::{self, ToClient, ToSupervisor};
use crate::harness::error::HarnessError;
use crate::harness::job::{Job, JobReport, JobResult};
use crate::harness::show::HarmlessLines;
use crate::harness::{nextest, settings};

/// A supervisor may be on its way out when a client reaches it.
const MOST_CONNECTIONS: usize = 4;

/// The permissions of a directory that only its owner can use.
const OWNER_ONLY: u32 = 0o700;

/// The permission bits of the group and of everyone else.
const GROUP_AND_OTHERS: u32 = 0o077;

/// Has the job run, and ends as its case did.
pub fn main(job: &Job) -> Result<ExitCode, HarnessError> {
    let cause = match run_in_supervisor(job) {
        Ok(code) => return Ok(code),
        Err(cause) => cause,
    };
    debug!(test = %job.test_name(), %cause, "lost the supervisor");
    // A supervisor also exits when it cannot load the settings, and this says why.
    let settings = settings::load()?;
    let headline = format!("the worker's supervisor was lost: {cause}");
    let result = JobResult::failed(Failure::new(FailureKind::Crash, headline));
    let report = job.conclude(&settings, result)?;
    report.print();
    Ok(report.exit_code())
}

fn run_in_supervisor(job: &Job) -> io::Result<ExitCode> {
    let mut connections = 0;
    loop {
        connections += 1;
        match send_job(job) {
            Ok(supervisor) => return follow(&supervisor),
            Err(cause) if connections == MOST_CONNECTIONS => return Err(cause),
            // The job was not accepted, so it has not run and may be sent again.
            Err(cause) => debug!(%cause, "no supervisor accepted the job, so trying again"),
        }
    }
}

/// Returns the connection to a supervisor that has accepted the job.
fn send_job(job: &Job) -> io::Result<UnixStream> {
    let run_dir = match settings::run_dir() {
        Some(run_dir) => run_dir,
        None => private_run_dir(&nextest::run_id())?,
    };
    let socket = run_dir.socket(&format!("{} {}", nextest::group(), job.suite));
    let supervisor = match UnixStream::connect(&socket) {
        Ok(supervisor) => supervisor,
        Err(_) => {
            // The first clients all come at once, and only one of them may start a supervisor.
            let directory = File::open(&run_dir.0)?;
            directory.lock()?;
            UnixStream::connect(&socket).or_else(|_| start_supervisor(&socket))?
        }
    };
    debug!(test = %job.test_name(), "sending the job to the supervisor");
    wire::send(&supervisor, &ToSupervisor::Run(job.clone()))?;
    // The first message is always `Accepted`.
    wire::receive::<ToClient>(&supervisor)?;
    Ok(supervisor)
}

/// Prints the case's output as it comes, and then its report.
fn follow(supervisor: &UnixStream) -> io::Result<ExitCode> {
    // nextest's timeout reaches only this process. The handler passes it on as one byte.
    low_level::pipe::register(SIGTERM, supervisor.try_clone()?)?;
    let mut output = AbridgedOutput::new(HarmlessLines::new(io::stdout()), is_captured()?);
    loop {
        match wire::receive(supervisor)? {
            ToClient::Accepted => {}
            ToClient::Output(text) => output.add(&text)?,
            ToClient::Done { report, signal } => {
                // The case has its record by now, which a failure to print must not add to.
                output.finish().ok();
                return Ok(end_as_the_case_did(&report, signal));
            }
        }
    }
}

fn end_as_the_case_did(report: &JobReport, signal: Option<i32>) -> ExitCode {
    debug!(passed = report.passed, ?signal, "giving nextest the result");
    report.print();
    if !report.passed
        && let Some(signal) = signal
    {
        // Dying as the worker did lets nextest name the signal.
        low_level::emulate_default_handler(signal).ok();
    }
    report.exit_code()
}

/// Whether nextest collects what this process prints, which it does through a pipe.
fn is_captured() -> io::Result<bool> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    Ok(stdout.metadata()?.file_type().is_fifo() && !nextest::shows_output())
}

/// Binds the socket here and hands it down, so that there is no waiting for the supervisor to.
fn start_supervisor(socket: &Path) -> io::Result<UnixStream> {
    // A supervisor that was killed has left its socket behind.
    std::fs::remove_file(socket).ok();
    let listener = UnixListener::bind(socket)?;
    let connection = UnixStream::connect(socket)?;
    let mut command = processes::this_binary()?;
    command
        .arg(super::SUPERVISOR_FLAG)
        .arg(socket)
        .arg(processes::nextest_process().to_string());
    for variable in nextest::PER_CASE_VARIABLES {
        command.env_remove(variable);
    }
    // nextest waits for a test's output to close, and calls it a leak if a child keeps it open.
    let supervisor = command
        .stdin(OwnedFd::from(listener))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    debug!(supervisor = supervisor.id(), "started a supervisor");
    Ok(connection)
}

/// The directory for the sockets of a plain nextest run. Its last supervisor removes it.
fn private_run_dir(run_id: &str) -> io::Result<RunDir> {
    let hash = xxhash_rust::xxh3::xxh3_64(run_id.as_bytes());
    let path = RunDir::parent().join(format!("gputest-{hash:016x}"));
    std::fs::DirBuilder::new()
        .recursive(true)
        .mode(OWNER_ONLY)
        .create(&path)?;
    // Another user may have made it first, in order to stand in for the supervisor.
    let found = path.symlink_metadata()?;
    let is_ours = found.uid() == rustix::process::geteuid().as_raw();
    if !is_ours || found.mode() & GROUP_AND_OTHERS != 0 {
        return Err(io::Error::other(format!(
            "{} is not private to this user",
            path.display()
        )));
    }
    Ok(RunDir(path))
}
