//! From one run to the next: `--failed` and `diff`.

use serde_json::Value;

use crate::support::{DEVICE, Workspace};

/// The name and seed of each record of the last run that has this status, sorted.
fn with_status(workspace: &Workspace, status: &str) -> Vec<(String, u64)> {
    let (_header, cases) = workspace.results("results.jsonl");
    let mut pairs = Vec::new();
    for case in cases.iter().filter(|case| case["status"] == status) {
        let name = case["name"].as_str().unwrap().to_owned();
        pairs.push((name, case["seed"].as_u64().unwrap()));
    }
    pairs.sort();
    pairs
}

#[test]
fn failed_runs_the_last_failures_until_there_are_none() {
    // Under CI, only a label gets software: `--failed` must bring the last run's.
    let workspace = Workspace::fixture().with("CI", "true");
    workspace.gputest("--failed").exits(2).says("no last run");
    workspace
        .run("-p faulty -o 'second_try,drops_tail(n=6{4,5})' --seed 9")
        .exits(100);

    workspace
        .gputest("--failed --results results.jsonl")
        .exits(100)
        .says("1 passed, 1 failed");
    assert_eq!(
        with_status(&workspace, "fail"),
        [("drops_tail(n=65)".to_owned(), 9)]
    );
    // That case has passed by now, so nothing runs. The other failure must still be remembered.
    workspace.gputest("--failed -o second_try").exits(4);
    workspace
        .gputest("--failed")
        .exits(100)
        .says("0 passed, 1 failed");

    workspace.run("-o ADD_ID").exits(0);
    workspace
        .gputest("--failed")
        .exits(4)
        .says("the last run has no failure");
    workspace.gputest("--failed --seed 1").exits(2);
}

#[test]
fn failed_takes_another_machines_file_and_each_failures_seed() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p faulty -o one_seed_in_fifty --repeat 200 --timeout 100")
        .exits(100);
    let failures = with_status(&workspace, "fail");
    assert!(failures.len() > 1);
    let from_ci = workspace
        .read("results.jsonl")
        .replace(DEVICE, "vulkan3")
        .replace("llvmpipe", "Card");
    workspace.write("ci.jsonl", from_ci);

    let ran = workspace.run("--failed ci.jsonl").exits(100);
    ran.says("which this run lacks")
        .says("failed with --timeout 100");
    assert_eq!(with_status(&workspace, "fail"), failures);
    assert_eq!(with_status(&workspace, "pass"), []);
}

#[test]
fn failed_sanitizes_what_the_sanitizer_failed() {
    let workspace = Workspace::fixture();
    workspace.run("-p hazards -o copy --sanitize").exits(100);
    workspace
        .gputest("--failed")
        .exits(100)
        .says("out-of-bounds store");
    workspace
        .gputest("--failed results.jsonl")
        .exits(100)
        .says("out-of-bounds store");
    workspace.write(
        "plain.jsonl",
        workspace
            .read("results.jsonl")
            .replace(r#""--sanitize""#, ""),
    );
    workspace
        .gputest("--failed plain.jsonl")
        .exits(0)
        .never_says("anitize");
}

#[test]
fn failed_runs_the_cases_that_are_left_and_names_the_others() {
    let workspace = Workspace::fixture();
    workspace.run("-o 'relu(n={1,63})'").exits(0);
    workspace.write(
        "ci.jsonl",
        workspace
            .read("results.jsonl")
            .replace(r#""pass""#, r#""fail""#),
    );
    workspace.run("--failed ci.jsonl").exits(0).says("2 passed");

    let workspace = workspace.with("FIXTURE_SIZES", "1,2");
    let words = "`relu(n=63)` failed, and cannot run again";
    workspace
        .run("--failed ci.jsonl")
        .exits(12)
        .says("1 passed")
        .says(words);
    workspace
        .gputest("merge results.jsonl")
        .exits(12)
        .says(words);
    workspace.run("--failed ci.jsonl -o 'relu(n=1)'").exits(0);
    workspace
        .run("--failed ci.jsonl --exclude-ops nothing")
        .exits(4)
        .says("`nothing` matches no");
    workspace
        .with("FIXTURE_SIZES", "2")
        .run("--failed ci.jsonl")
        .exits(4)
        .says("relu(n=63)");
}

#[test]
fn diff_shows_what_changed_between_commits_and_between_drivers() {
    let workspace = Workspace::fixture();
    let run = |file: &str, device: &str, sizes: &str| {
        let cases = "--workspace -o relu,second_try,needs_subgroups";
        workspace.shell(&format!(
            "FIXTURE_SIZES={sizes} cargo gputest {cases} -b {device} --results {file}"
        ))
    };
    run("a.jsonl", DEVICE, "1,2").exits(100);
    run("b.jsonl", DEVICE, "1,3").exits(0);
    run("gl.jsonl", "gl-sw0", "1,3").exits(0);
    let changes = |files: &str, exit| {
        let ran = workspace
            .gputest(&format!("diff {files} --format json"))
            .exits(exit);
        let changes: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
        let mut lines = Vec::new();
        for change in &changes {
            let kind = change["change"].as_str().unwrap();
            let name = change["name"].as_str().unwrap();
            lines.push(format!("{kind} {name}"));
        }
        lines.join(", ")
    };
    assert_eq!(changes("a.jsonl a.jsonl", 0), "");
    assert_eq!(
        changes("a.jsonl b.jsonl", 0),
        "fixed second_try, new relu(n=3), vanished relu(n=2)"
    );
    assert_eq!(changes("b.jsonl gl.jsonl", 0), "changed needs_subgroups");
    let back = workspace
        .gputest("diff b.jsonl a.jsonl")
        .exits(100)
        .says("1 regressed");
    back.prints(&format!(
        "regressed {DEVICE}::second_try (faulty::gpu) pass -> fail: output"
    ));

    let whole = workspace.read("b.jsonl");
    workspace.write("torn.jsonl", &whole[..whole.len() - 9]);
    workspace
        .gputest("diff b.jsonl torn.jsonl")
        .exits(12)
        .says("new results are incomplete");
}
