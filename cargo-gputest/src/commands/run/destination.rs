//! Where a run's results go, so that no old file passes for them and no input is lost to them.

use std::path::{Path, PathBuf};

use crate::args::RunArgs;
use crate::error::Error;
use crate::report::{Ending, Timings};
use crate::results::{Output, Retired};
use crate::{files, select, terminal};

#[derive(Default)]
pub struct Destination {
    /// The file that the run writes.
    written: Option<PathBuf>,
    /// What `--results` names, if the run reads that file too. It stays until the run has ended.
    input: Option<PathBuf>,
    is_baseline: bool,
    pub retired: Retired,
}

impl Destination {
    /// Retires what an earlier run left. It comes before every step that can fail.
    pub fn clear(args: &RunArgs, baseline: Option<&Path>) -> Result<Self, Error> {
        let mut replaceable = Vec::from_iter(args.failed.clone().flatten());
        replaceable.extend(baseline.map(Path::to_owned));
        let mut sources = select::files_of_terms(&args.select);
        sources.extend(args.source.archive_file.clone());
        let inputs = [&replaceable[..], &sources].concat();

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
        // A merge would keep an old shard's failures, and a `.new` file is only of the last run.
        let must_go = args.select.partition.is_some() || destination.input.is_some();
        let kind = if must_go {
            Output::ResultsToRemove
        } else {
            Output::Results
        };
        let results = destination.written.as_deref().map(|path| (kind, path));
        let junit = args.junit.as_deref().map(|path| (Output::Junit, path));
        let outputs = || results.into_iter().chain(junit);
        destination.retired = Retired::retire(outputs(), &inputs)?;
        files::check_distinct(args.results.as_deref(), args.junit.as_deref())?;
        files::check_distinct(destination.path(), args.junit.as_deref())?;
        outputs().try_for_each(|(_, path)| files::check_apart(path, &inputs))?;
        Ok(destination)
    }

    pub fn path(&self) -> Option<&Path> {
        self.written.as_deref()
    }

    /// Lets the results replace the input of their name, or says why not and where they are instead.
    pub fn settle(&self, ending: &Ending, timings: Option<&Timings>) -> Result<(), Error> {
        let (Some(written), Some(input)) = (&self.written, &self.input) else {
            return Ok(());
        };
        let objection = if !ending.is_whole {
            Some("this run is incomplete".to_owned())
        } else if !self.is_baseline {
            None
        } else if !ending.verdict.is_green() {
            Some("this run is not green".to_owned())
        } else {
            timings.and_then(Timings::unfit_for_baseline)
        };
        let Some(objection) = objection else {
            return files::replace(input, written);
        };
        let role = if self.is_baseline {
            "the baseline"
        } else {
            "the file of failures"
        };
        terminal::note(format_args!(
            "{role} {} is unchanged, since {objection}",
            input.display()
        ));
        terminal::note(format_args!(
            "this run's results are in {}, so that is the file to merge or report",
            written.display()
        ));
        Ok(())
    }
}
