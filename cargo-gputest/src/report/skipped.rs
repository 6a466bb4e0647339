//! The note about families that no device runs, which the passes of other families would hide.

use std::collections::BTreeSet;

use super::words::some_of;
use crate::catalog::Catalog;
use crate::plan::Partition;
use crate::terminal;

/// So many families are named.
const MOST_FAMILIES: usize = 8;

/// Names the families of which these `partitions` skip every selected case. It is not for a shard,
/// since another may run them.
pub fn note_skipped_families<'a>(
    catalog: &Catalog,
    partitions: impl Iterator<Item = &'a Partition> + Clone,
) {
    let skips = partitions.clone().flat_map(|partition| &partition.skips);
    let mut skipped: BTreeSet<_> = skips.map(|&(id, _)| catalog.family(id)).collect();
    let mut runs = partitions.flat_map(|partition| &partition.runs).peekable();
    // A run in which nothing runs has an error of its own.
    if skipped.is_empty() || runs.peek().is_none() {
        return;
    }
    for &id in runs {
        skipped.remove(catalog.family(id));
    }
    if skipped.is_empty() {
        return;
    }
    let names = some_of(&Vec::from_iter(skipped), MOST_FAMILIES);
    terminal::note(format_args!(
        "every selected case of {names} was skipped: `cargo gputest support` says why"
    ));
}
