//! What a release stored must open whole in every later one. The files in tests/formats never
//! change: a new format gets a new file.
//!
//! The archive is a real one, cut down. In place of its suite's binary it has a shell script that
//! replays that binary's messages, and copies the settings that it is given to `$STORED_SETTINGS`.

use serde_json::Value;

use crate::junit::{read_junit, verdicts};
use crate::support::{DEVICE, Ran, Workspace, repository};

const ARCHIVE: &str = "--archive-file format-1.tar.zst";

fn with_stored_files() -> Workspace {
    let workspace = Workspace::empty();
    let stored = repository().join("cargo-gputest/tests/formats");
    for file in stored.read_dir().unwrap() {
        let file = file.unwrap();
        let contents = std::fs::read(file.path()).unwrap();
        workspace.write(file.file_name().to_str().unwrap(), contents);
    }
    let settings = workspace.path("settings.json").display().to_string();
    workspace.with("STORED_SETTINGS", &settings)
}

#[test]
fn an_archive_of_format_1_runs() {
    let workspace = with_stored_files();
    workspace
        .run(&format!(
            "{ARCHIVE} --all --locked --seed 7 --sanitize --isolate"
        ))
        .exits(100);
    let statuses = [
        "fill(n=1) pass",
        "fill(n=65) xfail",
        "fill(n=66) fail",
        "greedy skip",
        "sweep(n=2) pass",
        "sweep(n=3) skip",
    ];
    assert_eq!(workspace.statuses(), statuses);
    assert_eq!(
        workspace.list(&format!("{ARCHIVE} --adhoc 'fill(n=7)'")),
        ["fill(n=7)"]
    );

    // That suite refuses a setting that it does not know, but passes over a device's new field.
    let read_json = |file| serde_json::from_str::<Value>(&workspace.read(file)).unwrap();
    let mut sent = read_json("settings.json");
    let understood = read_json("protocol-1-settings.json");
    let devices = sent.as_object_mut().unwrap().remove("devices").unwrap();
    assert_eq!(devices[0]["label"], DEVICE);
    assert_eq!(sent, understood);
}

#[test]
fn a_stored_failure_is_reported_whole_with_or_without_a_diagnostic() {
    let workspace = with_stored_files();
    for (file, has_diagnostic) in [
        ("format-1.jsonl", false),
        ("format-1-diagnostic.jsonl", true),
    ] {
        let stored = only_failure(&workspace, file);
        assert_eq!(stored["diagnostic"].is_object(), has_diagnostic, "{file}");
        let message = stored["message"].as_str().unwrap();
        let headline = message.lines().next().unwrap();

        let merge = format!("merge {file} --results merged.jsonl --junit junit.xml");
        let indented = message.replace('\n', "\n  ");
        workspace.gputest(&merge).exits(100).says(&indented);

        let merged = only_failure(&workspace, "merged.jsonl");
        assert_eq!(merged["message"], message);
        assert_eq!(merged["diagnostic"], stored["diagnostic"]);

        assert!(workspace.read("junit.xml").contains(message), "{file}");
        let junit = verdicts(&read_junit(&workspace, "junit.xml"));
        let verdict = format!("vulkan0::relu(n=65) Failure {headline}");
        assert!(junit.contains(&verdict), "{junit:?}");

        workspace
            .gputest(&format!("report {file} --html page.html"))
            .exits(0);
        let as_json = stored["message"].to_string();
        assert!(workspace.read("page.html").contains(&as_json), "{file}");
    }
}

/// The line of the one case that has the status `fail`.
fn only_failure(workspace: &Workspace, file: &str) -> Value {
    let (_, mut lines) = workspace.results(file);
    lines.retain(|line| line["status"] == "fail");
    assert_eq!(lines.len(), 1, "{file}");
    lines.remove(0)
}

#[test]
fn diff_compares_a_file_without_diagnostics_and_one_with_them() {
    let workspace = with_stored_files();
    let diff = "diff format-1.jsonl format-1-diagnostic.jsonl";
    workspace
        .gputest(diff)
        .exits(100)
        .prints("vulkan0::relu(n=4097) (kernels::gpu) crash: the process died of SIGSEGV\n");

    let json = workspace.gputest(&format!("{diff} --format json")).stdout;
    let changes: Vec<Value> = serde_json::from_str(&json).unwrap();
    // A vanished case is shown as the old file has it.
    for change in changes {
        assert_eq!(change["diagnostic"].is_object(), change["change"] == "new");
    }
}

#[test]
fn results_of_format_2_keep_their_host_case() {
    let workspace = with_stored_files();
    workspace
        .gputest("merge format-2.jsonl --results merged.jsonl")
        .exits(0);
    let (header, cases) = workspace.results("merged.jsonl");
    assert_eq!(header["format"], 2);
    assert_eq!(header["strict"], true);
    let (_, stored) = workspace.results("format-2.jsonl");
    assert_eq!(cases.len(), stored.len());
    assert!(stored.iter().all(|case| cases.contains(case)), "{cases:?}");
}

