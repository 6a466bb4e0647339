//! `cargo gputest merge`.

use gputest_metadata::config::{self, Config};

use crate::args::MergeArgs;
use crate::error::{Error, Exit};
use crate::files;
use crate::merge::Merge;
use crate::report::{self, Outputs, Reach};
use crate::results::{Draft, Line};
use crate::terminal::{self, counted};

pub fn merge(MergeArgs { files, results, junit }: &MergeArgs) -> Result<Exit, Error> {
    results.iter().chain(junit).try_for_each(|output| files::check_apart(output, files))?;
    files::check_distinct(results.as_deref(), junit.as_deref())?;
    let here = std::env::current_dir().map_err(Error::system("find the current directory"))?;
    let root = here.ancestors().find(|directory| directory.join(config::FILE_NAME).exists());
    let merge = Merge::open(files, root.map(Config::load).transpose()?.unwrap_or_default().merge)?;

    let mut outputs = Outputs::new(merge.header(), junit.as_deref())?;
    let mut reach = merge.header().is_sanitized().then(Reach::default);
    let mut draft = results.as_deref().map(Draft::new).transpose()?;
    let mut write = |line| draft.as_mut().map_or(Ok(()), |draft| draft.write(&line));
    let account = merge.run(|record| {
        outputs.add(&record)?;
        reach.iter_mut().for_each(|reach| reach.add(&record));
        write(Line::Case(record))
    })?;
    account.problems.iter().cloned().try_for_each(|message| write(Line::Problem { message }))?;
    draft.map_or(Ok(()), |draft| draft.finish(account.header.clone()))?;

    report::print_account(&account, &outputs)?;
    reach.iter().for_each(Reach::print);
    let unsanitized = account.exit == Exit::Success && reach.is_some_and(|reach| reach.is_nil());
    let mut problems = account.problems;
    problems.extend((account.exit == Exit::NothingRan).then(|| report::ALL_SKIPPED.to_owned()));
    problems.extend(unsanitized.then(|| Error::NothingSanitized.to_string()));
    outputs.finish(&problems)?;
    if unsanitized {
        return Err(Error::NothingSanitized);
    }
    if account.exit == Exit::Success {
        let cases = counted(account.header.selection.cases, "case");
        let files = counted(files.len(), "file");
        terminal::status("Merged", format_args!("{files}: each class accounts for {cases}"));
    }
    Ok(account.exit)
}
