//! The note about families that no device runs, which the passes of other families would hide.

use std::collections::BTreeSet;

use gputest_metadata::name::Name;

use crate::catalog::{CaseId, Catalog};
use crate::plan::Partition;
use crate::terminal::{self, counted};

/// So many families are named.
const MOST_FAMILIES: usize = 8;

/// Names the families of which these `partitions` skip every selected case. It is not for a shard,
/// since another may run them.
pub fn note_skipped_families<'a>(
    catalog: &Catalog,
    partitions: impl Iterator<Item = &'a Partition>,
) {
    let family = |id: CaseId| Name::split(catalog.case(id).name).family;
    let mut run = BTreeSet::new();
    let mut skipped = BTreeSet::new();
    for partition in partitions {
        run.extend(partition.runs.iter().map(|&id| family(id)));
        skipped.extend(partition.skips.iter().map(|&(id, _)| family(id)));
    }
    let untested: Vec<&str> = skipped.difference(&run).copied().collect();
    // A run in which nothing runs has an error of its own.
    if untested.is_empty() || run.is_empty() {
        return;
    }
    let (named, others) = untested.split_at(untested.len().min(MOST_FAMILIES));
    let mut names = named.join(", ");
    if !others.is_empty() {
        names += &format!(" and {}", counted(others.len(), "other"));
    }
    terminal::note(format_args!(
        "every selected case of {names} was skipped: `cargo gputest support` says why"
    ));
}
