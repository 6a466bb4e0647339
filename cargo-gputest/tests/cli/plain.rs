//! The same suites under plain `cargo test` and plain nextest.

use crate::devices::without_drivers;
use crate::support::Workspace;

const CARGO_TEST: &str = "cargo test --test gpu";
const NEXTEST: &str = "cargo nextest run --test gpu --no-fail-fast";

#[test]
fn many_threads_pass_and_leave_nothing_behind() {
    let workspace = Workspace::fixture();
    workspace
        .shell("cargo test --test gpu -- --test-threads 16")
        .exits(0)
        .prints("1 ignored");
    workspace
        .shell("cargo nextest run --test gpu -j16")
        .exits(0)
        .says("1 skipped")
        .never_says("leaky");
    workspace.assert_nothing_left();
}

#[test]
fn a_wrong_value_or_an_early_exit_is_a_failure() {
    let workspace = Workspace::fixture();
    for runner in [CARGO_TEST, NEXTEST] {
        let run = |name| workspace.shell(&format!("{runner} -p faulty '{name}' 2>&1"));
        run("drops_tail(n=64)").exits(0).prints("1 passed");
        let wrong = run("drops_tail(n=65)").prints("never written");
        assert_ne!(wrong.code, Some(0));
        let early_exit = run("b_fault(kind=exit)").prints("exited with code 0");
        assert_ne!(early_exit.code, Some(0));
    }
}

#[test]
fn no_driver_is_one_failing_test() {
    let workspace = without_drivers();
    workspace
        .shell(CARGO_TEST)
        .exits(101)
        .prints("no_usable_gpu")
        .prints("1 failed");
    workspace.shell(NEXTEST).exits(100).says("no_usable_gpu");
    workspace
        .shell(r#"cargo nextest run -E "$(cargo gputest filterset relu)""#)
        .exits(100);
}

#[test]
fn no_driver_fails_however_the_cases_are_chosen() {
    let workspace = without_drivers();
    workspace.write("gputest.toml", "[category.slow]\nopt_in = true\n");
    for choice in ["--ignored", "--include-ignored", "relu", "sw0"] {
        workspace
            .shell(&format!("{CARGO_TEST} -- {choice}"))
            .exits(101)
            .prints("1 failed");
    }
    // Exit 4, for a filter that matches nothing, would be green beside one ordinary test.
    for choice in [
        "ADD_ID",
        "-E 'test(=vulkan0::ADD_ID)'",
        "--run-ignored only",
    ] {
        workspace
            .shell(&format!("{NEXTEST} {choice}"))
            .exits(100)
            .says("no adapter vulkan0");
    }
    workspace
        .shell(&format!("{CARGO_TEST} another_crates_test"))
        .exits(0);
}

#[test]
fn a_case_can_run_in_the_process_that_a_debugger_started() {
    let workspace = Workspace::fixture().with("GPUTEST_IN_PROCESS", "1");
    workspace
        .shell("cargo test --test gpu relu")
        .exits(0)
        .prints("4 passed");
    workspace
        .shell("cargo test -p faulty --test gpu kind=abort")
        .exits(101)
        .says("SIGABRT");

    let workspace = workspace.with("GPUTEST_IN_PROCESS", "0");
    workspace
        .shell("cargo test -p faulty --test gpu kind=abort")
        .exits(101)
        .prints("1 failed");
}

#[test]
fn nextests_own_shards_cover_a_filterset() {
    let workspace = Workspace::fixture();
    let shard = |index| {
        let filterset = r#"-E "$(cargo gputest filterset ADD,relu)""#;
        let flags = format!("--partition hash:{index}/2 --status-level pass");
        let ran = workspace
            .shell(&format!("cargo nextest run {filterset} {flags}"))
            .exits(0);
        let passes = ran.stderr.lines().filter(|line| line.contains("PASS"));
        passes
            .map(|line| line.rsplit("::").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let mut both = [shard(1), shard(2)].concat();
    both.sort();
    assert_eq!(both, workspace.list("ADD,relu"));
}

#[test]
fn a_tests_words_stay_text_under_every_runner() {
    let workspace = Workspace::package("neighbours");
    for runner in [
        "cargo test --test gpu prints_commands",
        "cargo test --test gpu prints_commands -- --nocapture",
        "cargo nextest run --test gpu prints_commands",
        "cargo nextest run --test gpu prints_commands --no-capture",
        "cargo gputest -b vulkan-sw0 -o prints_commands --results results.jsonl -- --no-capture",
    ] {
        let log = workspace.shell(&format!("{runner} 2>&1")).stdout;
        for place in ["output", "note", "report"] {
            assert!(
                log.contains(&format!(r"\::stop-commands::{place}")),
                "{runner}\n{log}"
            );
            assert!(
                log.contains(&format!(r"##\[error]{place}\r\u{{7}}end")),
                "{runner}\n{log}"
            );
        }
        assert!(
            !log.contains(['\r', '\x1b', '\x07']) && !log.contains("##["),
            "{runner}\n{log}"
        );
        assert!(
            !log.lines().any(|line| line.trim_start().starts_with("::")),
            "{runner}\n{log}"
        );
        // Text that passes through several of our processes is escaped only once.
        assert!(!log.contains(r"\\::"), "{runner}\n{log}");
    }
    let record = &workspace.records()["prints_commands"];
    assert!(
        record["output"]
            .as_str()
            .unwrap()
            .contains("\n##[error]output\r")
    );
}
