//! Other processes: those that this one descends from, and further copies of itself.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::{self, Pid, Signal};

use crate::harness::nextest;

/// How often to look whether another process is still there.
pub const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// What the system says about a process.
#[derive(Debug, PartialEq)]
struct ProcessInfo {
    /// The id of its parent, or 0 if it has none.
    parent: u32,
    name: String,
}

/// A command that starts this binary again.
pub fn this_binary() -> io::Result<Command> {
    let path = std::env::current_exe()?;
    // Once a build has replaced the file, Linux still has the old one under this name.
    let program = if path.exists() {
        &path
    } else {
        Path::new("/proc/self/exe")
    };
    let mut command = Command::new(program);
    command.arg0(&path);
    Ok(command)
}

/// A process id from the command line.
pub fn parse_id(argument: &OsStr) -> io::Result<Pid> {
    if let Some(text) = argument.to_str()
        && let Ok(number) = text.parse()
        && let Some(id) = Pid::from_raw(number)
    {
        return Ok(id);
    }
    Err(io::Error::other(format!(
        "{} is not a process id",
        argument.display()
    )))
}

/// Calls `end`, from a thread of its own, once `parent` is this process's parent no longer.
pub fn when_orphaned(parent: Pid, end: fn()) {
    // No event for that is the same on Linux and macOS.
    std::thread::spawn(move || {
        while process::getppid() == Some(parent) {
            std::thread::sleep(WATCH_INTERVAL);
        }
        end();
    });
}

/// Whether a process has ended, even if nobody has collected its status, as nobody does in a
/// container whose first process only waits. Such a zombie still accepts signals.
pub fn has_ended(process: Pid) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.as_raw_pid()));
    let is_zombie = status.is_ok_and(|status| status.contains("\nState:\tZ"));
    is_zombie || process::test_kill_process(process).is_err()
}

/// Kills this process, and those that its case has started, once nextest has ended.
pub fn end_with_nextest() {
    let Some(nextest) = Pid::from_raw(nextest_process().cast_signed()) else {
        return;
    };
    // nextest gives each test a group of its own, except one that it starts under a debugger.
    let has_own_group =
        process::getpgid(Some(nextest)).is_ok_and(|group| group != process::getpgrp());
    std::thread::spawn(move || {
        while !has_ended(nextest) {
            std::thread::sleep(WATCH_INTERVAL);
        }
        if has_own_group {
            process::kill_current_process_group(Signal::KILL).ok();
        }
        process::kill_process(process::getpid(), Signal::KILL).ok();
    });
}

/// The id of nextest's process. It is the parent, unless a wrapper script or a target runner stands
/// between.
pub fn nextest_process() -> u32 {
    let parent = std::os::unix::process::parent_id();
    let mut ancestor = parent;
    while let Some(info) = describe(ancestor) {
        if info.name == nextest::PROCESS_NAME {
            return ancestor;
        }
        if info.parent == 0 {
            break;
        }
        ancestor = info.parent;
    }
    // nextest's binary may have been given another name.
    parent
}

fn describe(process: u32) -> Option<ProcessInfo> {
    if cfg!(target_os = "linux") {
        describe_by_proc(process)
    } else {
        describe_by_ps(process)
    }
}

fn describe_by_proc(process: u32) -> Option<ProcessInfo> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name));
    Some(ProcessInfo {
        parent: field("PPid:")?.trim().parse().ok()?,
        name: field("Name:")?.trim().to_owned(),
    })
}

fn describe_by_ps(process: u32) -> Option<ProcessInfo> {
    let output = Command::new("/bin/ps")
        .args(["-o", "ppid=", "-o", "comm=", "-p", &process.to_string()])
        .output()
        .ok()?;
    parse_ps(&String::from_utf8_lossy(&output.stdout))
}

fn parse_ps(line: &str) -> Option<ProcessInfo> {
    let (parent, program) = line.trim().split_once(' ')?;
    // macOS gives the program's whole path.
    let name = program.trim().rsplit('/').next()?;
    Some(ProcessInfo {
        parent: parent.parse().ok()?,
        name: name.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_is_understood_with_a_path_or_without() {
        let nextest = Some(ProcessInfo {
            parent: 412,
            name: nextest::PROCESS_NAME.to_owned(),
        });
        assert_eq!(
            parse_ps("  412 /Users/a b/.cargo/bin/cargo-nextest\n"),
            nextest
        );
        assert_eq!(parse_ps("412   cargo-nextest\n"), nextest);
        assert_eq!(parse_ps(""), None);
    }
}
