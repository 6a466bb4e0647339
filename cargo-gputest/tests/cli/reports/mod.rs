//! What a run tells people, and what it writes.

mod text;
mod verdicts;
mod warnings;

pub use verdicts::assert_one_verdict;

use gputest_metadata::diagnostic::Diagnostic;

use crate::support::{DEVICE, Workspace};

#[test]
fn passes_are_counted_and_not_listed() {
    let workspace = Workspace::fixture();
    let quiet = workspace
        .run("-o ADD")
        .exits(0)
        .says("18 passed")
        .never_says("PASS");
    assert!(quiet.stdout.is_empty() && !quiet.stderr.contains('\x1b'));
    let verbose = workspace.run("-o ADD --verbose");
    assert_eq!(verbose.stderr.matches("PASS").count(), 18);
    workspace.run("-o ADD_ID --color always").says("\x1b[");
}

#[test]
fn failures_come_last_with_what_they_share_and_a_command() {
    let workspace = Workspace::fixture();
    let ran = workspace.run("-p faulty -o drops_tail --seed 7").exits(100);
    let ran = ran
        .says("it fails when n is not a multiple of 64 (5 cases), and passes otherwise (3 cases)")
        .says("3 passed, 5 failed");
    assert_eq!(ran.stderr.matches("rerun: ").count(), 5);

    let message = workspace.records()["drops_tail(n=1)"]["message"].clone();
    workspace
        .shell(&format!("{} --results results.jsonl", ran.rerun()))
        .exits(100);
    assert_eq!(workspace.statuses(), ["drops_tail(n=1) fail"]);
    assert_eq!(workspace.records()["drops_tail(n=1)"]["message"], message);
}

#[test]
fn a_failure_is_stored_as_text_and_as_data() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p faulty -o 'drops_tail(n=6{4,5})'")
        .exits(100);
    let records = workspace.records();
    assert!(records["drops_tail(n=64)"]["diagnostic"].is_null());

    let failure = &records["drops_tail(n=65)"];
    let diagnostic: Diagnostic = serde_json::from_value(failure["diagnostic"].clone()).unwrap();
    assert_eq!(failure["message"], diagnostic.to_string());
}

#[test]
fn repeat_finds_a_rare_seed_and_the_command_repeats_it() {
    let workspace = Workspace::fixture();
    workspace.run("-p faulty -o one_seed_in_fifty").exits(0);
    let ran = workspace
        .run("-p faulty -o one_seed_in_fifty --repeat 200")
        .exits(100);
    let (_, cases) = workspace.results("results.jsonl");
    let seeds: Vec<_> = cases
        .iter()
        .filter_map(|case| case["seed"].as_u64())
        .collect();
    assert_eq!(seeds, Vec::from_iter(0..200));
    workspace.shell(ran.rerun()).exits(100);
}

#[test]
fn data_depends_on_the_name_and_the_seed_alone() {
    let workspace = Workspace::fixture();
    let saved = |args: &str, device: &str| {
        workspace
            .run(&format!("--save-buffers saved {args}"))
            .exits(0);
        let directory = workspace.path(&format!("saved/kernels.gpu/{device}/relu(n=65)"));
        let mut files: Vec<_> = directory
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        files.sort();
        let contents: Vec<_> = files
            .iter()
            .map(|file| std::fs::read(file).unwrap())
            .collect();
        assert!(
            contents.len() == 3 && contents.iter().all(|bytes| bytes.starts_with(b"\x93NUMPY"))
        );
        contents
    };
    let alone = saved("-o 'relu(n=65)'", DEVICE);
    assert_eq!(saved("-o relu -j1 -b gl-sw0", "gl-sw0"), alone);
    assert_ne!(saved("-o relu --seed random", DEVICE), alone);
}

#[test]
fn the_results_file_starts_with_the_run() {
    let workspace = Workspace::fixture();
    workspace
        .run("-o ADD_ID,needs_too_much --seed 3 --partition hash:1/1")
        .exits(0);
    let (run, cases) = workspace.results("results.jsonl");
    assert_eq!(run["type"], "run");
    assert_eq!(run["format"], 1);
    assert_eq!(run["seed"], 3);
    assert_eq!(run["devices"][0]["label"], DEVICE);
    assert!(
        cases
            .iter()
            .all(|case| case["type"] == "case" && case["suite"] == "kernels::gpu")
    );
    assert_eq!(workspace.statuses(), ["ADD_ID pass", "needs_too_much skip"]);
}
