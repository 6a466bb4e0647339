//! An archive's ordinary tests, on a machine with no toolchain and no checkout.

use crate::archives::runner_for;
use crate::support::Workspace;

const COMMAND: &str = "ordinary --archive-file gpu.tar.zst";

#[test]
fn a_runner_runs_the_ordinary_tests_and_the_cases_apart() {
    let runner = runner_for(&Workspace::package("moved"), "--ordinary-tests");
    runner
        .gputest(COMMAND)
        .exits(0)
        .says("ordinary_unit_test")
        .says("ordinary_integration_test")
        .says("2 tests run");
    runner.run("--archive-file gpu.tar.zst -o doubles").exits(0);

    let runner = runner.with("FIXTURE_FAULT", "integration");
    runner.gputest(COMMAND).exits(100).says("1 failed");
    runner
        .gputest(&format!("{COMMAND} -p moved -- -E 'kind(lib)'"))
        .exits(0)
        .says("1 test run");
    runner
        .gputest(&format!("{COMMAND} -- no_such_test"))
        .exits(4);
    runner.gputest(&format!("{COMMAND} -p other")).exits(2);
    runner.assert_nothing_left();
}

#[test]
fn an_archive_without_them_is_refused() {
    let runner = runner_for(&Workspace::package("moved"), "");
    runner.gputest(COMMAND).exits(2).says("--ordinary-tests");
    runner
        .gputest("ordinary --archive-file missing.tar.zst")
        .exits(2)
        .says("cannot read missing.tar.zst");
}
