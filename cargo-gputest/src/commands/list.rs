//! `cargo gputest list` and `cargo gputest filterset`. Neither opens a GPU.

use std::collections::BTreeSet;

use gputest_metadata::category;
use serde::{Serialize, Serializer};

use super::inventory::Inventory;
use crate::args::{FiltersetArgs, Format, ListArgs};
use crate::catalog::Case;
use crate::discover::Project;
use crate::error::{Error, Exit};
use crate::nextest::filterset;
use crate::select::Filter;
use crate::terminal;

#[derive(Serialize)]
struct Listed<'a> {
    suite: &'a str,
    name: &'a str,
    family: &'a str,
    #[serde(serialize_with = "params")]
    params: Case<'a>,
    categories: Vec<&'a str>,
    needs: &'a gputest_metadata::device::Needs,
}

fn params<S: Serializer>(case: &Case<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(case.signature.values_of(case.name))
}

pub fn list(
    ListArgs {
        terms,
        families,
        categories,
        format,
        mut select,
        source,
    }: ListArgs,
) -> Result<Exit, Error> {
    select.ops.extend(terms.terms);
    select.all |= categories;
    let shard = select.partition;
    let filter = Filter::read(select)?;
    let project = Project::open(&source)?;
    let inventory = Inventory::take(&project, filter, source.cargo.locked)?;
    let ids = inventory.selection.in_shard(&inventory.catalog, shard);
    let mut cases: Vec<_> = ids
        .into_iter()
        .map(|id| inventory.catalog.case(id))
        .collect();
    cases.sort_by_key(|case| case.name);

    let mut words: Vec<&str> = if categories {
        category::in_order(
            cases
                .iter()
                .flat_map(|case| &case.traits.categories)
                .collect::<BTreeSet<_>>(),
        )
    } else {
        cases
            .iter()
            .map(|case| {
                if families {
                    &case.signature.family
                } else {
                    case.name
                }
            })
            .collect()
    };
    words.dedup();
    match format {
        Format::Text => terminal::print_lines(words)?,
        Format::Json if families || categories => terminal::print_json(&words)?,
        Format::Json => {
            let listed = cases.iter().map(|&case| Listed {
                suite: case.suite,
                name: case.name,
                family: &case.signature.family,
                params: case,
                categories: category::in_order(&case.traits.categories),
                needs: &case.traits.needs,
            });
            terminal::print_json(&listed.collect::<Vec<_>>())?;
        }
    }
    project.warnings.iter().for_each(terminal::warning);
    inventory.note_held_back();
    Ok(Exit::Success)
}

pub fn filterset(
    FiltersetArgs {
        terms,
        mut select,
        source,
    }: FiltersetArgs,
) -> Result<Exit, Error> {
    select.ops.extend(terms.terms);
    let shard = select.partition;
    let filter = Filter::read(select)?;
    let labelled = filter
        .include
        .iter()
        .chain(&filter.exclude)
        .any(|term| term.device().is_some());
    let project = Project::open(&source)?;
    let Inventory {
        catalog,
        selection,
        adhoc,
        ..
    } = Inventory::take(&project, filter, source.cargo.locked)?;
    if !adhoc.names.is_empty() {
        return Err(Error::NoFilterset("plain nextest lists no ad hoc case"));
    }
    let cases = selection.in_shard(&catalog, shard);
    let filterset = filterset::exact(&catalog, &cases);
    terminal::print_lines([filterset.ok_or(Error::NoFilterset(
        "it would be too long for a command line",
    ))?])?;

    if labelled {
        terminal::note("a filterset names no device, so this one selects its cases on all of them");
    }
    if cases
        .iter()
        .any(|&id| project.config.holds_back(catalog.case(id).traits))
    {
        terminal::note(
            "nextest ignores the opt-in cases among these unless it is given `--run-ignored all`",
        );
    }
    Ok(Exit::Success)
}
