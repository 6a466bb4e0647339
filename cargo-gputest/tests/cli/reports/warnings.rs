//! Warnings, and `--strict`.

use serde_json::json;

use super::assert_one_verdict;
use crate::junit::{read_junit, verdicts};
use crate::support::{DEVICE, Workspace};

/// Writes `warned.jsonl`: a real run's header with `of_run` warnings, and `cases` passes with one each.
fn write_warned(workspace: &Workspace, of_run: usize, cases: usize) {
    workspace.run("-o ADD_ID").exits(0);
    let (mut header, real) = workspace.results("results.jsonl");
    let lost = json!({ "kind": "lost-test", "message": "`slow` never runs\nhelp: move it" });
    header["warnings"] = json!(vec![lost; of_run]);
    header["planned"][DEVICE] = json!(cases + 1);
    header["selection"]["cases"] = json!(cases + 1);
    let mut text = format!("{header}\n{}\n", real[0]);
    for n in 0..cases {
        let mut case = real[0].clone();
        case["name"] = json!(format!("sum(n={n})"));
        let message = format!("zeros would pass at {n}");
        case["warnings"] = json!([{ "kind": "weak-check", "message": message }]);
        text += &format!("{case}\n");
    }
    workspace.write("warned.jsonl", text);
}

#[test]
fn a_thousand_warnings_are_counted_and_take_a_few_lines() {
    let workspace = Workspace::fixture()
        .with("GITHUB_ACTIONS", "true")
        .with("GITHUB_STEP_SUMMARY", "summary.md");
    write_warned(&workspace, 1, 1000);
    let group = format!("weak-check in {DEVICE}::sum(n=0) and 999 more cases of its family");
    let ran = workspace
        .gputest("merge warned.jsonl --junit junit.xml")
        .exits(0)
        .says("1001 passed, 0 failed; 1000 with warnings")
        .says(&format!("warning: {group}\n  zeros would pass at 0\n"))
        .says("warning: `slow` never runs")
        .says("::warning title=lost-test::`slow` never runs%0Ahelp")
        .says("::warning title=weak-check in");
    assert!(ran.stderr.lines().count() < 12, "{}", ran.stderr);

    let summary = workspace.read("summary.md");
    assert!(
        summary.contains(&group) && summary.contains("`slow` never runs"),
        "{summary}"
    );
    let junit = workspace.read("junit.xml");
    assert_eq!(
        junit
            .matches("warning (weak-check): zeros would pass")
            .count(),
        1000
    );
    assert!(
        verdicts(&read_junit(&workspace, "junit.xml"))[0].starts_with("`slow` never runs Skip")
    );
}

#[test]
fn a_strict_merge_fails_a_case_for_its_warning_and_the_run_for_its_own() {
    let workspace = Workspace::fixture();
    let merge = "merge warned.jsonl --results results.jsonl --junit junit.xml";
    write_warned(&workspace, 0, 0);
    workspace.gputest(&format!("{merge} --strict")).exits(0);

    write_warned(&workspace, 1, 0);
    workspace
        .gputest(&format!("{merge} --strict"))
        .exits(100)
        .says("a warning about the whole run fails the run");
    assert_one_verdict(&workspace, 100);
    // The second merge knows the first one's problem by its code, and so adds no other.
    let (_, mut lines) = workspace.results("merged.jsonl");
    lines.retain(|line| line["type"] == "problem");
    assert_eq!(lines.len(), 1);
    assert_eq!(lines[0]["kind"], "strict-warnings");

    write_warned(&workspace, 0, 1);
    workspace.write("gputest.toml", "strict = true");
    let ran = workspace
        .gputest(merge)
        .exits(100)
        .says("zeros would pass at 0");
    assert!(ran.rerun().contains(" --strict "));
    std::fs::remove_file(workspace.path("gputest.toml")).unwrap();
    assert_eq!(workspace.records()["sum(n=0)"]["kind"], "warning");
    assert_one_verdict(&workspace, 100);
}

#[test]
fn strict_is_recorded_printed_and_kept_by_failed() {
    let workspace = Workspace::fixture();
    let is_strict = || workspace.results("results.jsonl").0["strict"] == true;
    let args = "-p faulty -o 'drops_tail(n=1)'";
    workspace.run(args).exits(100).never_says("--strict");
    assert!(!is_strict());
    let strict = workspace.run(&format!("{args} --strict")).exits(100);
    assert!(strict.rerun().contains(" --strict "));
    let again = workspace.run("--failed").exits(100);
    assert!(again.rerun().contains(" --strict "));
    assert!(is_strict());

    workspace.write("gputest.toml", "strict = true");
    workspace.run(args).exits(100);
    assert!(is_strict());
}

#[test]
fn a_weak_check_is_a_warning_and_fails_a_strict_run() {
    let workspace = Workspace::fixture();
    let weak = "-p hazards -o no_kernel --junit junit.xml";
    workspace
        .run(weak)
        .exits(0)
        .says("1 with warnings")
        .says("no kernel could have written it");
    assert_eq!(
        workspace.records()["no_kernel"]["warnings"][0]["kind"],
        "weak-check"
    );
    assert_one_verdict(&workspace, 0);
    workspace.gputest("merge results.jsonl --strict").exits(100);

    let ran = workspace.run(&format!("{weak} --strict")).exits(100);
    assert_eq!(workspace.records()["no_kernel"]["kind"], "warning");
    assert_one_verdict(&workspace, 100);
    workspace.shell(ran.rerun()).exits(100);
    workspace.gputest("--failed").exits(100);
    workspace
        .gputest("expect results.jsonl -p hazards")
        .says("a warning failed it");

    for command in [
        "cargo test -p hazards no_kernel",
        "cargo nextest run -p hazards no_kernel",
    ] {
        workspace.write("gputest.toml", "");
        workspace.shell(command).exits(0);
        workspace.write("gputest.toml", "strict = true");
        assert_ne!(workspace.shell(command).code, Some(0), "{command}");
    }
}
