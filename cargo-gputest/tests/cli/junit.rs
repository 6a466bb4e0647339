//! What a CI service is given: JUnit, annotations and a job summary.

use quick_junit::{Report, TestCaseStatus};

use crate::support::{DEVICE, Workspace};

pub fn read_junit(workspace: &Workspace, name: &str) -> Report {
    Report::deserialize_from_str(&workspace.read(name)).unwrap()
}

/// `NAME VERDICT MESSAGE` for each case, sorted.
pub fn verdicts(report: &Report) -> Vec<String> {
    let cases = report
        .test_suites
        .iter()
        .flat_map(|suite| &suite.test_cases);
    let mut verdicts = Vec::new();
    for case in cases {
        let (verdict, message) = match &case.status {
            TestCaseStatus::Success { .. } => ("Pass".to_owned(), &None),
            TestCaseStatus::Skipped { message, .. } => ("Skip".to_owned(), message),
            TestCaseStatus::NonSuccess { kind, message, .. } => (format!("{kind:?}"), message),
        };
        let name = case.name.as_str();
        let message = message.as_deref().unwrap_or_default();
        verdicts.push(format!("{name} {verdict} {message}"));
    }
    verdicts.sort();
    verdicts
}

#[test]
fn junit_has_skips_devices_and_each_cases_own_time() {
    let workspace = Workspace::fixture();
    let known = "[[expect]]\ncases = ['drops_tail(n=1)']\nresult = 'fail'\nreason = 'a <b> & c'";
    workspace.write("gputest.toml", known);
    let cases = "'drops_tail(n={1,64,65}),b_fault(kind=abort),needs_too_much'";
    workspace
        .run(&format!("--workspace -o {cases} --junit out/junit.xml"))
        .exits(100);
    let report = read_junit(&workspace, "out/junit.xml");
    let starts = [
        "b_fault(kind=abort) Error ",
        "drops_tail(n=1) Skip expected: a <b> & c",
        "drops_tail(n=64) Pass ",
        "drops_tail(n=65) Failure output",
        "needs_too_much Skip needs max_bind_groups",
    ];
    assert_eq!(report.tests, 5);
    assert_eq!(report.failures, 1);
    assert_eq!(report.errors, 1);
    for (verdict, start) in std::iter::zip(verdicts(&report), starts) {
        assert!(
            verdict.starts_with(&format!("{DEVICE}::{start}")),
            "{verdict}"
        );
    }

    let suite = &report.test_suites[0];
    let model = suite
        .properties
        .iter()
        .find(|property| &*property.name == "device.name");
    assert!(model.unwrap().value.starts_with("llvmpipe"));
    let passed = suite
        .test_cases
        .iter()
        .find(|case| case.name.ends_with("(n=64)"))
        .unwrap();
    let seconds = workspace.records()["drops_tail(n=64)"]["seconds"]
        .as_f64()
        .unwrap();
    assert!(seconds > 0.0 && (passed.time.unwrap().as_secs_f64() - seconds).abs() < 1e-6);
}

#[test]
fn junit_tells_seeds_apart_and_says_when_cases_were_cut_off() {
    let workspace = Workspace::fixture();
    workspace
        .run("-o ADD_ID --repeat 2 --junit junit.xml")
        .exits(0);
    assert_eq!(
        verdicts(&read_junit(&workspace, "junit.xml")),
        ["", " with seed 1"].map(|seed| format!("{DEVICE}::ADD_ID{seed} Pass "))
    );
    // This filter of nextest's leaves out cases that the plan has.
    workspace.run("-o relu --junit junit.xml -- n=1").exits(12);
    let verdicts = verdicts(&read_junit(&workspace, "junit.xml"));
    assert!(
        verdicts[0].starts_with("3 of the cases planned for") && verdicts[0].contains(" Error ")
    );
}

