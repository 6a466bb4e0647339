//! `--coverage`, on a shader with three modes, which are on lines 8, 10 and 12.

use crate::archives::runner_for;
use crate::fuzz::editable;
use crate::support::Workspace;

const FILE: &str = "searched/tests/modes.wgsl";

/// How many cases have run each mode, by the LCOV in `lcov.info`.
fn counts(workspace: &Workspace) -> [u64; 3] {
    let lcov = workspace.read("lcov.info");
    let (_, record) = lcov.split_once(&format!("SF:{FILE}\n")).unwrap();
    [8, 10, 12].map(|line| {
        let start = format!("DA:{line},");
        let count = record.lines().find_map(|text| text.strip_prefix(&start));
        count.unwrap().parse().unwrap()
    })
}

#[test]
fn the_line_that_never_ran_is_named() {
    let workspace = Workspace::package("searched");
    workspace
        .run("-o modes --coverage lcov.info")
        .exits(0)
        .says(&format!("{FILE}: never ran: 12; a branch never taken: 9"));
    assert_eq!(counts(&workspace), [1, 1, 0]);
}

#[test]
fn a_library_s_pipeline_and_a_second_device_add_to_it() {
    let workspace = Workspace::package("searched");
    workspace
        .gputest("-b vulkan-sw0,gl-sw0 -o modes,own_pipeline --coverage lcov.info")
        .exits(0)
        .says("(100.0%) lines and 4 of 4 (100.0%) branches");
    assert_eq!(counts(&workspace), [2, 2, 2]);
}

#[test]
fn it_goes_with_the_sanitizer_and_any_line_endings() {
    let workspace = editable("crlf");
    workspace.write(FILE, workspace.read(FILE).replace('\n', "\r\n"));
    workspace
        .run("-o 'modes(mode=1),own_pipeline' --sanitize --coverage lcov.info")
        .exits(0)
        .says("2 sanitized");
    assert_eq!(counts(&workspace), [0, 1, 1]);
}

#[test]
fn shards_of_an_archive_add_up() {
    let runner = runner_for(&Workspace::package("searched"), "");
    for shard in 1..=3 {
        runner
            .gputest(&format!(
                "-b vulkan-sw0 --archive-file gpu.tar.zst -o modes,own_pipeline \
                 --partition hash:{shard}/3 --coverage {shard}.info --results {shard}.jsonl"
            ))
            .exits(0);
    }
    runner
        .gputest("merge 1.jsonl 2.jsonl 3.jsonl --coverage lcov.info")
        .exits(0);
    assert_eq!(counts(&runner), [1, 1, 1]);
}

#[test]
fn no_coverage_at_all_is_an_error() {
    let workspace = Workspace::package("searched");
    workspace.run("-o fixed --coverage lcov.info").exits(4);
    workspace.run("-o modes").exits(0);
    workspace
        .gputest("merge results.jsonl --coverage lcov.info")
        .exits(2)
        .says("is not from a run with --coverage");
    workspace
        .gputest("merge --coverage results.jsonl results.jsonl")
        .exits(2);
}
