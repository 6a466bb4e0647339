//! What a case leaves changed in its process, for the next case to meet.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Linux lists a process's threads here. Elsewhere none is seen.
const THREADS: &str = "/proc/self/task";

/// How long a thread that was joined may take to vanish, and one of a pool to fall idle.
const SETTLING_TIME: Duration = Duration::from_millis(100);

/// What only a new process is free of.
#[derive(Clone, Copy, PartialEq)]
pub enum Leftover {
    Thread,
    Variable,
    Directory,
    /// Something of its device's, as the session has found.
    Device,
}

impl Leftover {
    /// For the record of the case, since a suite whose every case does this is slow.
    pub fn note(self) -> String {
        let deed = match self {
            Self::Thread => "left a thread running",
            Self::Variable => "changed an environment variable",
            Self::Directory => "changed the working directory",
            Self::Device => "left its device unfit for another",
        };
        format!("the test {deed}, so its worker runs no other case")
    }
}

/// The process as it is just before a test's own code runs.
pub struct Before {
    threads: BTreeSet<PathBuf>,
    variables: Vec<(OsString, OsString)>,
    directory: Option<PathBuf>,
}

impl Before {
    pub fn now() -> Self {
        Self {
            threads: threads(),
            variables: std::env::vars_os().collect(),
            directory: std::env::current_dir().ok(),
        }
    }

    /// What the case has done since that only a new process undoes, if anything.
    pub fn leftover(&self) -> Option<Leftover> {
        let began = Instant::now();
        while threads()
            .difference(&self.threads)
            .any(|thread| is_at_work(thread))
        {
            if began.elapsed() > SETTLING_TIME {
                return Some(Leftover::Thread);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        if !std::env::vars_os().eq(self.variables.iter().cloned()) {
            return Some(Leftover::Variable);
        }
        (std::env::current_dir().ok() != self.directory).then_some(Leftover::Directory)
    }
}

fn threads() -> BTreeSet<PathBuf> {
    let entries = std::fs::read_dir(THREADS).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// Whether a new thread may act during a later case without being asked to.
///
/// Drivers and pools start threads at their first use and keep them, and a new worker for each of
/// those would be one for every case. Drivers and async runtimes name theirs, and those of a pool
/// such as rayon's wait with no time limit until they are given work.
fn is_at_work(thread: &Path) -> bool {
    let read = |path: &Path| std::fs::read_to_string(path).ok();
    let is_unnamed = read(&thread.join("comm")) == read(Path::new("/proc/self/comm"));
    is_unnamed && read(&thread.join("syscall")).is_some_and(|call| !waits_to_be_woken(&call))
}

/// `call` is the number and the arguments of the system call that a thread is in.
#[cfg(target_os = "linux")]
fn waits_to_be_woken(call: &str) -> bool {
    match call.split(' ').collect::<Vec<_>>()[..] {
        [number, _, _, _, timeout, ..] => number.parse() == Ok(libc::SYS_futex) && timeout == "0x0",
        _ => false,
    }
}

#[cfg(not(target_os = "linux"))]
fn waits_to_be_woken(_: &str) -> bool {
    true
}
