//! Which process runs a case, and beside which others.

use std::collections::BTreeSet;

use crate::support::Workspace;

fn workers(workspace: &Workspace) -> usize {
    workspace.events().iter().map(|(_, process)| process).collect::<BTreeSet<_>>().len()
}

/// The most cases that were ever between their start and their end, while one of this weight was.
fn largest_crowd(workspace: &Workspace, weight: &str) -> usize {
    let (mut running, mut largest) = (Vec::new(), 0);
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
        workspace.run(&format!("-p faulty -j1 -o a_before {flag}")).exits(0);
        assert_eq!(workers(&workspace), processes);
        workspace.assert_nothing_left();
    }
}

#[test]
fn open_devices_are_capped_however_many_threads_nextest_has() {
    let workspace = Workspace::fixture();
    workspace.run("-p faulty -j3 -o 'crowd(weight=light)' -- --test-threads 32").exits(0);
    assert!((2..=3).contains(&workers(&workspace)));
}

#[test]
fn heavy_cases_get_the_room_that_they_declare() {
    let crowd = |terms: &str, weight| {
        let workspace = Workspace::fixture();
        workspace.run(&format!("-p faulty -j4 -o '{terms}'")).exits(0);
        largest_crowd(&workspace, weight)
    };
    assert!(crowd("crowd(weight=light)", "light") > 2);
    assert_eq!(crowd("crowd(weight=half)", "half"), 2);
    assert_eq!(crowd("crowd", "exclusive"), 1);
}

#[test]
fn a_pass_on_a_retry_is_flaky_and_has_a_fresh_worker() {
    let workspace = Workspace::fixture();
    workspace.run("-p faulty -o second_try -- --retries 1").exits(100).says("the first attempt");
    assert_eq!(workspace.statuses(), ["second_try flaky"]);
    assert_eq!(workers(&workspace), 2);
}

#[test]
fn foreign_harnesses_and_ordinary_tests_are_left_alone() {
    let workspace = Workspace::fixture();
    workspace.run("").exits(0);
    assert!(!workspace.path("foreign-harness-ran").exists());
    workspace.shell("cargo test --test foreign").exits(0);
    assert!(workspace.path("foreign-harness-ran").exists());
}
