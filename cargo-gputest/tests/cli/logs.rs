//! What a case gives to `log` and `tracing` shows with its failure.

use crate::support::Workspace;

const LINES: [&str; 4] = [
    "ERROR moved: a record from the caller",
    "INFO moved: an event from the caller size=3",
    "DEBUG moved: a record from a thread",
    "WARN moved: an event from a thread",
];

#[track_caller]
fn assert_has_the_log(text: &str) {
    for line in LINES {
        assert!(text.contains(line), "no `{line}` in:\n{text}");
    }
}

#[test]
fn each_failure_has_its_log_and_a_tests_own_logger_still_works() {
    let workspace = Workspace::package("moved");
    let ran = workspace.run("-j1 --strict -o logs,own_logger").exits(100);
    assert_has_the_log(&ran.stderr);
    let expected = [
        "logs(then=abort) crash",
        "logs(then=fail) fail",
        "logs(then=panic) fail",
        "logs(then=pass) pass",
        "own_logger(i=0) pass",
        "own_logger(i=1) pass",
    ];
    assert_eq!(workspace.statuses(), expected);
    for (name, record) in workspace.records() {
        let text = record.to_string();
        if record["status"] == "pass" {
            assert!(!text.contains("from the caller"), "{name}");
        } else {
            assert_has_the_log(&text);
            assert_eq!(text.matches(LINES[0]).count(), 1, "{name}");
        }
    }
    workspace.assert_nothing_left();
}

#[test]
fn plain_runners_show_the_log_too() {
    let workspace = Workspace::package("moved");
    let by_cargo = workspace.shell("cargo test --test gpu then=fail");
    assert_has_the_log(&by_cargo.exits(101).stdout);
    let by_nextest = workspace.shell("cargo nextest run --test gpu then=fail");
    assert_has_the_log(&by_nextest.exits(100).stderr);
}

#[test]
fn a_flood_is_cut_and_its_error_is_kept() {
    let workspace = Workspace::package("moved");
    workspace
        .run("-o floods")
        .exits(100)
        .says("the cause")
        .says("step 4999");
    assert!(workspace.read("results.jsonl").len() < 20_000);
}

#[test]
fn traces_and_the_log_do_not_disturb_each_other() {
    let workspace = Workspace::package("moved").with("GPUTEST_LOG", "debug");
    workspace
        .run("-o 'logs(then=fail),own_logger(i=0)'")
        .exits(100)
        .says("running the case")
        .says("1 passed, 1 failed");
    assert_has_the_log(&workspace.read("results.jsonl"));
}

#[test]
fn the_variable_logs_from_the_start_or_not_at_all() {
    let with_level = |level| Workspace::package("moved").with("GPUTEST_CASE_LOG", level);
    let case = "-o 'logs(then=fail)'";
    with_level("warn")
        .run(case)
        .exits(100)
        .says(LINES[3])
        .never_says(LINES[2])
        .never_says("ran again");
    with_level("off").run(case).exits(100).never_says(LINES[0]);
    with_level("loud")
        .shell("cargo test --test gpu then=pass")
        .exits(101)
        .says("GPUTEST_CASE_LOG is `loud`");
}
