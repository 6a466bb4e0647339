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

const TICK: Duration = Duration::from_millis(5);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

static AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));

/// SIGHUP keeps the action that we were started with, which `nohup` relies on.
pub fn watch() -> Result<(), Error> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, Arc::clone(&AT_ONCE))
            // The second one is obeyed even during a deferral.
            .and_then(|_| flag::register_conditional_default(signal, Arc::clone(&REQUESTED)))
            .and_then(|_| flag::register(signal, Arc::clone(&REQUESTED)))
            .map_err(Error::system("watch for signals"))?;
    }
    Ok(())
}

/// Whether a signal came during a deferral.
pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// While this lives, a first signal is only noted: there are results to keep, or files that must
/// change together.
pub struct Deferral {
    was_at_once: bool,
}

pub fn defer() -> Deferral {
    Deferral {
        was_at_once: AT_ONCE.swap(false, Ordering::SeqCst),
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        AT_ONCE.store(self.was_at_once, Ordering::SeqCst);
    }
}

/// Runs a command to its end, and takes its stdout. Neither it nor any process that it starts
/// outlives this one.
pub fn output(command: &mut Command) -> io::Result<Output> {
    let (child, _watchdog) = Watchdog::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()))?;
    child.wait_with_output()
}

/// Waits for a child, and calls `meanwhile` every few milliseconds. The child is interrupted if we
/// are interrupted or killed, or if `meanwhile` fails.
pub fn wait(
    mut child: Child,
    mut meanwhile: impl FnMut() -> Result<(), Error>,
) -> Result<ExitStatus, Error> {
    let _watchdog = Watchdog::interrupting(&child).map_err(Error::system("start a shell"))?;
    let mut health = Ok(());
    let mut told = false;
    loop {
        if let Some(status) = child
            .try_wait()
            .map_err(Error::system("wait for cargo-nextest"))?
        {
            return health.map(|()| status);
        }
        health = health.and_then(|()| meanwhile());
        if (requested() || health.is_err()) && !told {
            told = true;
            os::interrupt(&mut child);
        }
        std::thread::sleep(TICK);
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
        let watchdog = Watchdog::removing(&[directory.path().to_owned()]);
        let watchdogs = vec![watchdog.map_err(Error::system("start a shell"))?];
        Ok(Self {
            directory,
            others: Vec::new(),
            watchdogs,
        })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Makes these files, which need not exist yet, go with the directory.
    pub fn adopt(&mut self, files: Vec<PathBuf>) -> Result<(), Error> {
        self.watchdogs
            .push(Watchdog::removing(&files).map_err(Error::system("start a shell"))?);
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
