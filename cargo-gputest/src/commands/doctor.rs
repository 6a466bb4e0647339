//! `cargo gputest doctor`: each step of a run, tried and reported.

use std::fmt::Display;

use console::{StyledObject, style};
use gputest_metadata::device::{Backend, Device};

use super::{init, inventory};
use crate::args::{CargoArgs, DeviceArgs, SourceArgs};
use crate::discover::workspace::{self, RUNTIME, Workspace};
use crate::discover::{self, Project};
use crate::error::{Error, Exit};
use crate::lockfile::Lockfile;
use crate::nextest::Nextest;
use crate::terminal::{self, counted};

/// The column in which the text of a finding begins.
const TEXT_COLUMN: usize = 16;

const DXC_HELP: &str =
    "both need the shader compiler DXC: put the folder of dxcompiler.dll on PATH";

pub fn doctor(source: &SourceArgs) -> Result<Exit, Error> {
    let mut checks = Checks::default();
    // No other check can be made without the suites.
    if let Some(project) = checks.open_project(source) {
        checks.check_unrun_tests(&project);
        checks.check_cases(&project, source.cargo.locked);
        checks.check_devices(&project);
    }
    Ok(checks.first_failure.unwrap_or(Exit::Success))
}

/// Makes the checks, and prints what each one finds.
#[derive(Default)]
struct Checks {
    /// The exit code that a run would have, since it would stop at the first problem.
    first_failure: Option<Exit>,
}

impl Checks {
    fn open_project(&mut self, source: &SourceArgs) -> Option<Project> {
        let nextest = self.require("nextest", Nextest::find())?;
        print_ok("nextest", format_args!("version {}", nextest.version));

        let opened = if source.archive_file.is_some() {
            Project::open(source)
        } else {
            let workspace = self.read_workspace(&source.cargo)?;
            Project::build(&workspace, &source.cargo)
        };
        let project = self.require("suites", opened)?;
        let ids: Vec<&str> = project
            .suites
            .iter()
            .map(|suite| suite.id.as_str())
            .collect();
        print_ok("suites", ids.join(", "));
        Some(project)
    }

    fn read_workspace(&mut self, cargo: &CargoArgs) -> Option<Workspace> {
        let workspace = self.require("workspace", Workspace::read(cargo))?;
        print_ok("workspace", workspace.root().display());
        if let Some(diagnosis) = discover::other_wgpu(&workspace, cargo) {
            print_warning("wgpu", diagnosis, &[]);
        }
        let manifest = workspace::read_manifest(&workspace.root().join("Cargo.toml"));
        if manifest.is_ok_and(|manifest| !init::profile::is_optimized(&manifest, RUNTIME)) {
            let text = "the runtime is not optimised, so checks are slow: set `opt-level = 1` under [profile.test.package.gputest-runtime]";
            print_warning("profile", text, &[]);
        }
        Some(workspace)
    }

    fn check_unrun_tests(&mut self, project: &Project) {
        for warning in &project.warnings {
            if project.config.strict {
                self.fail("tests", Exit::CaseFailed, &warning.message, &[]);
            } else {
                print_warning("tests", &warning.message, &[]);
            }
        }
    }

    /// Lists the cases, and checks gputest.toml and gputest.lock against them.
    fn check_cases(&mut self, project: &Project, locked: bool) {
        let Some(catalog) = self.require("cases", project.catalog()) else {
            return;
        };
        print_ok("cases", counted(catalog.case_count(), "case"));

        let loaded = Lockfile::load(&project.root);
        // A broken lockfile is reported below, and need not stop this check.
        let lockfile = loaded.as_ref().ok().and_then(Option::as_ref);
        match inventory::check_config_terms(project, &catalog, lockfile) {
            Ok(()) => print_ok("config", "valid, and every term matches a case"),
            Err(error) => self.fail_with("config", &error),
        }

        let compared = loaded
            .and_then(|lockfile| inventory::check_lockfile(project, &catalog, lockfile.as_ref()));
        match compared {
            Ok(()) => print_ok("lockfile", "up to date"),
            // These stop a run only under `--locked`.
            Err(error @ (Error::LockMissing | Error::LockDiffers { .. })) if !locked => {
                print_warning("lockfile", &error, &error.help());
            }
            Err(error) => self.fail_with("lockfile", &error),
        }
    }

    fn check_devices(&mut self, project: &Project) {
        let chosen = crate::devices::choose(
            project.suite_for_devices(),
            &project.config,
            &DeviceArgs::default(),
            &[],
        );
        let Some(devices) = self.require("devices", chosen) else {
            return;
        };
        let mut lines = Vec::new();
        for device in &devices.all {
            lines.push(format!("{} {}", device.label, device.name));
        }
        print_ok("devices", lines.join("\n"));

        if devices.fell_back {
            print_warning(
                "devices",
                "no hardware adapter is usable, so runs fall back on software",
                &[],
            );
        }
        for device in devices
            .all
            .iter()
            .filter(|device| seems_to_lack_dxc(device))
        {
            let text = format!(
                "{} has neither SUBGROUP nor SHADER_F16, so cases that need them are skipped",
                device.label
            );
            print_warning("devices", text, &[DXC_HELP.to_owned()]);
        }
    }

    /// Gives the value of a step that worked, or reports its error.
    fn require<T>(&mut self, topic: &str, result: Result<T, Error>) -> Option<T> {
        if let Err(error) = &result {
            self.fail_with(topic, error);
        }
        result.ok()
    }

    fn fail_with(&mut self, topic: &str, error: &Error) {
        self.fail(topic, error.exit(), error, &error.help());
    }

    fn fail(&mut self, topic: &str, exit: Exit, text: impl Display, help: &[String]) {
        self.first_failure.get_or_insert(exit);
        print_finding(style("FAIL").red().bold(), topic, text, help);
    }
}

/// Whether wgpu seems to compile for Direct3D 12 with FXC, as it does unless it finds DXC. It then
/// offers neither subgroups nor f16.
fn seems_to_lack_dxc(device: &Device) -> bool {
    device.backend == Backend::Dx12
        && !device.features.contains("SUBGROUP")
        && !device.features.contains("SHADER_F16")
}

fn print_ok(topic: &str, text: impl Display) {
    print_finding(style("ok").green(), topic, text, &[]);
}

fn print_warning(topic: &str, text: impl Display, help: &[String]) {
    print_finding(style("warn").yellow(), topic, text, help);
}

fn print_finding(mark: StyledObject<&str>, topic: &str, text: impl Display, help: &[String]) {
    let mut paragraphs = vec![text.to_string()];
    for line in help {
        paragraphs.push(format!("help: {line}"));
    }
    let line_break = format!("\n{:TEXT_COLUMN$}", "");
    let text = paragraphs.join("\n").replace('\n', &line_break);
    // The exit code still gives the verdict if stdout cannot be written.
    terminal::print_marked_lines([(format!("{mark:<4} "), format!("{topic:<10} {text}"))]).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(backend: Backend, features: &[&str]) -> Device {
        Device {
            backend,
            features: features.iter().map(|&name| name.to_owned()).collect(),
            ..Device::default()
        }
    }

    #[test]
    fn dxc_is_advised_only_where_it_seems_to_be_missing() {
        assert!(seems_to_lack_dxc(&device(
            Backend::Dx12,
            &["TIMESTAMP_QUERY"]
        )));
        assert!(DXC_HELP.contains("dxcompiler.dll"));
        assert!(!seems_to_lack_dxc(&device(Backend::Dx12, &["SUBGROUP"])));
        assert!(!seems_to_lack_dxc(&device(Backend::Gl, &[])));
    }
}
