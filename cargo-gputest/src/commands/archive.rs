//! `cargo gputest archive`.

use super::inventory::Inventory;
use crate::args::{ArchiveArgs, SelectArgs};
use crate::discover::workspace::Workspace;
use crate::discover::{self, Project};
use crate::error::{Error, Exit};
use crate::select::Filter;
use crate::terminal::{self, counted};

pub fn archive(args: &ArchiveArgs) -> Result<Exit, Error> {
    let workspace = Workspace::read(&args.cargo)?;
    discover::archive::check_one_major(&workspace, &args.cargo)?;
    let project = Project::build(&workspace, &args.cargo)?;

    // What a runner would refuse is better found here, before it holds a GPU.
    let everything = Filter::read(SelectArgs {
        all: true,
        ..SelectArgs::default()
    })?;
    let inventory = Inventory::new(&project, everything, args.cargo.locked)?;

    discover::archive::write(&project, &workspace, args)?;
    for warning in &project.warnings {
        terminal::warning(warning);
    }
    let cases = counted(inventory.selection.cases.len(), "case");
    let suites = counted(project.suites.len(), "suite");
    let file = args.archive_file.display();
    let others = if args.ordinary_tests {
        ", and the ordinary tests,"
    } else {
        ""
    };
    terminal::status(
        "Archived",
        format_args!("{cases} in {suites}{others} to {file}"),
    );
    Ok(Exit::Success)
}
