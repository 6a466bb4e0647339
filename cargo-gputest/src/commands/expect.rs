//! `cargo gputest expect`.

use std::path::Path;

use gputest_metadata::config::{self, Config};

use crate::args::ExpectArgs;
use crate::discover::Project;
use crate::discover::workspace::Workspace;
use crate::error::{Error, Exit};
use crate::propose::Proposal;
use crate::results::Recorded;
use crate::terminal::{self, counted};
use crate::{files, interrupt};

pub fn expect(mut args: ExpectArgs) -> Result<Exit, Error> {
    let results = Recorded::load(&args.file)?;
    for gap in results.gaps() {
        terminal::warning(gap);
    }
    // An entry holds for every suite, so every suite's cases say how wide a term may be.
    if args.cargo.package.is_empty() {
        args.cargo.workspace = true;
    }
    let workspace = Workspace::read(&args.cargo)?;
    let project = Project::build(&workspace, &args.cargo)?;
    let catalog = project.catalog()?;
    let reason = args.reason.unwrap_or_default();
    let proposal = Proposal::new(&results, &catalog, &project.config, &reason);

    for failure in &proposal.left {
        terminal::warning(format_args!("no entry for {failure}"));
    }
    let failure_count = proposal.entries.iter().map(|entry| entry.cases).sum();
    let failures = counted(failure_count, "failure");
    if proposal.entries.is_empty() {
        terminal::note("there is no entry to propose");
    } else if args.write {
        let path = project.root.join(config::FILE_NAME);
        append_to_config(&proposal, &path)?;
        terminal::status(
            "Added",
            format_args!("entries for {failures} to {}", path.display()),
        );
    } else {
        terminal::print_lines(proposal.appended_to("").lines())?;
        let next = "`--write --reason TEXT` adds them to gputest.toml";
        terminal::status("Proposed", format_args!("entries for {failures}: {next}"));
    }
    Ok(Exit::Success)
}

fn append_to_config(proposal: &Proposal, path: &Path) -> Result<(), Error> {
    let old = files::read_if_present(path)?.unwrap_or_default();
    let new = proposal.appended_to(&old);
    // Appending breaks a file that spells its entries as one inline array, for example.
    Config::parse(&new, path.to_owned()).map_err(Error::CannotAppend)?;
    let _deferral = interrupt::defer();
    files::write_atomically(path, &new)
}
