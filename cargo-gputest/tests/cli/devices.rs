//! Choosing devices, and skips.

use serde_json::Value;

use crate::support::{DEVICE, Workspace};

/// A machine on which no driver can be found.
pub fn without_drivers() -> Workspace {
    hiding_drivers(Workspace::fixture())
}

/// The same for any workspace.
pub fn hiding_drivers(mut workspace: Workspace) -> Workspace {
    // These tell Vulkan's loader and EGL's where their drivers are.
    for name in [
        "VK_DRIVER_FILES",
        "VK_ICD_FILENAMES",
        "__EGL_VENDOR_LIBRARY_FILENAMES",
    ] {
        workspace = workspace.with(name, "/nonexistent.json");
    }
    // Every other test's commands name lavapipe.
    workspace.with("GPUTEST_BACKEND", "")
}

/// A machine whose one Vulkan driver is lavapipe, and which has no GL.
pub fn on_lavapipe_alone(workspace: Workspace) -> Workspace {
    hiding_drivers(workspace).with("VK_DRIVER_FILES", &lavapipe_manifest())
}

fn lavapipe_manifest() -> String {
    // A system may have one for each architecture.
    let mut manifests = Vec::new();
    for file in std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap() {
        let path = file.unwrap().path().display().to_string();
        if path.contains("lvp_icd") {
            manifests.push(path);
        }
    }
    manifests.join(":")
}

#[test]
fn two_backends_are_two_partitions_with_their_own_skips() {
    let workspace = Workspace::fixture();
    workspace
        .run("-b GL-SW0 -o relu,needs_subgroups")
        .exits(0)
        .says("vulkan-sw0: 5 passed, 0 failed\n")
        .says("gl-sw0: 4 passed, 0 failed, 1 skipped")
        .says("1 skipped: needs SUBGROUP");
    let (header, cases) = workspace.results("results.jsonl");
    assert_eq!(header["devices"].as_array().unwrap().len(), 2);
    assert_eq!(cases.len(), 10);
}

#[test]
fn a_label_in_a_term_chooses_the_device() {
    let workspace = Workspace::fixture();
    workspace
        .gputest("-o 'gl-sw0::relu(n=1)' --results results.jsonl")
        .exits(0);
    assert_eq!(workspace.results("results.jsonl").1.len(), 1);
    assert_eq!(workspace.records()["relu(n=1)"]["device"], "gl-sw0");
}

#[test]
fn a_run_of_skips_alone_is_not_green() {
    let workspace = Workspace::fixture();
    workspace
        .run("-o needs_too_much")
        .exits(4)
        .says("max_bind_groups >= 1000");
    let note = "every selected case of needs_too_much was skipped";
    for command in ["run", "fuzz --budget 2"] {
        workspace
            .gputest(&format!("{command} -b vulkan-sw0 needs_too_much,relu"))
            .exits(0)
            .says(note);
    }
    workspace.run("-o relu").exits(0).never_says("was skipped");
}

#[test]
fn no_driver_is_exit_11_and_list_needs_none() {
    let workspace = without_drivers();
    workspace.gputest("").exits(11).says("mesa-vulkan-drivers");
    workspace.gputest("devices").exits(11);
    workspace.gputest("doctor").exits(11).prints("FAIL devices");
    assert_eq!(workspace.list("ADD_ID"), ["ADD_ID"]);
}

#[test]
fn software_never_stands_in_for_hardware_unasked() {
    let workspace = on_lavapipe_alone(Workspace::fixture());
    workspace
        .gputest("-o ADD_ID")
        .exits(0)
        .says("falling back on software");
    workspace.gputest("-o ADD_ID --require-hardware").exits(11);
    workspace
        .gputest("-o ADD_ID -b vulkan0")
        .exits(11)
        .says("found vulkan-sw0");
    workspace.gputest("-o ADD_ID --device 'RTX*'").exits(11);
    workspace.gputest("-o ADD_ID --device 'LLVM*'").exits(0);

    let workspace = workspace.with("CI", "true");
    workspace
        .gputest("-o ADD_ID")
        .exits(11)
        .says("--allow-software");
    workspace.gputest("-o ADD_ID -b vulkan").exits(11);
    workspace.gputest("-o ADD_ID --allow-software").exits(0);
    workspace.run("-o ADD_ID").exits(0);
    workspace.write("gputest.toml", "[devices]\nsoftware = 'fallback'\n");
    workspace.gputest("-o ADD_ID").exits(0);
}

