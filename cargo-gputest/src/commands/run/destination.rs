//! Where a run's results go, so that no old file passes for them and no input is lost to them.

use std::path::{Path, PathBuf};

use crate::args::RunArgs;
use crate::error::Error;
use crate::report::{Ending, Timings};
use crate::results::{Output, Retired};
use crate::{files, select, terminal};

/// The results file of a run.
#[derive(Default)]
pub struct Destination {
    /// The file that the run writes.
    written: Option<PathBuf>,
    /// What `--results` names, if the run reads that file too. It stays until the run has ended.
    input: Option<PathBuf>,
    /// Whether `input` is the baseline of `perf`, and not the file of `--failed`.
    is_baseline: bool,
    pub retired: Retired,
}

impl Destination {
    /// Chooses the file, and retires what an earlier run left. This must come before every step
    /// that can fail.
    pub fn prepare(args: &RunArgs, baseline: Option<&Path>) -> Result<Self, Error> {
        // `--results` may name these inputs, which are results files themselves, but no others.
        let mut replaceable: Vec<PathBuf> = Vec::new();
        replaceable.extend(args.failed.clone().flatten());
        replaceable.extend(baseline.map(Path::to_owned));
        let mut inputs = replaceable.clone();
        inputs.extend(select::files_of_terms(&args.select));
        inputs.extend(args.source.archive_file.clone());

        let mut destination = Self {
            written: args.results.clone(),
            ..Self::default()
        };
        if let Some(results) = &args.results
            && files::is_among(results, &replaceable)
        {
            destination.written = Some(files::beside(results, &inputs));
            destination.input = Some(results.clone());
            destination.is_baseline = files::is_among(results, baseline.as_slice());
        }

        let mut outputs = Vec::new();
        if let Some(path) = destination.written.as_deref() {
            // A merge would keep an old shard's failures, and a `.new` file is only of the last run.
            if args.select.partition.is_some() || destination.input.is_some() {
                outputs.push((Output::ResultsToRemove, path));
            } else {
                outputs.push((Output::Results, path));
            }
        }
        if let Some(path) = args.junit.as_deref() {
            outputs.push((Output::Junit, path));
        }
        if let Some(path) = args.coverage.as_deref() {
            outputs.push((Output::Lcov, path));
        }
        destination.retired = Retired::retire(outputs.iter().copied(), &inputs)?;

        files::check_distinct(&[
            ("--results", args.results.as_deref()),
            ("--results", destination.path()),
            ("--junit", args.junit.as_deref()),
            ("--coverage", args.coverage.as_deref()),
        ])?;
        for (_, path) in outputs {
            files::check_apart(path, &inputs)?;
        }
        Ok(destination)
    }

    /// The file that the run writes, if it writes one.
    pub fn path(&self) -> Option<&Path> {
        self.written.as_deref()
    }

    /// Lets the results replace the input of their name, or says why not and where they are instead.
    pub fn finish(&self, ending: &Ending, timings: Option<&Timings>) -> Result<(), Error> {
        let Some(written) = &self.written else {
            return Ok(());
        };
        let Some(input) = &self.input else {
            return Ok(());
        };
        let Some(reason) = self.reason_to_keep_input(ending, timings) else {
            return files::replace(input, written);
        };
        let role = if self.is_baseline {
            "the baseline"
        } else {
            "the file of failures"
        };
        terminal::note(format_args!(
            "{role} {} is unchanged, since {reason}",
            input.display()
        ));
        terminal::note(format_args!(
            "this run's results are in {}, so that is the file to merge or report",
            written.display()
        ));
        Ok(())
    }

    fn reason_to_keep_input(&self, ending: &Ending, timings: Option<&Timings>) -> Option<String> {
        if !ending.is_whole {
            return Some("this run is incomplete".to_owned());
        }
        if !self.is_baseline {
            return None;
        }
        // A slower run that became the baseline would pass the next time.
        if !ending.verdict.is_green() {
            return Some("this run is not green".to_owned());
        }
        timings?.unfit_for_baseline()
    }
}
