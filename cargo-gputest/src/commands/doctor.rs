//! `cargo gputest doctor`: each step of a run, tried and reported.

use console::style;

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
    findings.check("nextest", Nextest::find(), |nextest| format!("version {}", nextest.version))?;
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
        project.suites.iter().map(|suite| &*suite.id).collect::<Vec<_>>().join(", ")
    };
    let project = findings.check("suites", project, ids)?;

    if let Some(catalog) =
        findings.check("cases", project.catalog(), |c| counted(c.ids().count(), "case"))
    {
        let lockfile = Lockfile::load(&project.root);
        let terms = inventory::check_config_terms(
            &project,
            &catalog,
            lockfile.as_ref().ok().and_then(Option::as_ref),
        );
        findings.check("config", terms, |()| "valid, and every term matches a case".to_owned());
        match lockfile
            .and_then(|lockfile| inventory::check_lockfile(&project, &catalog, lockfile.as_ref()))
        {
            Err(error @ (Error::LockMissing | Error::LockDiffers(_))) if !source.cargo.locked => {
                warn("lockfile", &with_help(&error));
            }
            state => drop(findings.check("lockfile", state, |()| "up to date".to_owned())),
        }
    }

    let devices =
        crate::devices::choose(&project.suites[0], &project.config, &DeviceArgs::default(), &[]);
    let devices = findings.check("devices", devices, |devices| {
        devices
            .all
            .iter()
            .map(|device| format!("{} {}", device.label, device.name))
            .collect::<Vec<_>>()
            .join("\n")
    })?;
    if devices.fell_back {
        warn("devices", "no hardware adapter is usable, so runs fall back on software");
    }
    Some(())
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
            Err(error) => {
                self.first_problem.get_or_insert(error.exit());
                print(style("FAIL").red().bold(), what, &with_help(error));
            }
        }
        found.ok()
    }
}

fn warn(what: &str, text: &str) {
    print(style("warn").yellow(), what, text);
}

fn with_help(error: &Error) -> String {
    error.help().iter().fold(error.to_string(), |text, help| format!("{text}\nhelp: {help}"))
}

fn print(mark: console::StyledObject<&str>, what: &str, text: &str) {
    let text = text.replace('\n', &format!("\n{:16}", ""));
    terminal::print_lines([format!("{mark:<4} {what:<10} {text}")]).ok();
}
