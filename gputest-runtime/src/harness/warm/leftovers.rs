//! What a case leaves changed in its process, for the next case to meet.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Linux lists a process's threads here. Elsewhere none is seen.
const THREADS: &str = "/proc/self/task";

/// How long a thread that was joined may take to vanish, and one of a pool to fall idle.
const SETTLING_TIME: Duration = Duration::from_millis(100);

/// How often the threads are looked at during that time.
const SETTLING_STEP: Duration = Duration::from_millis(1);

/// Something that a case has left behind, and that only a new process is free of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leftover {
    Thread,
    Variable,
    Directory,
    /// The case has kept one of its device's objects, or has broken the device.
    Device,
}

impl Leftover {
    /// A note for the record of the case, since a suite whose every case does this is slow.
    pub fn note(self) -> String {
        let action = match self {
            Self::Thread => "left a thread running",
            Self::Variable => "changed an environment variable",
            Self::Directory => "changed the working directory",
            Self::Device => "left its device unfit for another",
        };
        format!("the test {action}, so its worker runs no other case")
    }
}

/// The process as it is just before a test's own code runs.
pub struct ProcessSnapshot {
    threads: BTreeSet<PathBuf>,
    variables: Vec<(OsString, OsString)>,
    directory: Option<PathBuf>,
}

impl ProcessSnapshot {
    pub fn take() -> Self {
        Self {
            threads: threads(),
            variables: std::env::vars_os().collect(),
            directory: std::env::current_dir().ok(),
        }
    }

    /// What the case has done since that only a new process undoes, if anything.
    pub fn find_leftover(&self) -> Option<Leftover> {
        if self.a_new_thread_stays_at_work() {
            return Some(Leftover::Thread);
        }
        if std::env::vars_os().ne(self.variables.iter().cloned()) {
            return Some(Leftover::Variable);
        }
        if std::env::current_dir().ok() != self.directory {
            return Some(Leftover::Directory);
        }
        None
    }

    fn a_new_thread_stays_at_work(&self) -> bool {
        let start = Instant::now();
        loop {
            let current = threads();
            let mut new_threads = current.difference(&self.threads);
            if !new_threads.any(|thread| is_at_work(thread)) {
                return false;
            }
            if start.elapsed() > SETTLING_TIME {
                return true;
            }
            std::thread::sleep(SETTLING_STEP);
        }
    }
}

/// The directories that describe this process's threads.
fn threads() -> BTreeSet<PathBuf> {
    let Ok(entries) = std::fs::read_dir(THREADS) else {
        return BTreeSet::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// Whether a new thread may act during a later case without being asked to.
///
/// Drivers and pools start threads at their first use and keep them, and a new worker for each of
/// those would be one for every case. Drivers and async runtimes name theirs, and those of a pool
/// such as rayon's wait with no time limit until they are given work.
fn is_at_work(thread: &Path) -> bool {
    // A thread that was given no name has that of the thread which started it, and cases run on this one.
    let thread_name = std::fs::read_to_string(thread.join("comm")).ok();
    let own_name = std::fs::read_to_string("/proc/thread-self/comm").ok();
    if thread_name != own_name {
        return false;
    }
    match std::fs::read_to_string(thread.join("syscall")) {
        Ok(call) => !waits_to_be_woken(&call),
        // The thread has ended meanwhile, or this system does not tell.
        Err(_) => false,
    }
}

/// `call` is the number and the arguments of the system call that a thread is in.
#[cfg(target_os = "linux")]
fn waits_to_be_woken(call: &str) -> bool {
    let fields: Vec<_> = call.split(' ').collect();
    let [number, _address, _operation, _value, timeout, ..] = fields[..] else {
        return false;
    };
    number.parse() == Ok(libc::SYS_futex) && timeout == "0x0"
}

#[cfg(not(target_os = "linux"))]
fn waits_to_be_woken(_: &str) -> bool {
    true
}
