//! `gputest.lock`.

use crate::support::Workspace;

#[test]
fn a_run_warns_of_drift_and_fails_under_locked() {
    let workspace = Workspace::fixture();
    workspace
        .gputest("lock --check")
        .exits(10)
        .says("there is no gputest.lock");
    workspace.gputest("lock").exits(0);
    let locked = workspace.read("gputest.lock");
    workspace
        .run("-o relu --locked")
        .exits(0)
        .never_says("differs");

    let workspace = workspace.with("FIXTURE_SIZES", "65,2,1,64");
    let drift = workspace.gputest("lock --check").exits(10).stdout;
    let changed: Vec<_> = drift.lines().filter(|line| line.contains("relu")).collect();
    assert_eq!(changed.len(), 2, "{drift}");
    assert!(
        drift.contains("+ relu(n=2)") && drift.contains("- relu(n=63)"),
        "{drift}"
    );
    workspace
        .run("-o relu")
        .exits(0)
        .says("gputest.lock differs");
    workspace
        .run("-o relu --locked")
        .exits(10)
        .says("relu(n=63)");
    assert_eq!(workspace.read("gputest.lock"), locked);
}

#[test]
fn changing_some_values_moves_no_other_case() {
    let state = |sizes| {
        let workspace = Workspace::fixture().with("FIXTURE_SIZES", sizes);
        workspace.gputest("lock").exits(0);
        let locked = workspace.read("gputest.lock");
        let mut lines: Vec<String> = locked.lines().map(str::to_owned).collect();
        lines.extend(workspace.list("--partition hash:1/3"));
        // These are the two cases that differ.
        lines.retain(|line| !line.contains("(n=7)") && !line.contains("(n=63)"));
        lines
    };
    assert_eq!(state("1,63,64,65"), state("65,7,64,1"));
}

#[test]
fn a_move_between_categories_is_drift() {
    let workspace = Workspace::fixture();
    workspace.gputest("lock").exits(0);
    workspace.write(
        "gputest.toml",
        "[category.smoke]\ninclude = ['relu(n=65)']\n",
    );
    workspace
        .gputest("lock --check")
        .exits(10)
        .prints("relu(n=65)")
        .prints("smoke");
}

#[test]
fn cases_that_vanish_with_a_feature_are_named() {
    let workspace = Workspace::fixture();
    workspace.gputest("lock --features extra").exits(0);
    workspace.run("-o relu --locked --features extra").exits(0);
    workspace
        .run("-o relu --locked")
        .exits(10)
        .says("behind_a_feature");
}

#[test]
fn locking_one_package_keeps_the_others() {
    let workspace = Workspace::fixture();
    workspace.gputest("lock --workspace").exits(0);
    let workspace = workspace.with("FIXTURE_SIZES", "9");
    workspace.gputest("lock --check -p faulty").exits(0);
    workspace.gputest("lock -p kernels").exits(0);
    workspace.gputest("lock --check --workspace").exits(0);
    assert!(workspace.read("gputest.lock").contains("[faulty::gpu]"));
}

#[test]
fn a_broken_or_newer_lockfile_is_refused_and_kept() {
    let workspace = Workspace::fixture();
    workspace.gputest("lock --workspace").exits(0);
    let good = workspace.read("gputest.lock");

    let newer = good.replace("format 1", "format 99");
    workspace.write("gputest.lock", &newer);
    workspace
        .gputest("lock --workspace")
        .exits(2)
        .says("format 99")
        .says("upgrade");
    assert_eq!(workspace.read("gputest.lock"), newer);

    workspace.write(
        "gputest.lock",
        good.replace("ADD_ID", "<<<<<<< HEAD\nADD_ID"),
    );
    workspace
        .gputest("list")
        .exits(2)
        .says("merge")
        .says("cargo gputest lock --workspace");
    // Writing the file anew for one package would lose the others' lines.
    workspace.gputest("lock -p kernels").exits(2);
    workspace.gputest("lock --workspace").exits(0);
    assert_eq!(workspace.read("gputest.lock"), good);
}