#[test]
fn a_configuration_with_the_keys_of_release_0_2_is_applied() {
    let workspace = Workspace::fixture();
    let args = "-p hazards -o 'from_file(n=10)' --sanitize";
    workspace.run(args).exits(100);
    workspace.write("gputest.toml", include_str!("../formats/release-0.2.toml"));
    workspace.run(args).exits(0);
    let (header, _) = workspace.results("results.jsonl");
    assert_eq!(header["strict"], true);
    assert_eq!(header["merge"]["require"][0]["backend"], "host");
}

#[test]
fn stored_coverage_gives_its_lcov() {
    let workspace = with_stored_files();
    workspace
        .gputest("merge format-1-coverage.jsonl --coverage lcov.info")
        .exits(0);
    let lcov = workspace.read("lcov.info");
    for line in ["SF:tests/modes.wgsl", "DA:8,1", "DA:12,0", "BRDA:9,0,1,0"] {
        assert!(
            lcov.lines().any(|stored| stored == line),
            "{line} in {lcov}"
        );
    }
}

#[test]
fn an_archive_of_format_1_refuses_what_is_newer_than_itself() {
    let workspace = with_stored_files();
    for args in ["fuzz", "--coverage lcov.info", "--strict"] {
        workspace
            .gputest(&format!("{args} {ARCHIVE} -b {DEVICE}"))
            .exits(2)
            .says("too old");
    }
}

#[test]
fn a_suite_refuses_a_setting_from_a_later_release() {
    let workspace = Workspace::fixture();
    let built = workspace
        .shell("cargo test --test gpu --no-run")
        .exits(0)
        .stderr;
    // cargo's last line ends with the path of the binary, in parentheses.
    let (_, rest) = built.rsplit_once('(').unwrap();
    let suite = rest.trim().trim_end_matches(')');
    let run_with = |settings: &str| {
        workspace.write("run/settings.json", settings);
        workspace.write("run/journal.jsonl", "");
        let test = format!("{DEVICE}::ADD_ID");
        let mut command = workspace.command(suite);
        command
            .env("GPUTEST_RUN_DIR", workspace.path("run"))
            .env("GPUTEST_IN_PROCESS", "1")
            .env("NEXTEST_BINARY_ID", "kernels::gpu")
            .env("NEXTEST_TEST_NAME", &test)
            .arg(test);
        Ran::of(&mut command)
    };
    run_with(r#"{"seed": 1}"#).exits(0);
    run_with(r#"{"seed": 1, "paranoid": true}"#)
        .exits(101)
        .says("`paranoid`")
        .says("as new as");
}

#[test]
fn a_configuration_with_every_first_key_is_applied() {
    let workspace = with_stored_files();
    let carried = "target/gputest/archive/gputest.toml";
    workspace.write("Cargo.toml", "");
    let unpack = "--list-type binaries-only --extract-to . --workspace-remap .";
    workspace
        .shell(&format!("cargo nextest list {ARCHIVE} {unpack}"))
        .exits(0);
    assert_eq!(workspace.read(carried), workspace.read("format-1.toml"));

    assert_eq!(
        workspace.list(&format!("{ARCHIVE} --category smoke")),
        ["fill(n=1)", "fill(n=65)"]
    );
    assert_eq!(workspace.list(&format!("{ARCHIVE} sweep")), ["sweep(n=3)"]);
    workspace
        .with("CI", "true")
        .gputest(&format!("{ARCHIVE} --category nightly"))
        .exits(0);
}

/// Scripts read these, so a release may add a field or a last column, and change no other.
#[test]
fn the_data_on_stdout_is_as_recorded() {
    let workspace = with_stored_files();
    workspace
        .run(&format!("{ARCHIVE} -o 'fill(n=1),fill(n=66)'"))
        .exits(100);
    std::fs::rename(workspace.path("results.jsonl"), workspace.path("old.jsonl")).unwrap();
    workspace
        .run(&format!("{ARCHIVE} -o 'fill(n=1),fill(n=65)'"))
        .exits(0);
    let commands = [
        format!("list {ARCHIVE} --format json 'fill(n=1)' greedy"),
        format!("list {ARCHIVE} --format json --families"),
        format!("filterset {ARCHIVE} 'fill(n=1)' greedy"),
        format!("support {ARCHIVE} --format json 'fill(n=1)' greedy"),
        format!("devices {ARCHIVE} --format json"),
        format!("perf {ARCHIVE} --format json 'fill(n=1)'"),
        format!("perf {ARCHIVE} --format csv 'fill(n=1)'"),
        "diff old.jsonl results.jsonl --format json".to_owned(),
    ];
    let mut printed = Vec::new();
    for command in commands {
        let stdout = workspace.gputest(&command).exits(0).stdout;
        printed.push(format!("$ cargo gputest {command}\n{stdout}"));
    }
    expect_test::expect_file!["data_outputs.txt"].assert_eq(&printed.join("\n"));
}
