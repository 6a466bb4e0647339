//! `cargo gputest merge`.

use std::path::Path;

use gputest_metadata::config::{self, Config};

use crate::args::MergeArgs;
use crate::coverage::Coverage;
use crate::error::{Error, Exit};
use crate::merge::Merge;
use crate::report::{self, Outputs, lcov};
use crate::results::{self, Draft, Line, Output, Problem, Retired};
use crate::terminal::{self, counted};
use crate::{files, interrupt};

pub fn merge(args: &MergeArgs) -> Result<Exit, Error> {
    // This comes before all that can fail, so that no error leaves an old, green file in place.
    let mut retired = Retired::retire(output_files(args), &args.files)?;
    check_output_files(args)?;

    let config = nearest_config()?;
    let is_strict = args.strict || config.strict;
    let merge = Merge::open(&args.files, config.merge, is_strict)?;
    let outputs = Outputs::new(merge.header(), args.junit.as_deref())?;

    let outcome = write_merged(merge, outputs, args);
    if outcome.is_ok() {
        retired.replaced();
    } else if let Some(junit) = &args.junit
        && junit.is_file()
    {
        // It may be complete, and green, by the time that the results cannot be written.
        if let Err(error) = files::discard(junit) {
            terminal::warning(error);
        }
    }
    outcome
}

fn output_files(args: &MergeArgs) -> Vec<(Output, &Path)> {
    let mut outputs = Vec::new();
    if let Some(path) = args.results.as_deref() {
        outputs.push((Output::Results, path));
    }
    if let Some(path) = args.junit.as_deref() {
        outputs.push((Output::Junit, path));
    }
    if let Some(path) = args.coverage.as_deref() {
        outputs.push((Output::Lcov, path));
    }
    outputs
}

/// Refuses an output that would replace a shard, or the other output.
fn check_output_files(args: &MergeArgs) -> Result<(), Error> {
    for (_, path) in output_files(args) {
        files::check_apart(path, &args.files)?;
    }
    files::check_distinct(&[
        ("--results", args.results.as_deref()),
        ("--junit", args.junit.as_deref()),
        ("--coverage", args.coverage.as_deref()),
    ])?;
    // In `merge --junit shards/*`, the first shard stands where a name was forgotten.
    for (flag, path) in [("--junit", &args.junit), ("--coverage", &args.coverage)] {
        if let Some(path) = path
            && Output::Results.is_at(path)
        {
            return Err(Error::ReportOverResults {
                flag,
                path: path.clone(),
            });
        }
    }
    Ok(())
}

/// Reads the gputest.toml in the current directory or the nearest above it, if there is one.
fn nearest_config() -> Result<Config, Error> {
    // A machine that merges need not have cargo, so cargo is not asked for the workspace's root.
    let current = std::env::current_dir().map_err(Error::system("find the current directory"))?;
    for directory in current.ancestors() {
        if directory.join(config::FILE_NAME).exists() {
            return Ok(Config::load(directory)?);
        }
    }
    Ok(Config::default())
}

fn write_merged(merge: Merge, mut outputs: Outputs, args: &MergeArgs) -> Result<Exit, Error> {
    let mut draft = match &args.results {
        Some(path) => Some(Draft::new(path)?),
        None => None,
    };
    let coverage = match merge.coverage() {
        Ok(coverage) => coverage,
        Err(Error::NoCoverage(_)) if args.coverage.is_none() => Coverage::default(),
        Err(error) => return Err(error),
    };
    let mut account = merge.run(|mut record| {
        results::bound(&mut record);
        outputs.add(&record)?;
        if let Some(draft) = &mut draft {
            draft.write(&Line::Case(record))?;
        }
        Ok(())
    })?;
    report::print_findings(&account, &outputs)?;

    // The files are written from here on, and none must be left half done.
    let _deferral = interrupt::defer();
    account.header.coverage = !coverage.0.is_empty();
    if let Some(path) = &args.coverage {
        lcov::write(path, &coverage, false)?;
        lcov::print_summary(&coverage, &Default::default());
        if !coverage.has_any() {
            account.problems.push(Problem::from(&Error::NothingCovered));
        }
    }
    let verdict = outputs.finish(account.problems);
    let cases = counted(account.header.selection.cases, "case");
    if let Some(mut draft) = draft
        && let Some(path) = args.results.as_deref()
    {
        for file in coverage.0.into_values() {
            draft.write(&Line::Coverage(file))?;
        }
        for problem in verdict.stored_problems() {
            draft.write(&Line::problem(problem))?;
        }
        if let Err(error) = draft.finish(account.header) {
            // The problems come last, so the part that was written may be green without them.
            Retired::retire([(Output::Results, path)], &args.files)?;
            return Err(error);
        }
    }

    report::print_classes(&outputs, &verdict);
    if verdict.is_green() {
        let files = counted(args.files.len(), "file");
        terminal::status(
            "Merged",
            format_args!("{files}: each class accounts for {cases}"),
        );
    }
    Ok(verdict.exit)
}
