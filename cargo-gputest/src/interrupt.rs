//! Ctrl-C and its kin, and what is left after them.
//!
//! A signal ends this process at once, so that no command goes on to write, except while a
//! [`Deferral`] lives. Watchdogs then end its children and remove its temporary files, as they do
//! after a signal that cannot be caught.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::flag;

use crate::error::{Error, Exit};
use crate::files;
use crate::os::{self, Watchdog};
use crate::terminal::trace::ProcessTrace;

/// How long [`wait`] sleeps between two looks at its child.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Whether a signal has come.
static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Whether a signal ends the process, which it does unless a [`Deferral`] lives.
static EXIT_ON_SIGNAL: LazyLock<Arc<AtomicBool>> =
    LazyLock::new(|| Arc::new(AtomicBool::new(true)));

/// Installs the handlers for Ctrl-C and SIGTERM.
pub fn watch() -> Result<(), Error> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    // SIGHUP keeps the action that we were started with, which `nohup` relies on.
    for signal in [SIGINT, SIGTERM] {
        register(signal).map_err(Error::system("watch for signals"))?;
    }
    Ok(())
}

fn register(signal: std::ffi::c_int) -> io::Result<()> {
    let code = Exit::Interrupted as i32;
    flag::register_conditional_shutdown(signal, code, Arc::clone(&EXIT_ON_SIGNAL))?;
    // A second signal is obeyed even during a deferral. Handlers run in the order of their
    // registration, so this one sees the flag as the earlier signal left it.
    flag::register_conditional_default(signal, Arc::clone(&REQUESTED))?;
    flag::register(signal, Arc::clone(&REQUESTED))?;
    Ok(())
}

/// Whether a signal came during a deferral.
pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// While this lives, a first signal is only noted: there are results to keep, or files that must
/// change together.
pub struct Deferral {
    exited_on_signal: bool,
}

/// Puts off the effect of a signal until the result is dropped.
pub fn defer() -> Deferral {
    Deferral {
        exited_on_signal: EXIT_ON_SIGNAL.swap(false, Ordering::SeqCst),
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        EXIT_ON_SIGNAL.store(self.exited_on_signal, Ordering::SeqCst);
    }
}

/// Runs a command to its end, and takes its stdout. Neither it nor any process that it starts
/// outlives this one.
pub fn output(command: &mut Command) -> io::Result<Output> {
    command.stdin(Stdio::null()).stdout(Stdio::piped());
    let trace = ProcessTrace::start(command);
    let output = match Watchdog::spawn(command) {
        Ok((child, _watchdog)) => child.wait_with_output(),
        Err(error) => Err(error),
    };
    trace.end_with_output(&output);
    output
}

/// Waits for a child, and calls `meanwhile` every few milliseconds. The child is interrupted if we
/// are interrupted or killed, or if `meanwhile` fails.
pub fn wait(
    mut child: Child,
    trace: ProcessTrace,
    mut meanwhile: impl FnMut() -> Result<(), Error>,
) -> Result<ExitStatus, Error> {
    let _watchdog = Watchdog::interrupting(&child).map_err(Error::system("start a shell"))?;
    // An error is held until the child has ended, so that the child can clean up after itself.
    let mut first_error = None;
    let mut was_interrupted = false;
    loop {
        let status = child
            .try_wait()
            .map_err(Error::system("wait for cargo-nextest"))?;
        if let Some(status) = status {
            trace.end(status);
            return match first_error {
                Some(error) => Err(error),
                None => Ok(status),
            };
        }
        if first_error.is_none() {
            first_error = meanwhile().err();
        }
        // Only once, since nextest takes a second signal as an order to kill its tests outright.
        if (requested() || first_error.is_some()) && !was_interrupted {
            was_interrupted = true;
            os::interrupt(&mut child);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// A private directory, and perhaps some files elsewhere, that go however this process ends.
pub struct Scratch {
    directory: tempfile::TempDir,
    others: Vec<PathBuf>,
    watchdogs: Vec<Watchdog>,
}

impl Scratch {
    pub fn new(parent: &Path) -> Result<Self, Error> {
        let directory = files::private_directory(parent)?;
        let watchdog = Watchdog::removing(&[directory.path().to_owned()])
            .map_err(Error::system("start a shell"))?;
        Ok(Self {
            directory,
            others: Vec::new(),
            watchdogs: vec![watchdog],
        })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Makes these files, which need not exist yet, go with the directory.
    pub fn adopt(&mut self, files: Vec<PathBuf>) -> Result<(), Error> {
        let watchdog = Watchdog::removing(&files).map_err(Error::system("start a shell"))?;
        self.watchdogs.push(watchdog);
        self.others.extend(files);
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for file in &self.others {
            std::fs::remove_file(file).ok();
        }
    }
}
