//! A first test in a crate of one's own, and the usual ways for it to go wrong.

use crate::support::{PROFILES, Workspace, repository};

/// Each test needs a name of its own, since they share a target folder.
pub fn bare(name: &str) -> Workspace {
    let workspace = Workspace::empty();
    let manifest = format!("[package]\nname = '{name}' # mine\nedition = '2024'\n{PROFILES}");
    workspace.write("Cargo.toml", manifest);
    workspace.write("src/lib.rs", "");
    workspace
}

pub fn initialized(name: &str) -> Workspace {
    let workspace = bare(name);
    let runtime = repository().join("gputest-runtime");
    workspace
        .gputest(&format!("init --runtime {runtime:?}"))
        .exits(0);
    workspace
}

fn edit(workspace: &Workspace, file: &str, from: &str, to: &str) {
    let text = workspace.read(file);
    assert!(text.contains(from), "no `{from}` in:\n{text}");
    workspace.write(file, text.replace(from, to));
}

#[test]
fn init_gives_a_test_that_passes_and_can_fail() {
    let workspace = initialized("first");
    workspace.run("").exits(0).says("5 passed");
    assert_eq!(workspace.read("gputest.toml"), "strict = true\n");
    let manifest = workspace.read("Cargo.toml");
    assert!(manifest.contains("# mine"));
    workspace
        .gputest("init")
        .exits(2)
        .says("nothing was changed");
    assert_eq!(workspace.read("Cargo.toml"), manifest);

    edit(
        &workspace,
        "tests/gpu/relu.wgsl",
        "max(x[id.x], 0.0)",
        "abs(x[id.x])",
    );
    workspace.run("").exits(100);
    edit(
        &workspace,
        "tests/gpu/main.rs",
        "[1, 63, 64, 65, 4097]",
        "0..",
    );
    workspace.gputest("list").exits(2).says("2000000");
}

#[test]
fn init_makes_only_a_first_suite_strict_and_keeps_the_configuration() {
    let init = format!("init --runtime {:?}", repository().join("gputest-runtime"));
    for (before, after) in [
        ("[devices]\r\n", "strict = true\r\n\r\n[devices]\r\n"),
        ("strict = false\n", "strict = false\n"),
    ] {
        let workspace = bare("configured");
        workspace.write("gputest.toml", before);
        workspace.gputest(&init).exits(0);
        assert_eq!(workspace.read("gputest.toml"), after);
    }

    let workspace = Workspace::fixture();
    workspace.write(
        "new/Cargo.toml",
        "[package]\nname = 'new'\nedition = '2024'\n",
    );
    workspace.write("new/src/lib.rs", "");
    edit(
        &workspace,
        "Cargo.toml",
        "\nmembers = [",
        "\nmembers = ['new', ",
    );
    workspace.gputest("init -p new").exits(0);
    assert!(!workspace.path("gputest.toml").exists());
}

#[test]
fn forgetting_harness_false_is_never_green() {
    let workspace = initialized("forgetful");
    edit(&workspace, "Cargo.toml", "harness = false", "");
    workspace.run("").exits(2).says("harness = false");
    workspace
        .shell("cargo test")
        .exits(101)
        .prints("harness = false");
}

#[test]
fn forgetting_main_is_never_green() {
    let workspace = initialized("mainless");
    let declared = "use gputest_runtime::prelude::*;\n#[gputest]\nfn lost(_gpu: &Gpu) {}\n";
    workspace.write("tests/second.rs", declared);
    workspace.run("").exits(2).says("`second`").says("main!");
    workspace
        .shell("cargo test --test second")
        .exits(101)
        .prints("this GPU test did not run");

    let target = "[[test]]\nname = 'second'\nharness = false\n";
    workspace.write("Cargo.toml", workspace.read("Cargo.toml") + target);
    workspace.write("tests/second.rs", format!("{declared}fn main() {{}}"));
    workspace.run("").exits(2).says("`second`");
}

#[test]
fn a_build_failure_with_two_runtimes_says_so() {
    let workspace = initialized("doubled");
    workspace.write("src/lib.rs", "compile_error!(\"planted\");");
    workspace.run("").exits(101).never_says("more than once");

    let other = "[package]\nname = 'gputest-runtime'\nversion = '0.0.1'\n";
    workspace.write("other/Cargo.toml", other);
    workspace.write("other/src/lib.rs", "");
    let dependency = "[dependencies]\nother = { package = 'gputest-runtime', path = 'other' }\n";
    workspace.write("Cargo.toml", workspace.read("Cargo.toml") + dependency);
    workspace
        .run("")
        .exits(101)
        .says("has gputest-runtime more than once (0.0.1 from a path; ");
}

#[test]
fn a_build_failure_on_another_wgpu_says_so() {
    let workspace = initialized("behind");
    workspace.write(
        "old/Cargo.toml",
        "[package]\nname = 'wgpu'\nversion = '30.0.0'\nedition = '2024'\n",
    );
    workspace.write("old/src/lib.rs", "pub struct Device;");
    workspace.write("src/lib.rs", "pub fn run(_: &wgpu::Device) {}");
    let dependency = "[dependencies]\nwgpu = { path = 'old', version = '30' }\n";
    workspace.write("Cargo.toml", workspace.read("Cargo.toml") + dependency);
    edit(
        &workspace,
        "tests/gpu/main.rs",
        "    let x =",
        "    behind::run(gpu.device());\n    let x =",
    );
    workspace
        .run("")
        .exits(101)
        .says("behind depends on wgpu ^30")
        .says("built on wgpu 31")
        .says(r#"features = ["wgpu-30"]"#);
}
