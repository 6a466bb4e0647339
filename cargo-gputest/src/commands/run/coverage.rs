//! The end of a run with `--coverage`.

use std::path::Path;

use super::planned::PlannedRun;
use crate::coverage::{SavedTexts, Tally};
use crate::discover;
use crate::error::Error;
use crate::execute::Execution;
use crate::report::{Reporter, lcov};

/// Places what the cases have run in the workspace's files, writes that to `path` and to the results,
/// and prints its summary. Gives whether any line has run.
pub fn conclude(
    run: &PlannedRun<'_>,
    execution: &Execution<'_>,
    tally: &Tally,
    path: &Path,
    reporter: &mut Reporter<'_>,
) -> Result<bool, Error> {
    let project = run.project;
    let mut saved = SavedTexts {
        directory: project.build.shader_dir(),
        root: project.root.clone(),
    };
    if project.archive.is_some() {
        // That root is gone once the run has ended.
        saved.root = std::env::current_dir().unwrap_or_default();
    }
    let suites = &project.suites;
    let coverage = tally.place(
        &discover::shader_files(project)?,
        &saved,
        |text| suites.iter().any(|suite| suite.holds(text)),
        execution.shader_maps(),
    )?;
    lcov::write(path, &coverage, run.args.select.partition.is_some())?;
    lcov::print_summary(&coverage, &tally.gaps);
    let has_any = coverage.has_any();
    for file in coverage.0.into_values() {
        reporter.add_coverage(file)?;
    }
    Ok(has_any)
}
