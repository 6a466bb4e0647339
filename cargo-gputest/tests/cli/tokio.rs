//! `async` tests of a library that needs tokio.

use crate::support::Workspace;

#[test]
fn one_word_gives_a_test_tokios_runtime_and_its_absence_is_explained() {
    let workspace = Workspace::package("moved");
    workspace
        .run("--strict -o with_own_executor,with_tokio,without_tokio")
        .exits(100)
        .says("write `#[gputest(tokio)]`");
    let expected = [
        "with_own_executor pass",
        "with_tokio(expected=7) pass",
        "with_tokio(expected=8) fail",
        "without_tokio fail",
    ];
    assert_eq!(workspace.statuses(), expected);
}
