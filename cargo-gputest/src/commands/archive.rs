//! `cargo gputest archive`.

use super::inventory::Inventory;
use crate::args::{ArchiveArgs, SelectArgs};
use crate::discover::workspace::Workspace;
use crate::discover::{self, Project};
use crate::error::{Error, Exit};
use crate::select::Filter;
use crate::terminal::{self, counted};

pub fn archive(
    ArchiveArgs {
        archive_file,
        cargo,
    }: &ArchiveArgs,
) -> Result<Exit, Error> {
    let workspace = Workspace::read(cargo)?;
    let project = Project::build(&workspace, cargo)?;
    // What a runner would refuse is better found here, before it holds a GPU.
    let everything = Filter::read(SelectArgs {
        all: true,
        ..SelectArgs::default()
    })?;
    let cases = Inventory::take(&project, everything, cargo.locked)?
        .selection
        .cases
        .len();
    discover::archive::write(&project, &workspace, cargo, archive_file)?;
    project.warnings.iter().for_each(terminal::warning);
    let cases = counted(cases, "case");
    let suites = counted(project.suites.len(), "suite");
    terminal::status(
        "Archived",
        format_args!("{cases} in {suites} to {}", archive_file.display()),
    );
    Ok(Exit::Success)
}
