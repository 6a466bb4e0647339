//! `[[expect]]` entries, and the command that proposes them.

use crate::support::Workspace;

fn entry(cases: &str, result: &str, more: &str) -> String {
    format!("[[expect]]\ncases = ['{cases}']\nresult = '{result}'\nreason = 'known'\n{more}\n")
}

#[test]
fn only_the_expected_result_is_green() {
    let workspace = Workspace::fixture();
    let wrong = "drops_tail(n=65)";
    let right = "drops_tail(n=64)";
    let abort = "b_fault(kind=abort)";
    for (case, result, more, status, exit) in [
        (
            wrong,
            "fail",
            "on = { device = 'LLVM*', os = 'linux' }",
            "xfail",
            0,
        ),
        (wrong, "fail", "message = '*never written*'", "xfail", 0),
        (wrong, "fail", "message = '*NaN*'", "fail", 100),
        (wrong, "fail", "on = { backend = 'gl' }", "fail", 100),
        (wrong, "crash", "", "fail", 100),
        (wrong, "flaky", "", "flaky", 0),
        (right, "flaky", "", "pass", 0),
        (right, "fail", "", "xpass", 100),
        (abort, "crash", "", "xfail", 0),
        (abort, "fail", "", "crash", 100),
        (abort, "skip", "", "skip", 4),
        ("b_fault(kind=panic)", "fail", "", "fail", 100),
    ] {
        workspace.write("gputest.toml", entry(case, result, more));
        workspace.run(&format!("-p faulty -o '{case}'")).exits(exit);
        assert_eq!(
            workspace.statuses(),
            [format!("{case} {status}")],
            "{result} {more}"
        );
    }
}

#[test]
fn plain_nextest_agrees_and_a_dead_term_is_an_error() {
    let workspace = Workspace::fixture();
    workspace.write(
        "gputest.toml",
        entry("drops_tail(n=6{4,5})", "fail", "on.os = 'linux'"),
    );
    let nextest =
        |name| workspace.shell(&format!("cargo nextest run -p faulty --test gpu '{name}'"));
    nextest("drops_tail(n=65)").exits(0);
    nextest("drops_tail(n=64)")
        .exits(100)
        .says("expects it not to");

    workspace.write("gputest.toml", entry("drops_tail(n=66)", "fail", ""));
    workspace
        .run("--workspace")
        .exits(2)
        .says("`drops_tail(n=66)` under [[expect]] matches no case");
}

#[test]
fn proposed_entries_make_the_same_run_green_and_keep_the_file() {
    let workspace = Workspace::fixture();
    let before = "# Mine.\n[devices] # here\nsoftware   = 'fallback'\n\n# The end.";
    workspace.write("gputest.toml", before);
    let args = "-p faulty -o 'drops_tail,b_fault(kind={abort,destroy}),second_try' -- --retries 1";
    workspace.run(args).exits(100);

    let proposed = workspace.gputest("expect results.jsonl").exits(0);
    let proposed = proposed.prints(r#"cases = ["drops_tail(n={1,32,4097,63,65})"]"#);
    assert_eq!(workspace.read("gputest.toml"), before);
    workspace.write("gputest.toml", proposed.stdout);
    workspace.run(args).exits(2).says("the reason is blank");

    workspace.write("gputest.toml", before);
    workspace
        .gputest("expect results.jsonl --write")
        .exits(2)
        .says("--reason");
    workspace
        .gputest("expect results.jsonl --write --reason 'a new driver'")
        .exits(0);
    let after = workspace.read("gputest.toml");
    assert!(
        after.starts_with(before) && after.matches("[[expect]]").count() == 3,
        "{after}"
    );
    let again = workspace.gputest("expect results.jsonl --write --reason again");
    again.exits(0).says("an entry covers it already");
    assert_eq!(workspace.read("gputest.toml"), after);

    // Without its log, `second_try` fails at its first try again.
    std::fs::remove_file(workspace.path("events")).unwrap();
    workspace
        .run(args)
        .exits(0)
        .says("3 passed, 0 failed, 7 failed as expected, 1 flaky");
}
