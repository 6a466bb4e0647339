//! What `perf` changes in a run before it is planned.

use std::collections::BTreeSet;

use crate::commands::inventory::Inventory;
use crate::discover::Project;
use crate::error::Error;
use crate::report::{Baseline, Timings};
use crate::terminal::{self, counted};

/// Leaves out the cases that are known to have no timed work, and says if the baseline is of another
/// profile.
pub fn prepare(
    project: &Project,
    inventory: &mut Inventory,
    timings: &Timings,
) -> Result<(), Error> {
    let baseline = timings.baseline.as_ref();
    if let Some(old) = baseline.and_then(|baseline| baseline.profile.as_deref())
        && let Some(new) = project.build.profile().filter(|&new| new != old)
    {
        terminal::note(format_args!(
            "the baseline is of a `{old}` build and this run of a `{new}` one, which changes the host's share of a time"
        ));
    }

    // A case that has lost its timed work must still run, to fail against the baseline.
    let once_timed: BTreeSet<_> = baseline.into_iter().flat_map(Baseline::cases).collect();
    let cases = &mut inventory.selection.cases;
    let selected = cases.len();
    cases.retain(|&id, _| {
        let case = inventory.catalog.case(id);
        !case.signature.is_untimed || once_timed.contains(&(case.suite, case.name))
    });
    if cases.is_empty() {
        return Err(Error::NothingTimed);
    }
    if cases.len() < selected {
        let left_out = counted(selected - cases.len(), "case");
        terminal::note(format_args!(
            "{left_out} left out for having no `gpu.timed` work"
        ));
    }
    Ok(())
}
