//! A crate that was written against release 0.1.0, with the lockfile, configuration and results that
//! it stored. Nothing in tests/released ever changes, and all of it must go on working.

use crate::support::{PROFILES, Ran, Workspace, repository};

/// Release 0.1.0 never ran this case, since it stands under `src`.
const UNDER_SRC: &str = "in_the_library";

fn released() -> Workspace {
    let workspace = Workspace::empty();
    let folder = repository().join("cargo-gputest/tests/released/.");
    // The files keep their times, so that every copy shares one build.
    let mut copy = workspace.command("cp");
    copy.arg("-Rp").arg(folder).arg(".");
    Ran::of(&mut copy).exits(0);
    let mut manifest = workspace.read("Cargo.toml") + "[workspace.dependencies]\n";
    for name in ["gputest-runtime", "gputest-kernels"] {
        manifest += &format!("{name}.path = {:?}\n", repository().join(name));
    }
    workspace.write("Cargo.toml", manifest + PROFILES);
    // Cargo drops the packages that this crate does not use, which `--locked` would refuse.
    workspace
        .shell("cargo update --workspace --offline")
        .exits(0);
    workspace
}

/// Gives `NAME STATUS` for each case of a results file, sorted.
fn statuses(workspace: &Workspace, file: &str) -> Vec<String> {
    let (_header, lines) = workspace.results(file);
    let mut statuses = Vec::new();
    for case in lines.iter().filter(|line| line["type"] == "case") {
        let name = case["name"].as_str().unwrap();
        let status = case["status"].as_str().unwrap();
        statuses.push(format!("{name} {status}"));
    }
    statuses.sort();
    statuses
}

#[test]
fn every_case_has_the_status_that_it_had() {
    let workspace = released();
    let stored = statuses(&workspace, "stored/whole.jsonl");
    assert_eq!(stored.len(), 24);
    workspace
        .run("--all --locked")
        .exits(0)
        .says("gputest.lock differs");
    let mut found = statuses(&workspace, "results.jsonl");
    let newcomer = found
        .iter()
        .position(|case| *case == format!("{UNDER_SRC} pass"));
    found.remove(newcomer.unwrap());
    assert_eq!(found, stored);
    workspace
        .gputest("diff stored/whole.jsonl results.jsonl")
        .exits(0);

    // Shards can be merged only if their runners had the same cases.
    let library = workspace.read("src/lib.rs");
    workspace.write("src/lib.rs", library.replace("#[gputest]", "#[cfg(any())]"));
    workspace
        .run("--all --locked --sanitize --partition hash:2/2")
        .exits(0);
    let shard = statuses(&workspace, "stored/shard-2.jsonl");
    assert_eq!(statuses(&workspace, "results.jsonl"), shard);
    workspace
        .gputest("merge stored/shard-1.jsonl results.jsonl")
        .exits(0);

    workspace.write("src/lib.rs", library);
    workspace.shell("cargo test").exits(0).prints("20 passed");
    workspace.shell("cargo nextest run").exits(0);
}

#[test]
fn its_stored_files_are_read_and_written_as_they_were() {
    let workspace = released();
    let lockfile = workspace.read("gputest.lock");
    workspace.gputest("lock").exits(0);
    let added = format!("[released]\n{UNDER_SRC} regression\n\n");
    assert_eq!(
        workspace.read("gputest.lock").replacen(&added, "", 1),
        lockfile
    );

    workspace
        .gputest("merge stored/shard-1.jsonl stored/shard-2.jsonl --junit all.xml")
        .exits(0);
    workspace.gputest("merge stored/shard-1.jsonl").exits(12);
    workspace
        .gputest("report stored/whole.jsonl --html page.html")
        .exits(0);
    // No machine is so slow as to miss this threshold.
    let perf = "perf --profile test -b vulkan-sw0 --category timed --threshold 1e9";
    workspace
        .gputest(&format!("{perf} --baseline stored/baseline.jsonl"))
        .exits(0);
}

#[test]
fn only_a_strict_run_fails_its_weak_tests() {
    let workspace = released();
    workspace.run("--all --strict").exits(100);
    let mut failed = statuses(&workspace, "results.jsonl");
    failed.retain(|case| case.ends_with(" fail"));
    assert_eq!(
        failed,
        [
            "long_sum fail",
            "one_output_twice fail",
            "values_from_the_host fail"
        ]
    );
    // The warning is of the plain test in the suite.
    let (header, _cases) = workspace.results("results.jsonl");
    assert_eq!(header["warnings"].as_array().unwrap().len(), 1);

    let config = workspace.read("gputest.toml");
    workspace.write("gputest.toml", format!("strict = true\n{config}"));
    workspace.gputest("list --locked").exits(10).says(UNDER_SRC);
}
