//! Installs what a new machine lacks, or prints the command that would.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// Each package manager, with the command that installs the packages after it.
const INSTALLERS: [(&str, &str); 3] = [
    (
        "apt-get",
        "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends",
    ),
    ("dnf", "dnf install -y"),
    ("pacman", "pacman -S --needed --noconfirm"),
];

/// For each of them, the Vulkan loader, lavapipe, and llvmpipe through EGL.
const DRIVER_PACKAGES: [&str; 3] = [
    "libvulkan1 mesa-vulkan-drivers libegl1 libgl1-mesa-dri",
    "vulkan-loader mesa-vulkan-drivers mesa-libEGL mesa-dri-drivers",
    "vulkan-icd-loader vulkan-swrast mesa",
];

const DRIVER_DIRECTORIES: [&str; 3] = [
    "/usr/share/vulkan/icd.d",
    "/usr/local/share/vulkan/icd.d",
    "/etc/vulkan/icd.d",
];

#[derive(Clone, Copy)]
pub enum Need {
    AnyVulkanDriver,
    /// The tests of the command line run on lavapipe and llvmpipe, whatever GPU there is.
    SoftwareDrivers,
}

/// Leaves one that is too old alone: `cargo gputest` says so.
pub fn nextest(sh: &Shell) -> Result<()> {
    if cmd!(sh, "cargo nextest --version")
        .ignore_stderr()
        .read()
        .is_ok()
    {
        return Ok(());
    }
    eprintln!("xtask: cargo-nextest is missing; installing it takes a few minutes");
    cmd!(sh, "cargo install cargo-nextest --locked")
        .run()
        .context(
            "cannot install cargo-nextest: run `cargo install cargo-nextest --locked`, or get a \
         ready-made binary from https://nexte.st",
        )
}

/// Never stops the task: it may not need a device, and says so itself if it does.
pub fn drivers(sh: &Shell, need: Need) {
    if !cfg!(target_os = "linux") {
        return;
    }
    let missing = missing(sh, need).join(", ");
    if !missing.is_empty() {
        install(sh, &missing, DRIVER_PACKAGES);
    }
}

/// For the tests of the HTML report, which run on Linux.
pub fn browser(sh: &Shell) {
    let find = "command -v chromium || command -v chromium-browser || command -v google-chrome";
    if cfg!(target_os = "linux") && cmd!(sh, "sh -c {find}").read().is_err() {
        install(sh, "Chromium", ["chromium"; 3]);
    }
}

fn install(sh: &Shell, missing: &str, packages: [&str; 3]) {
    let succeeds = |command: xshell::Cmd<'_>| {
        command
            .quiet()
            .ignore_stdout()
            .ignore_stderr()
            .run()
            .is_ok()
    };
    let mut installers = std::iter::zip(INSTALLERS, packages);
    let found = installers.find(|((program, _), _)| succeeds(cmd!(sh, "{program} --version")));
    let Some(script) = found.map(|((_, command), packages)| format!("{command} {packages}")) else {
        return eprintln!("xtask: this machine lacks {missing}: install your system's packages");
    };
    let is_root = cmd!(sh, "id -u").read().is_ok_and(|id| id == "0");
    if is_root || succeeds(cmd!(sh, "sudo -n true")) {
        eprintln!("xtask: this machine lacks {missing}; installing");
        // On stderr, since a task's stdout may be data.
        let script = format!("({script}) >&2");
        let install = if is_root {
            cmd!(sh, "sh -c {script}")
        } else {
            cmd!(sh, "sudo -n sh -c {script}")
        };
        if install.run().is_ok() {
            return;
        }
    }
    eprintln!("xtask: this machine lacks {missing}. To install, run:\n    sudo sh -c '{script}'");
}

fn missing(sh: &Shell, need: Need) -> Vec<&'static str> {
    let libraries = cmd!(sh, "/sbin/ldconfig -p")
        .ignore_stderr()
        .read()
        .unwrap_or_default();
    let files = DRIVER_DIRECTORIES
        .iter()
        .flat_map(|dir| Path::new(dir).read_dir())
        .flatten();
    let drivers: Vec<_> = files.flatten().map(|file| file.file_name()).collect();
    let mut parts = vec![("the Vulkan loader", libraries.contains("libvulkan.so.1"))];
    match need {
        Need::AnyVulkanDriver => {
            let chosen = std::env::var_os("VK_DRIVER_FILES").is_some();
            parts.push(("a Vulkan driver", chosen || !drivers.is_empty()));
        }
        Need::SoftwareDrivers => parts.extend([
            (
                "lavapipe",
                drivers
                    .iter()
                    .any(|name| name.to_string_lossy().starts_with("lvp_icd")),
            ),
            (
                "EGL",
                libraries.contains("libEGL.so.1") && libraries.contains("libEGL_mesa.so"),
            ),
        ]),
    }
    parts
        .into_iter()
        .filter(|(_, present)| !present)
        .map(|(name, _)| name)
        .collect()
}
