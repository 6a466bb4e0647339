//! A signal stops every command before it writes, and nothing outlives one.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group, set_child_subreaper};

use crate::new_crate::bare;
use crate::support::{CLI, DEVICE, Workspace, eventually};

/// Starts a command, and returns once it is waiting for a `cargo SUBCOMMAND` that does not end.
fn stalled(workspace: &Workspace, subcommand: &str, args: &str) -> Child {
    stalled_with(workspace, subcommand, args, Stdio::null())
}

fn stalled_with(workspace: &Workspace, subcommand: &str, args: &str, stderr: Stdio) -> Child {
    // This stands in for cargo, and hands every other subcommand on to the real one.
    let stall = format!("if [ $word = {subcommand} ]; then touch stalled; sleep 100; fi");
    workspace.write(
        "cargo",
        format!("#!/bin/sh\nfor word; do {stall}; done\nexec cargo \"$@\"\n"),
    );
    std::fs::set_permissions(workspace.path("cargo"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = workspace.command(CLI);
    command
        .env("CARGO", workspace.path("cargo"))
        .args(args.split(' '))
        .stderr(stderr);
    let child = command.spawn().unwrap();
    eventually(|| workspace.path("stalled").exists());
    std::fs::remove_file(workspace.path("stalled")).unwrap();
    child
}

/// Sends a signal to a command, and gives its exit code.
fn end(mut command: Child, signal: Signal) -> Option<i32> {
    kill_process(Pid::from_child(&command), signal).unwrap();
    command.wait().unwrap().code()
}

#[test]
fn a_command_that_is_waiting_for_cargo_writes_nothing_and_ends_the_build() {
    let workspace = Workspace::fixture();
    workspace.run("-p faulty -o 'drops_tail(n=65)'").exits(100);
    for (args, file) in [
        ("lock", "gputest.lock"),
        ("archive --archive-file a.tar.zst", "a.tar.zst"),
        (
            "expect results.jsonl --write --reason known",
            "gputest.toml",
        ),
    ] {
        assert_eq!(
            end(stalled(&workspace, "test", args), Signal::TERM),
            Some(130)
        );
        workspace.assert_nothing_left();
        assert!(!workspace.path(file).exists(), "{args}");
    }
    assert_eq!(end(stalled(&workspace, "test", "list"), Signal::KILL), None);
    workspace.assert_nothing_left();

    let workspace = bare("untouched");
    assert_eq!(
        end(stalled(&workspace, "metadata", "init"), Signal::TERM),
        Some(130)
    );
    workspace.assert_nothing_left();
    assert!(!workspace.path("tests").exists());
}

#[test]
fn a_command_that_is_reading_writes_nothing() {
    let workspace = Workspace::empty();
    workspace.shell("mkfifo slow.jsonl").exits(0);
    for args in [
        "merge slow.jsonl --results out",
        "report slow.jsonl --html out",
    ] {
        let reading = workspace
            .command(CLI)
            .args(args.split(' '))
            .spawn()
            .unwrap();
        // This returns once the command has the other end open.
        let _input = std::fs::File::options()
            .write(true)
            .open(workspace.path("slow.jsonl"));
        assert_eq!(end(reading, Signal::TERM), Some(130));
        assert!(!workspace.path("out").exists(), "{args}");
    }
}

#[test]
fn a_build_at_a_terminal_ends_with_its_command() {
    let workspace = Workspace::fixture();
    for signal in [Signal::TERM, Signal::KILL] {
        let terminal = std::fs::File::options()
            .read(true)
            .write(true)
            .open("/dev/ptmx")
            .unwrap();
        assert!(std::io::IsTerminal::is_terminal(&terminal));
        // The command shares this test's process group, which must be spared.
        end(
            stalled_with(&workspace, "test", "list", terminal.into()),
            signal,
        );
        workspace.assert_nothing_left();
    }
}

#[test]
fn a_hung_case_ends_with_a_killed_run_that_nobody_reaps() {
    // This process adopts the orphans and never waits for them, as a container's first may.
    set_child_subreaper(Some(getpid())).unwrap();
    for in_process in ["0", "1"] {
        let workspace = Workspace::fixture().with("GPUTEST_IN_PROCESS", in_process);
        let mut command = workspace.command(CLI);
        command.args(["-p", "faulty", "-b", DEVICE, "-o", "b_fault(kind=hang)"]);
        let mut run = command.process_group(0).spawn().unwrap();
        while workspace.events().is_empty() {
            assert_eq!(run.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        kill_process_group(Pid::from_child(&run), Signal::KILL).unwrap();
        run.wait().unwrap();
        workspace.assert_nothing_left();
    }
}
