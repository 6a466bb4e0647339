//! What `GPUTEST_LOG` shows of the subcommand's own stages.

use crate::support::Workspace;

#[test]
fn each_stage_of_a_run_is_logged_in_order() {
    let workspace = Workspace::fixture().with("GPUTEST_LOG", "cargo_gputest=debug");
    let ran = workspace.run("-o relu").exits(0);
    let mut rest = ran.stderr.as_str();
    for event in [
        "read the workspace",
        "nextest list",
        "found a suite",
        "listed a suite",
        "selected=4",
        "made the plan",
        "nextest run",
        "process ended",
        "gave the verdict",
    ] {
        let Some((_, after)) = rest.split_once(event) else {
            panic!("no `{event}` in its place in:\n{}", ran.stderr);
        };
        rest = after;
    }
    ran.says("chose the devices");
}

#[test]
fn the_log_stays_out_of_the_data_and_is_off_by_default() {
    let workspace = Workspace::fixture();
    let quiet = workspace.gputest("list").exits(0).never_says("DEBUG");
    let workspace = workspace.with("GPUTEST_LOG", "debug");
    let logged = workspace.gputest("list").exits(0).says("DEBUG");
    assert_eq!(logged.stdout, quiet.stdout);
}
