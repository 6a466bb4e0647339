//! Where a run's results go, so that no old file passes for them and no input is lost to them.

use std::path::{Path, PathBuf};

use crate::args::RunArgs;
use crate::error::Error;
use crate::{files, results, select, terminal};

#[derive(Default)]
pub struct Destination {
    /// The file that the run writes.
    written: Option<PathBuf>,
    /// What `--results` names, if the run reads that file too. It stays until the run has ended.
    input: Option<PathBuf>,
    is_baseline: bool,
}

impl Destination {
    /// Retires what an earlier run left. It comes before every step that can fail.
    pub fn clear(args: &RunArgs, baseline: Option<&Path>) -> Result<Self, Error> {
        let mut replaceable = Vec::from_iter(args.failed.clone().flatten());
        replaceable.extend(baseline.map(Path::to_owned));
        let mut sources = select::files_of_terms(&args.select);
        sources.extend(args.source.archive_file.clone());
        let inputs = [&replaceable[..], &sources].concat();

        let mut destination = Self { written: args.results.clone(), ..Self::default() };
        if let Some(results) = &args.results
            && files::is_among(results, &replaceable)
        {
            let mut beside = results.with_added_extension("new");
            while files::is_among(&beside, &inputs) {
                beside.add_extension("new");
            }
            destination = Self {
                written: Some(beside),
                input: Some(results.clone()),
                is_baseline: files::is_among(results, baseline.as_slice()),
            };
        }
        let outputs = || destination.path().into_iter().chain(args.junit.as_deref());
        results::retire_old(outputs(), &inputs)?;
        // A merge would keep an old shard's failures, and a `.new` file is only of the last run.
        if args.select.partition.is_some() || destination.input.is_some() {
            files::discard_old(destination.path(), &inputs)?;
        }
        files::check_distinct(args.results.as_deref(), args.junit.as_deref())?;
        files::check_distinct(destination.path(), args.junit.as_deref())?;
        outputs().try_for_each(|output| files::check_apart(output, &inputs))?;
        Ok(destination)
    }

    pub fn path(&self) -> Option<&Path> {
        self.written.as_deref()
    }

    /// Lets the results replace the input of their name, or says where they are instead. Only a
    /// sound run replaces a baseline, and only a whole one replaces a file of failures.
    pub fn settle(&self, is_sound: bool, is_whole: bool) -> Result<(), Error> {
        let (Some(written), Some(input)) = (&self.written, &self.input) else { return Ok(()) };
        if is_whole && (is_sound || !self.is_baseline) {
            return files::replace(input, written);
        }
        let role = if self.is_baseline { "the baseline" } else { "the file of failures" };
        terminal::note(format_args!(
            "{role} {} is unchanged, and this run's results are in {}",
            input.display(),
            written.display()
        ));
        Ok(())
    }
}