#[test]
fn no_text_breaks_out_of_the_xml_an_annotation_or_the_summary() {
    let workspace = Workspace::empty()
        .with("GITHUB_ACTIONS", "true")
        .with("GITHUB_STEP_SUMMARY", "summary.md");
    let odd = r#"]]><b>\"&'\u0000\u001b[31m\uffff 100%\n\n::warning::x"#;
    let results = include_str!("../formats/format-1.jsonl");
    let results = results.replace("Card 9000", odd).replace("output `y`", odd);
    workspace.write(
        "r.jsonl",
        results.replace(r#""fell_back":true"#, r#""fell_back":false"#),
    );
    let ran = workspace
        .gputest("merge r.jsonl --junit junit.xml")
        .exits(100);
    ran.says("::error title=cargo gputest::vulkan cards is missing shard 2/2")
        .says("100%25%0A%0A::warning::x (f32[65])");

    assert!(
        !workspace
            .read("junit.xml")
            .contains(['\0', '\x1b', '\u{ffff}'])
    );
    let verdicts = verdicts(&read_junit(&workspace, "junit.xml"));
    assert!(
        verdicts
            .iter()
            .any(|verdict| verdict.contains("Failure ]]><b>\"&'")),
        "{verdicts:?}"
    );
    let summary = workspace.read("summary.md");
    assert!(
        summary.contains("6 failed</h3>") && !summary.contains("<b>"),
        "{summary}"
    );
}

#[test]
fn on_github_a_failure_is_an_annotation_at_its_test() {
    let workspace = Workspace::fixture().with("GITHUB_STEP_SUMMARY", "summary.md");
    let args = "-p faulty -o 'drops_tail(n=6*)'";
    workspace.run(args).exits(100).never_says("::error");
    assert!(!workspace.path("summary.md").exists());

    workspace.write("summary.md", "an earlier command's\n");
    let workspace = workspace.with("GITHUB_ACTIONS", "true");
    let ran = workspace
        .run(args)
        .exits(100)
        .says("::error file=faulty/tests/gpu.rs,line=");
    let ran = ran.says(&format!(
        ",title=FAIL {DEVICE}%3A%3Adrops_tail(n=65)::output"
    ));
    assert_eq!(
        ran.stderr
            .lines()
            .filter(|line| line.starts_with("::error"))
            .count(),
        2
    );
    let summary = workspace.read("summary.md");
    assert!(summary.starts_with("an earlier") && summary.contains("1 passed, 2 failed"));
}

#[test]
fn a_run_that_tested_nothing_is_not_green_in_junit() {
    let workspace = Workspace::fixture();
    let has_error = |why: &str| {
        workspace
            .read("junit.xml")
            .contains(&format!("<error type=\"incomplete\" message=\"{why}"))
    };
    workspace.run("-o ADD_ID --junit junit.xml").exits(0);
    assert!(!has_error(""));
    workspace
        .run("-o needs_too_much --junit junit.xml")
        .exits(4);
    assert!(has_error("every selected case was skipped"));
    std::fs::remove_file(workspace.path("junit.xml")).unwrap();
    workspace
        .gputest("merge results.jsonl --junit junit.xml")
        .exits(4);
    assert!(has_error("every selected case was skipped"));
}

#[test]
fn results_and_junit_cannot_share_a_file() {
    let workspace = Workspace::fixture();
    workspace
        .run("--junit ./results.jsonl")
        .exits(2)
        .says("both name");
    workspace
        .gputest("merge shard.jsonl --results out --junit out")
        .exits(2)
        .says("both name");
}

#[test]
fn an_annotation_finds_a_workspace_below_the_top_of_the_checkout() {
    let workspace = Workspace::fixture();
    let root = workspace.path("").canonicalize().unwrap();
    let directory = root.file_name().unwrap().to_str().unwrap();
    let checkout = root.parent().unwrap().to_str().unwrap();
    let workspace = workspace
        .with("GITHUB_ACTIONS", "true")
        .with("GITHUB_WORKSPACE", checkout);
    let annotation = format!("::error file={directory}/faulty/tests/gpu.rs,line=");
    workspace
        .run("-p faulty -o 'drops_tail(n=1)'")
        .exits(100)
        .says(&annotation);
    // The results hold the directory, so the merge needs no checkout.
    let elsewhere = workspace.with("GITHUB_WORKSPACE", "/another/runner");
    elsewhere
        .gputest("merge results.jsonl")
        .exits(100)
        .says(&annotation);
}
