//! How long people wait for a verdict, beside an earlier release on the same names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::kernels;
use super::runner::{Cost, Runner, VULKAN};
use super::table::{Table, Target};

/// A selection, and how many times as fast as the earlier release it should be.
struct Work<'a> {
    name: &'a str,
    selection: Vec<OsString>,
    gain: f64,
    /// Whether it is short enough to be tried several times, and at each number of jobs.
    is_short: bool,
}

/// A command with the built-in suites of its own release.
struct Release {
    program: PathBuf,
    source: Vec<OsString>,
}

/// What the user has given for this part.
pub struct Inputs<'a> {
    pub packed: Option<&'a Path>,
    pub beside: Option<&'a Path>,
    pub names: Option<&'a Path>,
    pub is_on_software: bool,
}

pub fn measure(sh: &Shell, runner: &Runner, inputs: &Inputs<'_>, table: &mut Table) -> Result<()> {
    let scratch = sh.create_temp_dir()?;
    if inputs.packed.is_none() {
        kernels::pack(sh, &runner.program, scratch.path())?;
    }
    let directory = inputs.packed.unwrap_or(scratch.path());
    let ours = Release::new(&runner.program, &directory.join(kernels::BUILT_IN_ARCHIVE));
    let earlier = inputs
        .beside
        .map(|it| Release::new(&it.join("cargo-gputest"), &it.join("kernels.tar.zst")));
    let names = scratch.path().join("names.txt");
    for work in works(inputs) {
        // The selection may have grown since, so both sides run the names that it had then.
        let Release { program, source } = earlier.as_ref().unwrap_or(&ours);
        let selection = &work.selection;
        // The planted faults are tests of this repository, whose names change with its kernels.
        let listed = cmd!(
            sh,
            "{program} list {source...} {selection...} --exclude-ops PLANTED_*"
        )
        .quiet()
        .read()?;
        sh.write_file(&names, &listed)?;

        let tries = if work.is_short { 3 } else { 1 };
        let seconds = |release: &Release, flags: &[&str]| -> Result<f64> {
            let cost = || runner.cost_of(release.command(&names).args(flags));
            Ok(Cost::median_of(tries, cost)?.seconds)
        };
        let warm_seconds = |release: &Release| {
            // The first run fills the driver's cache of shaders.
            runner.cost_of(&mut release.command(&names))?;
            seconds(release, &[])
        };
        let own = warm_seconds(&ours)?;
        let count = listed.lines().count();
        table.row(
            &format!("{} ({count}), seconds", work.name),
            own,
            Target::None,
        );
        if let Some(earlier) = &earlier {
            let gain = warm_seconds(earlier)? / own;
            table.row(
                "  times as fast as the earlier release",
                gain,
                Target::AtLeast(work.gain),
            );
        }
        if work.is_short && count > 1 {
            let mut best = f64::INFINITY;
            for jobs in ["1", "2", "4", "8"] {
                best = best.min(seconds(&ours, &["--jobs", jobs])?);
            }
            table.row("  over the best --jobs", own / best, Target::AtMost(1.1));
        }
    }
    Ok(())
}

fn works<'a>(inputs: &Inputs<'_>) -> Vec<Work<'a>> {
    let work = |name, selection: &[&str], gain, is_short| Work {
        name,
        selection: selection.iter().map(OsString::from).collect(),
        gain,
        is_short,
    };
    let mut works = vec![
        work(
            "one case",
            &["MATH_ULP(op=add,type=f32,shape=scalar)"],
            1.5,
            true,
        ),
        work("ADD and ROPE", &["ADD,ROPE"], 2.5, true),
        work("the smoke tier", &["--category", "smoke"], 2.5, true),
    ];
    if let Some(file) = inputs.names {
        let term = format!("@{}", file.display());
        works.push(work(
            "the names in the file",
            &["--adhoc", &term],
            2.0,
            false,
        ));
    }
    if !inputs.is_on_software {
        works.push(work("every built-in case", &[], 2.0, false));
        for name in [
            "MATH_SWEEP(op=sin)",
            "MATH_SWEEP(op=exp)",
            "MATH_SWEEP(op=sqrt)",
        ] {
            works.push(work(name, &["--all", name], 3.0, false));
        }
    }
    works
}

impl Release {
    fn new(program: &Path, archive: &Path) -> Self {
        Self {
            program: program.to_owned(),
            source: vec!["--archive-file".into(), archive.into()],
        }
    }

    /// The command that runs the names in a file.
    fn command(&self, names: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.source).args(VULKAN);
        command.args(["--adhoc", "--ops", &format!("@{}", names.display())]);
        command
    }
}
