//! `cargo gputest diff`.

use crate::args::DiffArgs;
use crate::diff::Diff;
use crate::error::{Error, Exit};
use crate::results::Recorded;
use crate::{report, terminal};

pub fn diff(args: &DiffArgs) -> Result<Exit, Error> {
    let old = Recorded::load(&args.old)?;
    let new = Recorded::load(&args.new)?;
    let diff = Diff::between(&old, &new)?;

    for gap in old.gaps() {
        terminal::warning(format_args!("the old results are incomplete: {gap}"));
    }
    // A gap in the new results is an error, since it may hide a regression.
    let mut is_incomplete = false;
    for gap in new.gaps() {
        terminal::error(format_args!("the new results are incomplete: {gap}"), &[]);
        is_incomplete = true;
    }
    if old.header.seed != new.header.seed {
        terminal::warning(format_args!(
            "the seeds differ ({} and {}), so the two runs had different data",
            old.header.seed, new.header.seed
        ));
    }
    report::print_changes(&diff, args.format)?;

    if diff.changes.iter().any(|change| change.is_new_failure) {
        Ok(Exit::CaseFailed)
    } else if is_incomplete {
        Ok(Exit::Incomplete)
    } else {
        Ok(Exit::Success)
    }
}