#[test]
fn devices_support_and_doctor_describe_the_machine() {
    let workspace = Workspace::fixture();
    let json = workspace.gputest("devices --format json").exits(0).stdout;
    let devices: Vec<Value> = serde_json::from_str(&json).unwrap();
    assert!(
        devices
            .iter()
            .any(|device| device["label"] == DEVICE && device["software"] == true)
    );
    workspace
        .gputest("support -b gl-sw0 needs_subgroups ADD_ID")
        .exits(0)
        .prints("run   gl-sw0::ADD_ID")
        .prints("skip  gl-sw0::needs_subgroups  needs SUBGROUP");
    workspace
        .gputest("doctor")
        .exits(0)
        .prints("ok   suites     kernels::gpu")
        .prints("warn lockfile");
}

#[test]
fn a_kernel_that_needs_wide_subgroups_fails_at_narrow_ones() {
    let workspace = Workspace::fixture();
    let ran = workspace
        .run("-p faulty -o scan --subgroup-width 4,8,16")
        .exits(100);
    let (_header, cases) = workspace.results("results.jsonl");
    let mut verdicts = Vec::new();
    for case in &cases {
        let device = case["device"].as_str().unwrap();
        let status = case["status"].as_str().unwrap();
        verdicts.push(format!("{device} {status}"));
    }
    verdicts.sort();
    assert_eq!(
        verdicts,
        [
            "vulkan-sw0-w16 pass",
            "vulkan-sw0-w4 fail",
            "vulkan-sw0-w8 fail"
        ]
    );
    workspace
        .shell(ran.rerun())
        .exits(100)
        .says("vulkan-sw0-w4: 0 passed, 1 failed");
    workspace
        .run("-p faulty -o scan --subgroup-width 128")
        .exits(11)
        .says("width 128");
}

#[test]
fn a_width_holds_without_a_worker() {
    let workspace = Workspace::package("neighbours").with("GPUTEST_IN_PROCESS", "1");
    for width in [4, 16] {
        workspace
            .run(&format!("-o width --subgroup-width {width}"))
            .exits(0);
        assert_eq!(
            workspace.records()["width"]["notes"][0],
            format!("{width} lanes")
        );
    }
}

#[test]
fn the_probe_has_the_environment_and_the_runner_of_the_cases() {
    // The variable is in bits, and a lane has 32.
    let by_table = "[env]\nLP_NATIVE_VECTOR_WIDTH = '128'\n";
    let by_runner = "[target.'cfg(all())']\nrunner = ['env', 'LP_NATIVE_VECTOR_WIDTH=512']\n";
    for (config, width) in [(by_table, 4), (by_runner, 16)] {
        let workspace = Workspace::package("neighbours").with("MESA_SHADER_CACHE_DISABLE", "true");
        workspace.write(".cargo/config.toml", config);
        workspace.run("-o width").exits(0);
        assert_eq!(
            workspace.results("results.jsonl").0["devices"][0]["subgroup_width"],
            width
        );
        assert_eq!(
            workspace.records()["width"]["notes"][0],
            format!("{width} lanes")
        );
    }
}

#[test]
fn wgpus_own_choice_of_adapter_is_said_to_be_ignored() {
    let workspace = Workspace::fixture()
        .with("WGPU_BACKEND", "gl")
        .with("WGPU_ADAPTER_NAME", "x");
    let plain = workspace.shell("cargo test --test gpu ADD_ID");
    for ran in [workspace.run("-o ADD_ID"), plain] {
        ran.exits(0)
            .says("WGPU_BACKEND is ignored")
            .says("WGPU_ADAPTER_NAME is ignored");
    }
}
