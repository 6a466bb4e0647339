//! What a run tells people, and what it writes.

mod text;
mod verdicts;
mod warnings;

pub use verdicts::assert_one_verdict;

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
    assert_eq!(
        workspace
            .run("-o ADD --verbose")
            .stderr
            .matches("PASS")
            .count(),
        18
    );
    workspace.run("-o ADD_ID --color always").says("\x1b[");
}

#[test]
fn failures_come_last_with_what_they_share_and_a_command() {
    let workspace = Workspace::fixture();
    let ran = workspace.run("-p faulty -o drops_tail --seed 7").exits(100);
    let ran = ran
        .says("all 5 have n % 64 != 0")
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
fn repeat_finds_a_rare_seed_and_the_command_repeats_it() {
    let workspace = Workspace::fixture();
    workspace.run("-p faulty -o one_seed_in_fifty").exits(0);
    let ran = workspace
        .run("-p faulty -o one_seed_in_fifty --repeat 200")
        .exits(100);
    let seeds = workspace
        .results("results.jsonl")
        .1
        .into_iter()
        .map(|case| case["seed"].as_u64());
    assert_eq!(Vec::from_iter(seeds.flatten()), Vec::from_iter(0..200));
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
            .map(|f| f.unwrap().path())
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
    assert_eq!(
        (&run["type"], &run["format"], &run["seed"]),
        (&"run".into(), &1.into(), &3.into())
    );
    assert_eq!(run["devices"][0]["label"], DEVICE);
    assert!(
        cases
            .iter()
            .all(|case| case["type"] == "case" && case["suite"] == "kernels::gpu")
    );
    assert_eq!(workspace.statuses(), ["ADD_ID pass", "needs_too_much skip"]);
}
