//! Which process runs a case, and beside which others.

use std::collections::BTreeSet;

use crate::new_crate::initialized;
use crate::support::Workspace;

/// How many processes have run the cases that log their events.
pub fn workers(workspace: &Workspace) -> usize {
    let events = workspace.events();
    let processes: BTreeSet<_> = events.iter().map(|(_, process)| process).collect();
    processes.len()
}

/// The most cases that were ever between their start and their end, while one of this weight was.
fn largest_crowd(workspace: &Workspace, weight: &str) -> usize {
    let mut running = Vec::new();
    let mut largest = 0;
    for (event, process) in workspace.events() {
        match event.strip_prefix("start:") {
            Some(started) => running.push((process, started == weight)),
            None => running.retain(|(other, _)| *other != process),
        }
        if running.iter().any(|(_, is_of_weight)| *is_of_weight) {
            largest = largest.max(running.len());
        }
    }
    largest
}

#[test]
fn cases_share_a_worker_unless_isolated() {
    for (flag, processes) in [("", 1), ("--isolate", 3)] {
        let workspace = Workspace::fixture();
        workspace
            .run(&format!("-p faulty -j1 -o a_before {flag}"))
            .exits(0);
        assert_eq!(workers(&workspace), processes);
        workspace.assert_nothing_left();
    }
}

#[test]
fn a_few_quick_cases_wait_for_one_worker_rather_than_start_their_own() {
    let workspace = Workspace::fixture();
    workspace.run("-p faulty -j3 -o a_before").exits(0);
    // On a busy machine they may wait long enough for a second.
    assert!(workers(&workspace) < 3);
}

#[test]
fn open_devices_are_capped_however_many_threads_nextest_has() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p faulty -j3 -o 'crowd(weight=light)' -- --test-threads 32")
        .exits(0);
    assert!((2..=3).contains(&workers(&workspace)));
}

#[test]
fn heavy_cases_get_the_room_that_they_declare() {
    let crowd = |terms: &str, weight| {
        let workspace = Workspace::fixture();
        workspace
            .run(&format!("-p faulty -j4 -o '{terms}'"))
            .exits(0);
        largest_crowd(&workspace, weight)
    };
    assert!(crowd("crowd(weight=light)", "light") > 2);
    assert_eq!(crowd("crowd(weight=half)", "half"), 2);
    assert_eq!(crowd("crowd", "exclusive"), 1);
}

#[test]
fn a_pass_on_a_retry_is_flaky_and_has_a_fresh_worker() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p faulty -o second_try -- --retries 1")
        .exits(100)
        .says("the first attempt");
    assert_eq!(workspace.statuses(), ["second_try flaky"]);
    // One more process has run the first try again, for its log.
    assert_eq!(workers(&workspace), 3);
}

#[test]
fn foreign_harnesses_and_ordinary_tests_are_left_alone() {
    let workspace = Workspace::fixture();
    workspace.run("").exits(0);
    assert!(!workspace.path("foreign-harness-ran").exists());
    workspace.shell("cargo test --test foreign").exits(0);
    assert!(workspace.path("foreign-harness-ran").exists());
}

#[test]
fn workers_are_bounded_by_jobs_across_suites_and_devices() {
    let workspace = Workspace::package("neighbours");
    workspace
        .run("-b gl-sw0 -j1 -o width,polls_workers")
        .exits(0);
    let (_header, cases) = workspace.results("results.jsonl");
    let notes: Vec<_> = cases
        .iter()
        .filter(|case| case["name"] == "polls_workers")
        .map(|case| &case["notes"][0])
        .collect();
    assert_eq!(notes, ["1 alive", "1 alive"]);
    workspace.assert_nothing_left();
}

#[test]
fn the_users_limit_on_nextests_threads_holds() {
    let by_variable = Workspace::fixture().with("NEXTEST_TEST_THREADS", "1");
    let by_file = Workspace::fixture();
    by_file.write(
        ".config/nextest.toml",
        "[profile.default]\ntest-threads = 1\n",
    );
    for workspace in [by_variable, by_file] {
        workspace
            .run("-p faulty -j4 -o 'crowd(weight=light,i=1*)' -- --nff")
            .exits(0);
        assert_eq!(largest_crowd(&workspace, "light"), 1);
    }
}

#[test]
fn nextest_is_given_only_the_ends_of_a_long_output() {
    let workspace = Workspace::package("neighbours");
    let shown = workspace
        .run("-o prints_much -- --success-output final")
        .exits(0);
    let shown = shown
        .says("bytes of output are left out")
        .says("the last line");
    assert!(shown.stderr.len() < 2_000_000);
    let whole = workspace.run("-o prints_much -- --no-capture").exits(0);
    assert!(whole.stdout.len() > 5_000_000);
}

#[test]
fn a_build_during_a_run_loses_no_case() {
    let workspace = initialized("rebuilt");
    let rebuild = r#"
        #[gputest]
        fn a_rebuild(gpu: &Gpu) {
            std::fs::write("tests/gpu/main.rs", "gputest_runtime::main!();").unwrap();
            let build = ["test", "--no-run", "--test", "gpu"];
            gpu.check(std::process::Command::new("cargo").args(build).status().unwrap().success(), "");
        }
    "#;
    workspace.write(
        "tests/gpu/main.rs",
        workspace.read("tests/gpu/main.rs") + rebuild,
    );
    workspace
        .run("-j1 --isolate --timeout 3600")
        .exits(0)
        .says("6 passed");
    workspace.assert_nothing_left();
}
