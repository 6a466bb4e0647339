//! What the first release stored must open whole in every later one. The files in tests/formats never
//! change: a new format gets a new file.
//!
//! The archive is a real one, cut down. In place of its suite's binary it has a shell script that
//! replays that binary's messages, and copies the settings that it is given to `$STORED_SETTINGS`.

use serde_json::Value;

use crate::support::{DEVICE, Ran, Workspace, repository};

const ARCHIVE: &str = "--archive-file format-1.tar.zst";

fn with_stored_files() -> Workspace {
    let workspace = Workspace::empty();
    for file in repository()
        .join("cargo-gputest/tests/formats")
        .read_dir()
        .unwrap()
    {
        let file = file.unwrap();
        workspace.write(
            file.file_name().to_str().unwrap(),
            std::fs::read(file.path()).unwrap(),
        );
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
    let [mut sent, understood] = ["settings.json", "protocol-1-settings.json"]
        .map(|file| serde_json::from_str::<Value>(&workspace.read(file)).unwrap());
    assert_eq!(
        sent.as_object_mut().unwrap().remove("devices").unwrap()[0]["label"],
        DEVICE
    );
    assert_eq!(sent, understood);
}

#[test]
fn a_suite_refuses_a_setting_from_a_later_release() {
    let workspace = Workspace::fixture();
    let built = workspace
        .shell("cargo test --test gpu --no-run")
        .exits(0)
        .stderr;
    let suite = built
        .rsplit_once('(')
        .unwrap()
        .1
        .trim()
        .trim_end_matches(')');
    let run_with = |settings: &str| {
        workspace.write("run/settings.json", settings);
        workspace.write("run/journal.jsonl", "");
        let test = format!("{DEVICE}::ADD_ID");
        let mut command = workspace.command(suite);
        command
            .env("GPUTEST_RUN_DIR", workspace.path("run"))
            .env("GPUTEST_IN_PROCESS", "1");
        Ran::of(
            command
                .env("NEXTEST_BINARY_ID", "kernels::gpu")
                .env("NEXTEST_TEST_NAME", &test)
                .arg(test),
        )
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
    let printed = commands.map(|command| {
        format!(
            "$ cargo gputest {command}\n{}",
            workspace.gputest(&command).exits(0).stdout
        )
    });
    expect_test::expect_file!["data_outputs.txt"].assert_eq(&printed.join("\n"));
}
