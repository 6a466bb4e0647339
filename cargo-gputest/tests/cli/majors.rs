//! A workspace whose packages are on different majors of wgpu.

use crate::support::{PROFILES, Workspace, repository};

/// It compiles only if the runtime has the wgpu of its own package.
const SUITE: &str = r#"
use gputest_runtime::prelude::*;

const DOUBLE: &str = "
@group(0) @binding(0) var<storage, read> x: u32;
@group(0) @binding(1) var<storage, read_write> y: u32;
@compute @workgroup_size(1) fn main() { y = 2u * x; }";

#[gputest]
fn PACKAGE_doubles(gpu: &Gpu) {
    let _: fn(&Gpu) -> &PACKAGE::Device = Gpu::device;
    let x = gpu.input(&[21u32]);
    let y = gpu.output::<u32>(1);
    gpu.kernel(DOUBLE).bind(&x).bind(&y).dispatch([1, 1, 1]);
    y.assert_eq([if cfg!(feature = "wrong") { 43 } else { 42 }]);
}

#[gputest(requires(SHADER_I16))]
fn PACKAGE_has_short_integers(gpu: &Gpu) {
    let y = gpu.output::<u32>(1);
    let wgsl = "@group(0) @binding(0) var<storage, read_write> y: u32;
        @compute @workgroup_size(1) fn main() { y = u32(Short(7)); }";
    gpu.kernel(&u16::alias("Short", wgsl)).bind(&y).dispatch([1, 1, 1]);
    y.assert_eq([7]);
}

gputest_runtime::main!();
"#;

/// The packages `ahead`, on wgpu 31, and `behind`, on 29. Only `behind` has the feature `planted`.
fn two_majors() -> Workspace {
    let workspace = Workspace::empty();
    let root = format!("[workspace]\nresolver = '3'\nmembers = ['ahead', 'behind']\n{PROFILES}");
    workspace.write("Cargo.toml", root);
    add_package(&workspace, "ahead", 31, "");
    add_package(&workspace, "behind", 29, "planted = ['wrong']");
    workspace
}

fn add_package(workspace: &Workspace, name: &str, major: u32, more_features: &str) {
    let runtime = repository().join("gputest-runtime");
    // Only the default features give the very build of the runtime that the other tests share.
    let choice = match major {
        31 => String::new(),
        _ => format!(", default-features = false, features = ['wgpu-{major}']"),
    };
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2024'\n\
         [features]\nwrong = []\n{more_features}\n\
         [dependencies]\nwgpu = '{major}'\n\
         [dev-dependencies]\ngputest-runtime = {{ path = {runtime:?}{choice} }}\n\
         [[test]]\nname = 'gpu'\nharness = false\n"
    );
    workspace.write(&format!("{name}/Cargo.toml"), manifest);
    workspace.write(&format!("{name}/src/lib.rs"), "pub use wgpu::Device;");
    workspace.write(
        &format!("{name}/tests/gpu.rs"),
        SUITE.replace("PACKAGE", name),
    );
}

#[test]
fn each_major_is_built_apart_and_all_run_together() {
    let workspace = two_majors();
    workspace.gputest("lock").exits(0);
    assert_eq!(workspace.list("--locked").len(), 4);
    workspace
        .run("--locked --sanitize --strict")
        .exits(0)
        .says("behind on wgpu 29")
        .says("ahead on wgpu 31");
    let expected = [
        "ahead_doubles pass",
        "ahead_has_short_integers pass",
        "behind_doubles pass",
        "behind_has_short_integers skip",
    ];
    assert_eq!(workspace.statuses(), expected);
    assert_eq!(
        workspace.records()["behind_has_short_integers"]["message"],
        "needs SHADER_I16, which WGSL has only from wgpu 30 on"
    );

    // Cargo would refuse this feature in the build of `ahead`.
    workspace
        .run("--features planted --ops *_doubles")
        .exits(100);
    let expected = ["ahead_doubles pass", "behind_doubles fail"];
    assert_eq!(workspace.statuses(), expected);
    workspace.run("--features absent").exits(101).says("absent");

    workspace
        .gputest("archive -p behind --archive-file behind.tar.zst")
        .exits(0);
    workspace.run("--archive-file behind.tar.zst").exits(0);
    let expected = ["behind_doubles pass", "behind_has_short_integers skip"];
    assert_eq!(workspace.statuses(), expected);
}

#[test]
fn one_archive_of_two_majors_is_refused_before_any_build() {
    let workspace = two_majors();
    workspace
        .gputest("archive --archive-file both.tar.zst")
        .exits(2)
        .says("for wgpu 29, with `-p behind`")
        .says("for wgpu 31, with `-p ahead`")
        .never_says("Building");
    assert!(!workspace.path("both.tar.zst").exists());
}
