//! `cargo gputest merge`.

use std::path::PathBuf;

use gputest_metadata::config::{self, Config};

use crate::args::MergeArgs;
use crate::error::{Error, Exit};
use crate::merge::Merge;
use crate::report::{self, Outputs};
use crate::results::{self, Draft, Line};
use crate::terminal::{self, counted};
use crate::{files, interrupt};

pub fn merge(args: &MergeArgs) -> Result<Exit, Error> {
    let outputs = || args.results.iter().chain(&args.junit).map(PathBuf::as_path);
    results::retire_old(outputs(), &args.files)?;
    outputs().try_for_each(|output| files::check_apart(output, &args.files))?;
    files::check_distinct(args.results.as_deref(), args.junit.as_deref())?;
    // One output may be complete, and green, by the time that the other cannot be written.
    write_merged(args).inspect_err(|_| {
        results::retire_old(outputs(), &args.files).unwrap_or_else(terminal::warning);
    })
}

fn write_merged(MergeArgs { files, results, junit, strict }: &MergeArgs) -> Result<Exit, Error> {
    let here = std::env::current_dir().map_err(Error::system("find the current directory"))?;
    let root = here.ancestors().find(|directory| directory.join(config::FILE_NAME).exists());
    let config = root.map(Config::load).transpose()?.unwrap_or_default();
    let merge = Merge::open(files, config.merge, *strict || config.strict)?;

    let mut outputs = Outputs::new(merge.header(), junit.as_deref())?;
    let mut draft = results.as_deref().map(Draft::new).transpose()?;
    let mut write = |line| draft.as_mut().map_or(Ok(()), |draft| draft.write(&line));
    let account = merge.run(|mut record| {
        results::bound(&mut record);
        outputs.add(&record)?;
        write(Line::Case(record))
    })?;
    report::print_findings(&account, &outputs)?;

    // The files are written from here on, and none must be left half done.
    let _deferral = interrupt::defer();
    let verdict = outputs.finish(account.problems);
    verdict.stored_problems().try_for_each(|problem| write(Line::problem(problem)))?;
    let cases = counted(account.header.selection.cases, "case");
    draft.map_or(Ok(()), |draft| draft.finish(account.header))?;

    report::print_classes(&outputs, &verdict);
    if verdict.is_green() {
        let files = counted(files.len(), "file");
        terminal::status("Merged", format_args!("{files}: each class accounts for {cases}"));
    }
    Ok(verdict.exit)
}
