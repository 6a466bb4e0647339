//! `cargo gputest diff`.

use crate::args::DiffArgs;
use crate::diff::Diff;
use crate::error::{Error, Exit};
use crate::results::Recorded;
use crate::{report, terminal};

pub fn diff(DiffArgs { old, new, format }: &DiffArgs) -> Result<Exit, Error> {
    let (old, new) = (Recorded::load(old)?, Recorded::load(new)?);
    let diff = Diff::between(&old, &new)?;
    old.gaps()
        .for_each(|gap| terminal::warning(format_args!("the old results are incomplete: {gap}")));
    new.gaps().for_each(|gap| {
        terminal::error(format_args!("the new results are incomplete: {gap}"), &[])
    });
    if old.header.seed != new.header.seed {
        let (old, new) = (old.header.seed, new.header.seed);
        terminal::warning(format_args!(
            "the seeds differ, {old} and {new}, so the data does too"
        ));
    }
    report::print_changes(&diff, *format)?;
    Ok(match () {
        () if diff.changes.iter().any(|change| change.is_new_failure) => Exit::CaseFailed,
        () if new.gaps().next().is_some() => Exit::Incomplete,
        () => Exit::Success,
    })
}
