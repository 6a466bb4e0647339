//! `GPUTEST_LOG` shows what every process of a run does, and changes no result.

use crate::support::Workspace;

const VARIABLE: &str = "GPUTEST_LOG";

/// The first case makes its worker unfit for the second, which prints and then panics.
const CASES: &str = "-j1 -o 'a_leaves(what=variable),prints_commands'";

const STATUSES: [&str; 2] = ["a_leaves(what=variable) pass", "prints_commands fail"];

/// Asserts that a process of this role has traced an event that holds `text`.
#[track_caller]
fn assert_traced(traces: &str, role: &str, text: &str) {
    let process = format!(" {role}[");
    let found = traces
        .lines()
        .any(|line| line.contains(&process) && line.contains(text));
    assert!(found, "no {role} traced `{text}` in:\n{traces}");
}

#[test]
fn client_supervisor_and_worker_are_traced() {
    let workspace = Workspace::package("neighbours").with(VARIABLE, "debug");
    let traces = workspace.run(CASES).exits(100).stderr;
    assert_traced(&traces, "client", "started a supervisor");
    assert_traced(&traces, "supervisor", "started a worker");
    assert_traced(&traces, "worker", "a_leaves(what=variable)");
    assert_traced(&traces, "supervisor", "its case left something behind");
    // This comes after nextest has ended.
    assert_traced(&traces, "supervisor", "leaving");

    assert_eq!(workspace.statuses(), STATUSES);
    // The failed case's record holds its output, and the worker's traces are no part of that.
    assert!(!workspace.read("results.jsonl").contains(" worker["));
    assert!(!workspace.path("gputest.log").exists());
    workspace.assert_nothing_left();
}

#[test]
fn nothing_is_traced_unless_asked() {
    let unset = Workspace::package("neighbours");
    let off = Workspace::package("neighbours").with(VARIABLE, "off");
    for workspace in [unset, off] {
        let ran = workspace.run(CASES).exits(100);
        ran.never_says(" DEBUG ").never_says(" supervisor[");
        assert_eq!(workspace.statuses(), STATUSES);
        workspace.shell("cargo test --test gpu b_correct").exits(0);
        assert!(!workspace.path("gputest.log").exists());
    }
}

#[test]
fn a_filter_chooses_the_modules() {
    let filter = "gputest_runtime::harness::runner=debug";
    let workspace = Workspace::package("neighbours").with(VARIABLE, filter);
    let ran = workspace.run("-o b_correct").exits(0);
    assert_traced(&ran.stderr, "worker", "running the case");
    ran.never_says(" supervisor[");
}

#[test]
fn a_mistaken_filter_is_a_warning_and_fails_no_case() {
    let workspace = Workspace::package("neighbours").with(VARIABLE, "dbug");
    let warning = "`dbug` is not one of the levels";
    workspace.run("-o b_correct").exits(0).says(warning);
    workspace
        .shell("cargo test --test gpu b_correct")
        .exits(0)
        .says(warning);
}

#[test]
fn plain_cargo_and_nextest_trace_to_a_file() {
    let workspace = Workspace::package("neighbours").with(VARIABLE, "debug");
    workspace
        .shell("cargo test --test gpu b_correct")
        .exits(0)
        .says("gputest.log");
    let traces = workspace.read("gputest.log");
    assert_traced(&traces, "runner", "started a worker");
    assert_traced(&traces, "worker", "b_correct");

    workspace
        .shell("cargo nextest run --test gpu b_correct")
        .exits(0);
    let traces = workspace.read("gputest.log");
    assert_traced(&traces, "supervisor", "started a worker");
}
