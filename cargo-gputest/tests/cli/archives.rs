//! Runs on a machine with no toolchain and no checkout.

use crate::support::{CLI, DEVICE, Workspace};

/// A directory with the archive and the two executables, and nothing else on `PATH`.
pub fn runner_for(workspace: &Workspace, args: &str) -> Workspace {
    workspace
        .gputest(&format!("archive --archive-file gpu.tar.zst {args}"))
        .exits(0);
    let nextest = workspace.shell("command -v cargo-nextest").exits(0).stdout;
    let runner = Workspace::empty();
    std::fs::remove_file(runner.path("Cargo.lock")).unwrap();
    std::fs::rename(workspace.path("gpu.tar.zst"), runner.path("gpu.tar.zst")).unwrap();
    std::os::unix::fs::symlink(nextest.trim(), runner.path("cargo-nextest")).unwrap();
    std::os::unix::fs::symlink(CLI, runner.path("cargo-gputest")).unwrap();
    let path = runner.path("").display().to_string();
    runner.with("PATH", &path)
}

#[test]
fn an_archive_carries_its_suites_lockfile_and_configuration() {
    let workspace = Workspace::fixture();
    workspace.write(
        "gputest.toml",
        "[category.mine]\ninclude = ['relu(n=6*)', 'drops_tail(n=64)']\n",
    );
    workspace.gputest("lock --workspace").exits(0);
    let listed = workspace.list("--workspace");
    let runner = runner_for(&workspace, "--workspace");
    // With the checkout gone, nothing can be read from it by mistake.
    drop(workspace);

    assert_eq!(runner.list("--archive-file gpu.tar.zst"), listed);
    runner
        .run("--archive-file gpu.tar.zst --locked --category mine")
        .exits(0);
    assert_eq!(runner.records().len(), 4);
    runner
        .run("--archive-file gpu.tar.zst -p kernels --category mine")
        .exits(0);
    assert_eq!(runner.records().len(), 3);

    let failed = runner
        .run("--archive-file gpu.tar.zst -o 'drops_tail(n=65)'")
        .exits(100);
    runner
        .shell(failed.rerun())
        .exits(100)
        .says(&format!("{DEVICE}: 0 passed, 1 failed"));
    runner.assert_nothing_left();
}

#[test]
fn an_archive_of_plain_nextest_is_refused() {
    let workspace = Workspace::fixture();
    workspace
        .shell("cargo nextest archive --test gpu --archive-file plain.tar.zst")
        .exits(0);
    workspace
        .run("--archive-file plain.tar.zst")
        .exits(2)
        .says("did not write it");
}
