//! A fault fails exactly its own case, and leaves nothing behind.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::{CLI, DEVICE, Ran, Workspace, eventually};

/// Asserts that a fault fails only its own case, in a worker that runs a control before and after it.
fn assert_contained(kind: &str, status: &str, message: &str) -> Workspace {
    let workspace = Workspace::fixture();
    let fault = format!("b_fault(kind={kind})");
    let timeout = if kind == "hang" { 5 } else { 120 };
    let args = format!("-p faulty -j1 --timeout {timeout} -o 'a_before(i=0),{fault},c_after'");
    workspace
        .run(&args)
        .exits(100)
        .says(message)
        .says("from Rust's stdout")
        .says("from Rust's stderr");
    let expected = [
        "a_before(i=0) pass",
        &format!("{fault} {status}"),
        "c_after pass",
    ];
    assert_eq!(workspace.statuses(), expected);
    workspace.assert_nothing_left();
    workspace
}

#[test]
fn a_wrong_value() {
    let workspace = assert_contained("wrong", "fail", "never written");
    assert!(
        workspace.records()["b_fault(kind=wrong)"]["output"]
            .as_str()
            .unwrap()
            .contains("from C")
    );
    // The failure poisoned a lock, which is no fault of the next case's.
    assert!(
        workspace.records()["c_after"]["notes"]
            .to_string()
            .contains("PoisonError")
    );
}

#[test]
fn a_panic() {
    assert_contained("panic", "fail", "planted");
}

#[test]
fn a_test_that_checks_nothing() {
    assert_contained("unchecked", "fail", "checked nothing");
}

#[test]
fn an_abort() {
    assert_contained("abort", "crash", "SIGABRT");
}

#[test]
fn a_segfault() {
    assert_contained("segfault", "crash", "SIGSEGV");
}

#[test]
fn an_exit_with_code_0() {
    assert_contained("exit", "crash", "exited with code 0");
}

#[test]
fn a_hang() {
    assert_contained("hang", "timeout", "it was stopped after");
}

#[test]
fn a_destroyed_device() {
    assert_contained("destroy", "device-lost", "destroyed");
}

#[test]
fn running_out_of_memory() {
    assert_contained("memory", "crash", "memory allocation");
}

#[test]
fn a_killed_worker() {
    assert_contained("kill", "crash", "SIGKILL");
}

#[test]
fn a_killed_supervisor() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p faulty -j1 -o 'b_fault(kind=supervisor),c_after'")
        .exits(100);
    assert_eq!(
        workspace.statuses(),
        ["b_fault(kind=supervisor) crash", "c_after pass"]
    );
    workspace.assert_nothing_left();
}

/// Starts a run in a process group of its own, as a shell does, and returns once a case hangs.
fn start_hanging_run(workspace: &Workspace) -> Child {
    let args = [
        "-p",
        "faulty",
        "-j1",
        "-b",
        DEVICE,
        "--results",
        "results.jsonl",
    ];
    let mut command = workspace.command(CLI);
    command
        .args(args)
        .args(["-o", "a_before,b_fault(kind=hang),c_after"]);
    let run = command
        .process_group(0)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while !workspace.events().iter().any(|(event, _)| event == "fault") {
        eventually(|| workspace.events().len() > 3);
    }
    run
}

#[test]
fn an_interrupted_run_keeps_its_results() {
    let ctrl_c = |run| kill_process_group(run, Signal::INT);
    let cancelled_job = |run| kill_process(run, Signal::TERM);
    for interrupt in [ctrl_c, cancelled_job] {
        let workspace = Workspace::fixture();
        let run = start_hanging_run(&workspace);
        interrupt(Pid::from_child(&run)).unwrap();
        Ran::from(run.wait_with_output().unwrap())
            .exits(130)
            .says("3 passed, 0 failed, 2 without");
        assert_eq!(workspace.records().len(), 3);
        workspace.assert_nothing_left();
    }
}

#[test]
fn workers_end_when_the_whole_run_is_killed() {
    let workspace = Workspace::fixture();
    let mut run = start_hanging_run(&workspace);
    kill_process_group(Pid::from_child(&run), Signal::KILL).unwrap();
    run.wait().unwrap();
    eventually(|| workspace.processes().is_empty());
    assert_eq!(workspace.processes(), [""; 0]);
}

#[test]
fn nothing_outlives_a_subcommand_that_alone_is_killed_or_hung_up() {
    for signal in [Signal::KILL, Signal::HUP] {
        let workspace = Workspace::fixture();
        let mut run = start_hanging_run(&workspace);
        kill_process(Pid::from_child(&run), signal).unwrap();
        run.wait().unwrap();
        workspace.assert_nothing_left();
        assert!(!workspace.events().iter().any(|(event, _)| event == "after"));
    }
}

#[test]
fn a_second_run_does_not_meet_the_first_whose_sockets_are_private() {
    use std::os::unix::fs::MetadataExt;

    let workspace = Workspace::fixture();
    let first = start_hanging_run(&workspace);
    let directories = workspace.temp_files();
    assert!(!directories.is_empty());
    assert!(
        directories
            .iter()
            .all(|path| path.metadata().unwrap().mode() & 0o077 == 0)
    );

    workspace
        .gputest(&format!("-p faulty -j1 -b {DEVICE} -o c_after"))
        .exits(0);
    kill_process(Pid::from_child(&first), Signal::INT).unwrap();
    Ran::from(first.wait_with_output().unwrap()).exits(130);
    workspace.assert_nothing_left();
}
