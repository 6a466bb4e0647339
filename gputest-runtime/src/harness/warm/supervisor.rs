//! The process that serves one slot's clients, one at a time, until nextest ends or gives the slot
//! to another suite.

use std::ffi::OsStr;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};

use gputest_metadata::protocol::Settings;
use rustix::process::{self, Pid};

use super::child::Client;
use super::family::{self, WATCH_INTERVAL};
use super::slot::Slot;
use super::wire::{self, ToClient};
use crate::harness::job::Job;
use crate::harness::{HarnessError, nextest, settings};

/// An idle worker holds GPU memory that other cases may need.
const IDLE_LIMIT: Duration = Duration::from_secs(10);

pub fn supervise(socket: &OsStr, nextest: &OsStr) -> Result<(), HarnessError> {
    // Or this process would be killed along with the first client that times out.
    process::setsid().map_err(io::Error::from)?;
    let listener = UnixListener::from(wire::take_inherited_socket()?);
    let nextest = family::parse_id(nextest)?;

    let served = settings::load().and_then(|settings| Ok(serve(&listener, nextest, &settings)?));

    let socket = Path::new(socket);
    std::fs::remove_file(socket).ok();
    if let Some(run_dir) = socket.parent() {
        // Succeeds for the last supervisor of a plain nextest run, and for no other.
        std::fs::remove_dir(run_dir).ok();
    }
    // A last caller waits for its connection to close, and may then bind the same path.
    served.map(drop)
}

/// Returns once the worker has gone, with the connection that asked for that, if one did.
fn serve(
    listener: &UnixListener,
    nextest: Pid,
    settings: &Settings,
) -> io::Result<Option<UnixStream>> {
    let suite = nextest::suite();
    let mut slot = Slot::default();
    let mut last_job = Instant::now();
    loop {
        if !wire::ready(&[listener.as_fd()], Some(WATCH_INTERVAL))?[0] {
            if last_job.elapsed() > IDLE_LIMIT || family::has_ended(nextest) {
                return Ok(None);
            }
            continue;
        }
        let (client, _) = listener.accept()?;
        let job = wire::receive::<Job>(&client).ok();
        let Some(job) = job.filter(|job| Some(&job.suite) == suite.as_ref()) else {
            slot.retire();
            return Ok(Some(client));
        };
        if wire::send(&client, &ToClient::Accepted).is_ok() {
            run(&mut slot, &job, &client, nextest, settings)?;
        }
        last_job = Instant::now();
    }
}

fn run(
    slot: &mut Slot,
    job: &Job,
    client: &UnixStream,
    nextest: Pid,
    settings: &Settings,
) -> io::Result<()> {
    // A client that cannot be written to has gone, which the slot notices for itself.
    let tell = |message| wire::send(client, &message).unwrap_or(());
    let watched = Client {
        socket: client,
        nextest,
    };
    let ending = slot.run(job, Some(watched), &mut |text| {
        job.relay_progress(text).ok();
        tell(ToClient::Output(text.to_owned()));
    })?;
    if settings.isolate {
        slot.retire();
    }
    if !ending.abandoned {
        let verdict = job.conclude(settings, ending.attempt)?;
        tell(ToClient::Done {
            verdict,
            signal: ending.signal,
        });
    }
    Ok(())
}
