//! Installs what a new machine lacks, or prints the command that would.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

struct PackageManager {
    program: &'static str,
    /// The shell command that installs the packages which follow it.
    install: &'static str,
    /// The packages of the Vulkan loader, of lavapipe, and of llvmpipe through EGL.
    driver_packages: &'static str,
    browser_package: &'static str,
}

const PACKAGE_MANAGERS: [PackageManager; 3] = [
    PackageManager {
        program: "apt-get",
        install: "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends",
        driver_packages: "libvulkan1 mesa-vulkan-drivers libegl1 libgl1-mesa-dri",
        browser_package: "chromium",
    },
    PackageManager {
        program: "dnf",
        install: "dnf install -y",
        driver_packages: "vulkan-loader mesa-vulkan-drivers mesa-libEGL mesa-dri-drivers",
        browser_package: "chromium",
    },
    PackageManager {
        program: "pacman",
        install: "pacman -S --needed --noconfirm",
        driver_packages: "vulkan-icd-loader vulkan-swrast mesa",
        browser_package: "chromium",
    },
];

/// Where the Vulkan loader looks for the manifests of drivers.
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

/// Installs cargo-nextest if it is missing. One that is too old is left for `cargo gputest` to report.
pub fn nextest(sh: &Shell) -> Result<()> {
    if succeeds(cmd!(sh, "cargo nextest --version")) {
        return Ok(());
    }
    eprintln!("xtask: cargo-nextest is missing; installing it takes a few minutes");
    let installed = cmd!(sh, "cargo install cargo-nextest --locked").run();
    installed.context(
        "cannot install cargo-nextest: run `cargo install cargo-nextest --locked`, or get a \
         ready-made binary from https://nexte.st",
    )
}

/// Installs the drivers that are missing. A failure does not stop the task, which may not need a
/// device, and says so itself if it does.
pub fn drivers(sh: &Shell, need: Need) {
    if !cfg!(target_os = "linux") {
        return;
    }
    let missing = missing_drivers(sh, need);
    if !missing.is_empty() {
        install(sh, &missing.join(", "), |manager| manager.driver_packages);
    }
}

/// Installs a browser for the tests of the HTML report, which run on Linux.
pub fn browser(sh: &Shell) {
    if cfg!(target_os = "linux") && browser_program(sh).is_err() {
        install(sh, "Chromium", |manager| manager.browser_package);
    }
}

/// The path of Chromium, under any of its names.
pub fn browser_program(sh: &Shell) -> Result<String> {
    let find = "command -v chromium || command -v chromium-browser || command -v google-chrome";
    Ok(cmd!(sh, "sh -c {find}").read()?)
}

/// Installs `packages` if that needs no password, or else prints the command. `missing` names them
/// for the user.
fn install(sh: &Shell, missing: &str, packages: fn(&PackageManager) -> &'static str) {
    let Some(manager) = package_manager(sh) else {
        eprintln!("xtask: this machine lacks {missing}: install your system's packages");
        return;
    };
    let script = format!("{} {}", manager.install, packages(manager));

    let is_root = cmd!(sh, "id -u").read().is_ok_and(|id| id == "0");
    if is_root || succeeds(cmd!(sh, "sudo -n true")) {
        eprintln!("xtask: this machine lacks {missing}; installing");
        // Its output goes to stderr, since a task's stdout may be data.
        let redirected = format!("({script}) >&2");
        let command = if is_root {
            cmd!(sh, "sh -c {redirected}")
        } else {
            cmd!(sh, "sudo -n sh -c {redirected}")
        };
        if command.run().is_ok() {
            return;
        }
    }
    eprintln!("xtask: this machine lacks {missing}. To install, run:\n    sudo sh -c '{script}'");
}

fn package_manager(sh: &Shell) -> Option<&'static PackageManager> {
    PACKAGE_MANAGERS
        .iter()
        .find(|manager| succeeds(sh.cmd(manager.program).arg("--version")))
}

/// Runs a command in silence, and gives whether it succeeded.
fn succeeds(command: Cmd<'_>) -> bool {
    let silent = command.quiet().ignore_stdout().ignore_stderr();
    silent.run().is_ok()
}

/// The names of the parts that `need` asks for and this machine lacks.
fn missing_drivers(sh: &Shell, need: Need) -> Vec<&'static str> {
    let libraries = cmd!(sh, "/sbin/ldconfig -p")
        .ignore_stderr()
        .read()
        .unwrap_or_default();
    let manifests = vulkan_manifests();

    let mut missing = Vec::new();
    if !libraries.contains("libvulkan.so.1") {
        missing.push("the Vulkan loader");
    }
    match need {
        Need::AnyVulkanDriver => {
            // With this variable, the loader takes a driver from anywhere.
            let is_chosen = std::env::var_os("VK_DRIVER_FILES").is_some();
            if manifests.is_empty() && !is_chosen {
                missing.push("a Vulkan driver");
            }
        }
        Need::SoftwareDrivers => {
            if !manifests.iter().any(|name| name.starts_with("lvp_icd")) {
                missing.push("lavapipe");
            }
            if !libraries.contains("libEGL.so.1") || !libraries.contains("libEGL_mesa.so") {
                missing.push("EGL");
            }
        }
    }
    missing
}

/// The file names of the manifests of all installed Vulkan drivers.
fn vulkan_manifests() -> Vec<String> {
    let mut names = Vec::new();
    for directory in DRIVER_DIRECTORIES {
        let Ok(entries) = Path::new(directory).read_dir() else {
            continue;
        };
        for entry in entries.flatten() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names
}
