//! How `init` fits the crate that it finds. Nothing here is built.

use crate::support::{Ran, Workspace, repository};

const ON_30: &str = r#"default-features = false, features = ["wgpu-30"]"#;

/// A crate whose manifest goes on with `rest`, after the first keys of its `[package]`.
fn library(rest: &str) -> Workspace {
    let workspace = Workspace::empty();
    let manifest = format!("[package]\nname = 'library'\nedition = '2021'\n{rest}\n");
    workspace.write("Cargo.toml", manifest);
    workspace.write("src/lib.rs", "");
    workspace
}

/// A crate with no Cargo.lock, which reaches a stand-in for this version of wgpu through another.
fn library_above_wgpu(version: &str) -> Workspace {
    let workspace = library("[dependencies]\nengine.path = 'engine'");
    std::fs::remove_file(workspace.path("Cargo.lock")).unwrap();
    workspace.write(
        "engine/Cargo.toml",
        "[package]\nname = 'engine'\n[dependencies]\nwgpu.path = '../wgpu'\n",
    );
    workspace.write("engine/src/lib.rs", "");
    workspace.write(
        "wgpu/Cargo.toml",
        format!("[package]\nname = 'wgpu'\nversion = '{version}'\n"),
    );
    workspace.write("wgpu/src/lib.rs", "");
    workspace
}

fn init(workspace: &Workspace) -> Ran {
    let runtime = repository().join("gputest-runtime");
    workspace.gputest(&format!("init --runtime {runtime:?}"))
}

/// Gives the line of a manifest that depends on the runtime.
fn runtime_line(workspace: &Workspace, manifest: &str) -> String {
    let text = workspace.read(manifest);
    let mut lines = text.lines();
    let line = lines.find(|line| line.starts_with("gputest-runtime = "));
    line.unwrap().to_owned()
}

#[test]
fn the_runtime_gets_the_crates_major() {
    for dependency in [
        "[dependencies]\nwgpu = '30'",
        "[dependencies]\ngpu = { package = 'wgpu', version = '=30.0.2', optional = true }",
        "[dev-dependencies]\nwgpu = '>=30, <31'",
    ] {
        let workspace = library(dependency);
        init(&workspace)
            .exits(0)
            .says("gputest-runtime, on wgpu 30")
            .never_says("patch");
        assert!(runtime_line(&workspace, "Cargo.toml").contains(ON_30));
    }
    for dependency in ["[dependencies]\nwgpu = '31'", ""] {
        let workspace = library(dependency);
        init(&workspace).exits(0).says("on wgpu 31");
        assert!(!runtime_line(&workspace, "Cargo.toml").contains("features"));
    }

    let workspace = library_above_wgpu("30.0.0");
    init(&workspace).exits(0);
    assert!(runtime_line(&workspace, "Cargo.toml").contains(ON_30));

    // This Cargo.lock is from before the crate had dependencies.
    let stale = "version = 4\n[[package]]\nname = 'library'\nversion = '0.0.0'\n";
    let workspace = library_above_wgpu("30.0.0");
    workspace.write("Cargo.lock", stale);
    init(&workspace).exits(0).says("on wgpu 30");
    assert_eq!(workspace.read("Cargo.lock"), stale);

    let workspace = library("[dependencies]\nwgpu = { git = 'file:///fork', version = '30' }");
    init(&workspace).exits(0).says("[patch.crates-io]");
}

#[test]
fn a_major_that_we_lack_is_refused_before_any_change() {
    let files = |workspace: &Workspace| {
        let listing = workspace.shell("find . -type f -exec cksum {} + | sort");
        listing.exits(0).stdout
    };
    for (workspace, found, advice) in [
        (
            library("[dependencies]\nwgpu = '28'"),
            "28",
            "move the crate",
        ),
        (
            library("[dependencies]\nwgpu = '0.20'"),
            "0.20",
            "move the crate",
        ),
        (library("[dependencies]\nwgpu = '99'"), "99", "upgrade"),
        (library_above_wgpu("26.0.1"), "26", "move the crate"),
    ] {
        let before = files(&workspace);
        init(&workspace)
            .exits(2)
            .says(&format!("library uses wgpu {found},"))
            .says("31, 30 and 29, so nothing was changed")
            .says(advice);
        assert_eq!(files(&workspace), before);
    }
}

