//! A test's own words stay words, and stay within bounds, wherever they are shown.

use crate::support::{Ran, Workspace};

/// Control codes and workflow commands, escaped as in a string of JSON or TOML.
const UNRULY: &str =
    r"\u001b[2J\u001b]0;title\u0007\u009b\n  ::stop-commands::x\r::error::y ##[error]z";

const OUR_ANNOTATIONS: [&str; 3] = ["::error title=", "::error file=", "::warning title="];

/// Asserts that the only workflow commands are our own annotations, and that nothing steers the
/// terminal.
#[track_caller]
fn assert_harmless(ran: Ran) -> Ran {
    for stream in [&ran.stdout, &ran.stderr] {
        for line in stream.lines() {
            if line.trim_start().starts_with("::") {
                let is_ours = OUR_ANNOTATIONS.iter().any(|start| line.starts_with(start));
                assert!(is_ours, "{stream}");
            }
        }
        // GitHub's older form of a command may stand anywhere in a line.
        assert!(!stream.contains("##["), "{stream}");
        let is_control_code = |character: char| character.is_control() && character != '\n';
        assert!(!stream.contains(is_control_code), "{stream:?}");
    }
    ran
}

#[test]
fn no_text_of_a_run_is_a_command_or_a_control_code() {
    let workspace = Workspace::fixture().with("GITHUB_ACTIONS", "true");
    let entry = |case: &str, result: &str| {
        format!("[[expect]]\ncases = ['{case}']\nresult = '{result}'\nreason = \"{UNRULY}\"\n")
    };
    workspace.write(
        "gputest.toml",
        entry("relu(n=1)", "skip") + &entry("relu(n=63)", "fail"),
    );
    assert_harmless(workspace.run("-o relu --verbose"))
        .exits(100)
        .says(r"\::stop-commands::x");
    for flags in ["--failure-output immediate", "--no-capture"] {
        let ran = assert_harmless(workspace.run(&format!("-o 'relu(n=63)' -- {flags}")));
        ran.exits(100).says("xpass with seed 0");
    }
    assert_harmless(workspace.gputest("support relu -b vulkan-sw0")).exits(0);
    let json =
        assert_harmless(workspace.gputest("support 'relu(n=1)' -b vulkan-sw0 --format json"));
    let rows: serde_json::Value = serde_json::from_str(&json.stdout).unwrap();
    let unruly: String = serde_json::from_str(&format!("\"{UNRULY}\"")).unwrap();
    assert_eq!(rows[0]["reason"], unruly);
    assert_harmless(workspace.gputest(&format!("--seed '{unruly}'"))).exits(2);
}

#[test]
fn no_text_of_a_results_file_is_a_command_or_a_control_code() {
    let workspace = Workspace::fixture().with("GITHUB_ACTIONS", "true");
    let clean = include_str!("../../formats/format-1.jsonl");
    let texts = [
        "Card 9000",
        "output `y`",
        "needs SHADER_F16",
        "nextest disagrees",
        "by the test",
        "ADD_ID",
    ];
    let mut unruly = clean.to_owned();
    for text in texts {
        unruly = unruly.replace(text, &format!("{UNRULY}{text}"));
    }
    workspace.write("clean.jsonl", clean);
    workspace.write("r.jsonl", unruly);
    for args in [
        "merge r.jsonl",
        "diff clean.jsonl r.jsonl",
        "diff clean.jsonl r.jsonl --format json",
    ] {
        let ran = assert_harmless(workspace.gputest(args)).exits(100);
        assert!(
            format!("{}{}", ran.stdout, ran.stderr).contains("stop-commands"),
            "{args}"
        );
    }
    let proposed = assert_harmless(workspace.gputest("expect r.jsonl"))
        .exits(0)
        .prints("Card 9000");
    workspace.write(
        "gputest.toml",
        proposed
            .stdout
            .replace(r#"reason = """#, "reason = 'known'"),
    );
    workspace
        .gputest("expect r.jsonl")
        .exits(0)
        .says("an entry covers it already");
}

#[test]
fn a_huge_message_keeps_its_ends_and_can_be_read_back() {
    let workspace = Workspace::fixture();
    let reason = format!("head{}tail", "x".repeat(1 << 20));
    let entry = format!("[[expect]]\ncases = ['ADD_ID']\nresult = 'fail'\nreason = '{reason}'");
    workspace.write("gputest.toml", entry);
    let ran = workspace
        .run("-o ADD_ID --junit junit.xml")
        .exits(100)
        .says("(headx")
        .says("xtail)");
    assert!(ran.stderr.len() < 20_000);
    assert!(workspace.read("results.jsonl").len() < 150_000);
    assert!(workspace.read("junit.xml").len() < 80_000);
    workspace
        .gputest("merge results.jsonl")
        .exits(100)
        .says("bytes left out")
        .says("xtail)");
}
