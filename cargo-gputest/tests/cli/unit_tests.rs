//! GPU tests under `src`, beside a crate's ordinary unit tests.

use crate::archives::runner_for;
use crate::support::{DEVICE, Workspace};

const CASES: &str = "-o doubles,in_a_program,needs_too_much";

const ALL_WELL: [&str; 4] = [
    "doubles(n=1) pass",
    "doubles(n=65) pass",
    "in_a_program pass",
    "needs_too_much skip",
];

fn with_fault(fault: &str) -> Workspace {
    Workspace::package("moved").with("FIXTURE_FAULT", fault)
}

#[test]
fn they_are_listed_locked_filtered_and_run_like_any_other() {
    // The ordinary unit test would fail, but is none of this command's business.
    let workspace = with_fault("unit");
    workspace.write("gputest.toml", "strict = true\n");
    workspace.gputest("lock").exits(0);
    let lockfile = workspace.read("gputest.lock");
    assert!(
        lockfile.contains("[moved]\ndoubles(n=1) smoke "),
        "{lockfile}"
    );
    assert!(lockfile.contains("[moved::bin/moved]\nin_a_program "));
    assert_eq!(workspace.list("--category smoke"), ["doubles(n=1)"]);

    workspace.run(CASES).exits(0).never_says("warning");
    assert_eq!(workspace.statuses(), ALL_WELL);
    workspace.run("--sanitize -o 'doubles(n=65)'").exits(0);
    assert_eq!(workspace.statuses(), ["doubles(n=65) pass"]);
    workspace.assert_nothing_left();
}

#[test]
fn a_failure_is_its_own_cases_and_can_be_repeated() {
    let workspace = with_fault("crash");
    let failed = workspace
        .run("-j1 -o doubles")
        .exits(100)
        .never_says("running 1 test");
    assert_eq!(
        workspace.statuses(),
        ["doubles(n=1) crash", "doubles(n=65) pass"]
    );
    workspace.shell(failed.rerun()).exits(100).says("SIGABRT");
    workspace.assert_nothing_left();

    for in_process in ["0", "1"] {
        with_fault("shader")
            .with("GPUTEST_IN_PROCESS", in_process)
            .run("-o doubles")
            .exits(100)
            .says("0 passed, 2 failed");
    }
}

#[test]
fn an_archive_carries_them() {
    let runner = runner_for(&Workspace::package("moved"), "");
    runner
        .run(&format!("--archive-file gpu.tar.zst {CASES}"))
        .exits(0);
    assert_eq!(runner.statuses(), ALL_WELL);
    runner.assert_nothing_left();
}

#[test]
fn plain_runners_run_them_beside_the_ordinary_tests() {
    for (runner, failure_code) in [("test", 101), ("nextest run", 100)] {
        let command = format!("cargo {runner} --lib 2>&1");
        let workspace = Workspace::package("moved");
        workspace
            .shell(&command)
            .exits(0)
            .prints("tests::doubles__gputest")
            .prints("4 passed");
        workspace.assert_nothing_left();
        with_fault("shader")
            .shell(&command)
            .exits(failure_code)
            .prints(&format!("{DEVICE}::doubles(n="));
        with_fault("unit").shell(&command).exits(failure_code);
    }
    with_fault("crash")
        .shell("cargo test --lib")
        .exits(101)
        .prints("SIGABRT")
        .prints("3 passed; 1 failed")
        .says("skips 1 of the 1 cases of `needs_too_much`");
}

#[test]
fn a_test_that_no_device_can_run_is_not_a_strict_pass() {
    let workspace = Workspace::package("moved");
    let warning = "no device can run any case of `needs_too_much`";
    workspace.shell("cargo test --lib").exits(0).says(warning);
    workspace.write("gputest.toml", "strict = true\n");
    workspace
        .shell("cargo test --lib")
        .exits(101)
        .prints(warning)
        .prints("3 passed; 1 failed");
}

#[test]
fn a_filterset_does_not_leave_them_out() {
    let command = r#"cargo nextest run -E "$(cargo gputest filterset -o 'doubles(n=65)')""#;
    with_fault("shader").shell(command).exits(100);
    with_fault("unit").shell(command).exits(0);
}

#[test]
fn without_a_device_they_fail_and_ordinary_tests_pass() {
    let workspace = Workspace::package("moved").with("GPUTEST_BACKEND", "vulkan9");
    workspace
        .shell("cargo test --lib")
        .exits(101)
        .prints("1 passed; 3 failed");
}