#[test]
fn the_workspaces_runtime_is_inherited_unless_its_major_is_newer() {
    let added_by_init = |shared: &str| {
        let workspace = Workspace::empty();
        let root = format!(
            "[workspace]\nmembers = ['member']\n[workspace.dependencies]\ngputest-runtime = {shared}\n"
        );
        workspace.write("Cargo.toml", root);
        workspace.write(
            "member/Cargo.toml",
            "[package]\nname = 'member'\n[dependencies]\nwgpu = '30'\n",
        );
        workspace.write("member/src/lib.rs", "");
        workspace.gputest("init").exits(0);
        runtime_line(&workspace, "member/Cargo.toml")
    };
    assert_eq!(
        added_by_init(&format!("{{ version = '0.1', {ON_30} }}")),
        "gputest-runtime = { workspace = true }"
    );
    assert_eq!(
        added_by_init("{ version = '0.1', default-features = false }"),
        r#"gputest-runtime = { workspace = true, features = ["wgpu-30"] }"#
    );
    assert_eq!(
        added_by_init("'0.1'"),
        format!(r#"gputest-runtime = {{ version = "0.1", {ON_30} }}"#)
    );
}

#[test]
fn only_the_slow_dependencies_are_optimised() {
    let profiles_after_init = |before: &str| {
        let workspace = library(before);
        init(&workspace).exits(0);
        let manifest: toml_edit::DocumentMut = workspace.read("Cargo.toml").parse().unwrap();
        manifest["profile"].clone()
    };
    let level_of = |profiles: &toml_edit::Item, name: &str| {
        let settings = profiles.get("test")?.get("package")?.get(name)?;
        settings.get("opt-level")?.as_integer()
    };

    for before in ["", "[profile]\ntest = { debug = false }"] {
        let profiles = profiles_after_init(before);
        assert!(profiles["test"].get("opt-level").is_none());
        for name in ["gputest-runtime", "naga", "wgpu-core"] {
            assert_eq!(level_of(&profiles, name), Some(1));
        }
        assert_eq!(level_of(&profiles, "gputest-kernels"), None);
    }

    let profiles = profiles_after_init("[profile.test.package.naga]\nopt-level = 0");
    assert_eq!(level_of(&profiles, "naga"), Some(0));
    assert_eq!(level_of(&profiles, "wgpu-core"), Some(1));

    let profiles = profiles_after_init("[profile.dev.package.'*']\nopt-level = 3");
    assert!(profiles.get("test").is_none());
}

#[test]
fn an_install_from_git_takes_the_runtime_from_the_same_commit() {
    let runtime_after_install_from = |source: &str| {
        let workspace = library("");
        let version = env!("CARGO_PKG_VERSION");
        let list = format!("[v1]\n'cargo-gputest {version} ({source})' = ['cargo-gputest']\n");
        workspace.write("root/.crates.toml", list);
        let program = env!("CARGO_BIN_EXE_cargo-gputest");
        let install = format!("mkdir root/bin && cp {program:?} root/bin");
        workspace
            .shell(&format!("{install} && root/bin/cargo-gputest init"))
            .exits(0);
        runtime_line(&workspace, "Cargo.toml")
    };
    assert_eq!(
        runtime_after_install_from("git+file:///repositories/gputest?branch=main#0123abc"),
        r#"gputest-runtime = { git = "file:///repositories/gputest", rev = "0123abc" }"#
    );
    assert!(runtime_after_install_from("path+file:///checkout").contains("path = "));
}

#[test]
fn every_change_is_told_and_so_is_an_older_rust() {
    init(&library("rust-version = '1.87'"))
        .exits(0)
        .says("tests/gpu/main.rs")
        .says("the dev-dependency gputest-runtime")
        .says("the dev-dependency bytemuck")
        .says("the test target `gpu`")
        .says("in tests for gputest-runtime, naga, wgpu-core")
        .says("`strict = true`")
        .says("`rust-version = \"1.87\"`, but gputest-runtime needs Rust");

    let ours = format!("rust-version = '{}'", env!("CARGO_PKG_RUST_VERSION"));
    init(&library(&ours)).exits(0).never_says("rust-version");
}

#[test]
fn the_kernels_come_from_where_the_runtime_does() {
    let kernels_line = |workspace: &Workspace| {
        let manifest = workspace.read("Cargo.toml");
        assert!(manifest.contains("matrixmultiply = { opt-level = 1"));
        let mut lines = manifest.lines();
        let line = lines.find(|line| line.starts_with("gputest-kernels = "));
        line.unwrap().to_owned()
    };

    let pinned = library(
        "[dev-dependencies]\ngputest-runtime = { git = 'file:///nowhere', rev = 'abc', features = ['wgpu-30'] }",
    );
    pinned.gputest("init --kernels").exits(0).says("Created");
    assert_eq!(
        kernels_line(&pinned),
        r#"gputest-kernels = { git = "file:///nowhere", rev = "abc", default-features = false }"#
    );

    // After a plain `init`, it leaves the test alone.
    let later = library("");
    init(&later).exits(0);
    later.write("tests/gpu/relu.wgsl", "mine");
    later.gputest("init --kernels").exits(0);
    let beside = repository().join("gputest-kernels");
    assert!(kernels_line(&later).contains(&format!("path = {beside:?}")));
    assert_eq!(later.read("tests/gpu/relu.wgsl"), "mine");
    later.gputest("init --kernels").exits(2);
}
