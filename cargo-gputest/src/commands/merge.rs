//! `cargo gputest merge`.

use std::io;

use gputest_metadata::config::{self, Config};

use crate::args::MergeArgs;
use crate::error::{Error, Exit};
use crate::merge::Merge;
use crate::report::{self, Outputs};
use crate::results::{self, Draft, Line, Output, Retired};
use crate::terminal::{self, counted};
use crate::{files, interrupt};

pub fn merge(args: &MergeArgs) -> Result<Exit, Error> {
    let results = args.results.as_deref().map(|path| (Output::Results, path));
    let junit = args.junit.as_deref().map(|path| (Output::Junit, path));
    let written = || results.into_iter().chain(junit);
    let mut retired = Retired::retire(written(), &args.files)?;
    written().try_for_each(|(_, path)| files::check_apart(path, &args.files))?;
    files::check_distinct(args.results.as_deref(), args.junit.as_deref())?;
    // In `merge --junit shards/*`, the first shard stands where a name was forgotten.
    if let Some(path) = args
        .junit
        .as_deref()
        .filter(|path| Output::Results.is_at(path))
    {
        let cause = io::Error::other("it is a results file, so give --junit another name");
        return Err(Error::file("write", path)(cause));
    }

    let here = std::env::current_dir().map_err(Error::system("find the current directory"))?;
    let root = here
        .ancestors()
        .find(|directory| directory.join(config::FILE_NAME).exists());
    let config = root.map(Config::load).transpose()?.unwrap_or_default();
    let merge = Merge::open(&args.files, config.merge, args.strict || config.strict)?;
    let outputs = Outputs::new(merge.header(), args.junit.as_deref())?;

    let outcome = write_merged(merge, outputs, args);
    if outcome.is_ok() {
        retired.replaced();
    } else if let Some(junit) = args.junit.as_deref().filter(|path| path.is_file()) {
        // It may be complete, and green, by the time that the results cannot be written.
        files::discard(junit).unwrap_or_else(terminal::warning);
    }
    outcome
}

fn write_merged(merge: Merge, mut outputs: Outputs, args: &MergeArgs) -> Result<Exit, Error> {
    let MergeArgs { files, results, .. } = args;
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
    verdict
        .stored_problems()
        .try_for_each(|problem| write(Line::problem(problem)))?;
    let cases = counted(account.header.selection.cases, "case");
    if let Some(draft) = draft
        && let Err(error) = draft.finish(account.header)
    {
        // The problems come last, so the part that was written may be green without them.
        Retired::retire(
            results.as_deref().map(|path| (Output::Results, path)),
            files,
        )?;
        return Err(error);
    }

    report::print_classes(&outputs, &verdict);
    if verdict.is_green() {
        let files = counted(files.len(), "file");
        terminal::status(
            "Merged",
            format_args!("{files}: each class accounts for {cases}"),
        );
    }
    Ok(verdict.exit)
}
