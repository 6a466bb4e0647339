//! This process's kin: those that it descends from, and further copies of itself.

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
    let id = argument
        .to_str()
        .and_then(|id| Pid::from_raw(id.parse().ok()?));
    id.ok_or_else(|| io::Error::other(format!("{} is no process id", argument.display())))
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
    status.is_ok_and(|status| status.contains("\nState:\tZ"))
        || process::test_kill_process(process).is_err()
}

/// Kills this process, and those that its case has started, once nextest has ended.
pub fn end_with_nextest() {
    let Some(nextest) = Pid::from_raw(nextest_process().cast_signed()) else {
        return;
    };
    // nextest gives each test a group of its own, except one that it starts under a debugger.
    let has_own_group = process::getpgid(Some(nextest)).is_ok_and(|it| it != process::getpgrp());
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

/// The parent, unless a wrapper script or a target runner stands between.
pub fn nextest_process() -> u32 {
    let describe = if cfg!(target_os = "linux") {
        ask_proc
    } else {
        ask_ps
    };
    let parent = std::os::unix::process::parent_id();
    let mut process = parent;
    while let Some((its_parent, name)) = describe(process) {
        if name == nextest::PROCESS_NAME {
            return process;
        }
        if its_parent == 0 {
            break;
        }
        process = its_parent;
    }
    parent
}

/// A process's parent and name.
fn ask_proc(process: u32) -> Option<(u32, String)> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let field = |name| {
        status
            .lines()
            .find_map(|line| Some(line.strip_prefix(name)?.trim()))
    };
    Some((field("PPid:")?.parse().ok()?, field("Name:")?.to_owned()))
}

fn ask_ps(process: u32) -> Option<(u32, String)> {
    let mut command = Command::new("/bin/ps");
    command.args(["-o", "ppid=", "-o", "comm=", "-p", &process.to_string()]);
    parse_ps(&String::from_utf8_lossy(&command.output().ok()?.stdout))
}

fn parse_ps(line: &str) -> Option<(u32, String)> {
    let (parent, program) = line.trim().split_once(' ')?;
    // macOS gives the program's whole path.
    let name = program.trim().rsplit('/').next()?;
    Some((parent.parse().ok()?, name.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_is_understood_with_a_path_or_without() {
        let nextest = Some((412, nextest::PROCESS_NAME.to_owned()));
        assert_eq!(
            parse_ps("  412 /Users/a b/.cargo/bin/cargo-nextest\n"),
            nextest
        );
        assert_eq!(parse_ps("412   cargo-nextest\n"), nextest);
        assert_eq!(parse_ps(""), None);
    }
}
