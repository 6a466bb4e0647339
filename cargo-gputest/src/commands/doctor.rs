//! `cargo gputest doctor`: each step of a run, tried and reported.

use console::style;
use gputest_metadata::device::{Backend, Device};

use super::{init, inventory};
use crate::args::{DeviceArgs, SourceArgs};
use crate::discover::Project;
use crate::discover::workspace::{self, Workspace};
use crate::error::{Error, Exit};
use crate::lockfile::Lockfile;
use crate::nextest::Nextest;
use crate::terminal::{self, counted};

/// The findings so far. The exit code is the one that a run would have for the first problem.
#[derive(Default)]
struct Findings {
    first_problem: Option<Exit>,
}

pub fn doctor(source: &SourceArgs) -> Result<Exit, Error> {
    let mut findings = Findings::default();
    examine(source, &mut findings);
    Ok(findings.first_problem.unwrap_or(Exit::Success))
}

/// Returns early where a later check cannot be made without an earlier one.
fn examine(source: &SourceArgs, findings: &mut Findings) -> Option<()> {
    findings.check("nextest", Nextest::find(), |nextest| {
        format!("version {}", nextest.version)
    })?;
    let project = if source.archive_file.is_some() {
        Project::open(source)
    } else {
        let workspace = findings.check("workspace", Workspace::read(&source.cargo), |w| {
            w.root().display().to_string()
        })?;
        if let Some(diagnosis) = workspace.other_wgpu() {
            warn("wgpu", &diagnosis);
        }
        let manifest = workspace::read_manifest(&workspace.root().join("Cargo.toml"));
        if manifest.is_ok_and(|manifest| !init::optimizes_tests(&manifest)) {
            warn(
                "profile",
                "tests are not optimised, so references are slow: set `opt-level = 2` under [profile.test]",
            );
        }
        Project::build(&workspace, &source.cargo)
    };
    let ids = |project: &Project| {
        project
            .suites
            .iter()
            .map(|suite| &*suite.id)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let project = findings.check("suites", project, ids)?;
    for warning in &project.warnings {
        if project.config.strict {
            findings.fail("tests", Exit::CaseFailed, &warning.message);
        } else {
            warn("tests", &warning.message);
        }
    }

    if let Some(catalog) = findings.check("cases", project.catalog(), |c| {
        counted(c.ids().count(), "case")
    }) {
        let lockfile = Lockfile::load(&project.root);
        let terms = inventory::check_config_terms(
            &project,
            &catalog,
            lockfile.as_ref().ok().and_then(Option::as_ref),
        );
        findings.check("config", terms, |()| {
            "valid, and every term matches a case".to_owned()
        });
        match lockfile
            .and_then(|lockfile| inventory::check_lockfile(&project, &catalog, lockfile.as_ref()))
        {
            Err(error @ (Error::LockMissing | Error::LockDiffers(_))) if !source.cargo.locked => {
                warn("lockfile", &with_help(&error));
            }
            state => drop(findings.check("lockfile", state, |()| "up to date".to_owned())),
        }
    }

    let devices = crate::devices::choose(
        &project.suites[0],
        &project.config,
        &DeviceArgs::default(),
        &[],
    );
    let devices = findings.check("devices", devices, |devices| {
        devices
            .all
            .iter()
            .map(|device| format!("{} {}", device.label, device.name))
            .collect::<Vec<_>>()
            .join("\n")
    })?;
    if devices.fell_back {
        warn(
            "devices",
            "no hardware adapter is usable, so runs fall back on software",
        );
    }
    for advice in devices.all.iter().filter_map(compiler_advice) {
        warn("devices", &advice);
    }
    Some(())
}

/// wgpu compiles for Direct3D 12 with FXC unless it finds DXC, and then offers neither feature.
fn compiler_advice(device: &Device) -> Option<String> {
    let needs_dxc = ["SUBGROUP", "SHADER_F16"];
    let has_one = needs_dxc
        .iter()
        .any(|feature| device.features.contains(*feature));
    (device.backend == Backend::Dx12 && !has_one).then(|| {
        format!(
            "{} has neither SUBGROUP nor SHADER_F16, so cases that need them are skipped\n\
             help: both need the shader compiler DXC: put the folder of dxcompiler.dll on PATH",
            device.label
        )
    })
}

impl Findings {
    fn check<T>(
        &mut self,
        what: &str,
        found: Result<T, Error>,
        describe: impl Fn(&T) -> String,
    ) -> Option<T> {
        match &found {
            Ok(found) => print(style("ok").green(), what, &describe(found)),
            Err(error) => self.fail(what, error.exit(), &with_help(error)),
        }
        found.ok()
    }

    fn fail(&mut self, what: &str, exit: Exit, text: &str) {
        self.first_problem.get_or_insert(exit);
        print(style("FAIL").red().bold(), what, text);
    }
}

fn warn(what: &str, text: &str) {
    print(style("warn").yellow(), what, text);
}

fn with_help(error: &Error) -> String {
    error.help().iter().fold(error.to_string(), |text, help| {
        format!("{text}\nhelp: {help}")
    })
}

fn print(mark: console::StyledObject<&str>, what: &str, text: &str) {
    let text = text.replace('\n', &format!("\n{:16}", ""));
    terminal::print_marked_lines([(format!("{mark:<4} "), format!("{what:<10} {text}"))]).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dxc_is_advised_only_where_it_seems_to_be_missing() {
        let advice = |backend, features: &[&str]| {
            let features = features.iter().map(|&name| name.to_owned()).collect();
            compiler_advice(&Device {
                backend,
                features,
                ..Device::default()
            })
        };
        assert!(
            advice(Backend::Dx12, &["TIMESTAMP_QUERY"])
                .unwrap()
                .contains("dxcompiler.dll")
        );
        assert_eq!(advice(Backend::Dx12, &["SUBGROUP"]), None);
        assert_eq!(advice(Backend::Gl, &[]), None);
    }
}
