//! `cargo gputest expect`.

use gputest_metadata::config::{self, Config};

use crate::args::ExpectArgs;
use crate::discover::Project;
use crate::discover::workspace::Workspace;
use crate::error::{Error, Exit};
use crate::propose::Proposal;
use crate::results::Recorded;
use crate::terminal::{self, counted};
use crate::{files, interrupt};

pub fn expect(
    ExpectArgs {
        file,
        reason,
        write,
        mut cargo,
    }: ExpectArgs,
) -> Result<Exit, Error> {
    let results = Recorded::load(&file)?;
    results.gaps().for_each(terminal::warning);
    // An entry holds for every suite, so every suite's cases say how wide a term may be.
    cargo.workspace |= cargo.package.is_empty();
    let project = Project::build(&Workspace::read(&cargo)?, &cargo)?;
    let reason = reason.unwrap_or_default();
    let proposal = Proposal::new(&results, &project.catalog()?, &project.config, &reason);

    proposal
        .left
        .iter()
        .for_each(|left| terminal::warning(format_args!("no entry for {left}")));
    let cases = counted(
        proposal.entries.iter().map(|entry| entry.cases).sum(),
        "failure",
    );
    if proposal.entries.is_empty() {
        terminal::note("there is no entry to propose");
    } else if write {
        let path = project.root.join(config::FILE_NAME);
        let text = proposal.appended_to(&files::read_if_present(&path)?.unwrap_or_default());
        // Such as when the file spells its entries as one inline array.
        Config::parse(&text, path.clone()).map_err(Error::CannotAppend)?;
        let _deferral = interrupt::defer();
        files::write_atomically(&path, &text)?;
        terminal::status(
            "Added",
            format_args!("entries for {cases} to {}", path.display()),
        );
    } else {
        terminal::print_lines(proposal.appended_to("").lines())?;
        let next = "`--write --reason TEXT` adds them to gputest.toml";
        terminal::status("Proposed", format_args!("entries for {cases}: {next}"));
    }
    Ok(Exit::Success)
}
