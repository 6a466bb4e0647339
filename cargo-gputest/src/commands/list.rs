//! `cargo gputest list` and `cargo gputest filterset`. Neither opens a GPU.

use std::collections::BTreeSet;

use gputest_metadata::category;
use gputest_metadata::device::Needs;
use serde::{Serialize, Serializer};

use super::inventory::Inventory;
use crate::args::{FiltersetArgs, Format, ListArgs};
use crate::catalog::Case;
use crate::discover::Project;
use crate::error::{Error, Exit};
use crate::nextest::filterset;
use crate::select::Filter;
use crate::terminal;

/// One case, as `--format json` prints it.
#[derive(Serialize)]
struct ListedCase<'a> {
    suite: &'a str,
    name: &'a str,
    family: &'a str,
    // The values are read from the name as they are written, so that they are never all in memory.
    #[serde(serialize_with = "serialize_params")]
    params: Case<'a>,
    categories: Vec<&'a str>,
    needs: &'a Needs,
}

impl<'a> ListedCase<'a> {
    fn new(case: Case<'a>) -> Self {
        Self {
            suite: case.suite,
            name: case.name,
            family: &case.signature.family,
            params: case,
            categories: category::in_order(&case.traits.categories),
            needs: &case.traits.needs,
        }
    }
}

fn serialize_params<S: Serializer>(case: &Case<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(case.signature.values_of(case.name))
}

pub fn list(mut args: ListArgs) -> Result<Exit, Error> {
    args.select.ops.extend(args.terms.terms);
    // Otherwise no opt-in category would be listed.
    args.select.all |= args.categories;
    let shard = args.select.partition;
    let filter = Filter::read(args.select)?;
    let project = Project::open(&args.source)?;
    let inventory = Inventory::new(&project, filter, args.source.cargo.locked)?;

    let ids = inventory.selection.in_shard(&inventory.catalog, shard);
    let mut cases: Vec<Case<'_>> = ids
        .into_iter()
        .map(|id| inventory.catalog.case(id))
        .collect();
    cases.sort_by_key(|case| case.name);

    if args.categories {
        let categories: BTreeSet<&String> = cases
            .iter()
            .flat_map(|case| &case.traits.categories)
            .collect();
        print_names(category::in_order(categories), args.format)?;
    } else if args.families {
        let families = cases.iter().map(|case| case.signature.family.as_str());
        print_names(families.collect(), args.format)?;
    } else if args.format == Format::Text {
        print_names(cases.iter().map(|case| case.name).collect(), args.format)?;
    } else {
        let listed: Vec<_> = cases.into_iter().map(ListedCase::new).collect();
        terminal::print_json(&listed)?;
    }

    for warning in &project.warnings {
        terminal::warning(warning);
    }
    inventory.note_held_back();
    Ok(Exit::Success)
}

/// Prints sorted names, each once.
fn print_names(mut names: Vec<&str>, format: Format) -> Result<(), Error> {
    names.dedup();
    match format {
        Format::Text => terminal::print_lines(names),
        Format::Json => terminal::print_json(&names),
    }
}

pub fn filterset(mut args: FiltersetArgs) -> Result<Exit, Error> {
    args.select.ops.extend(args.terms.terms);
    let shard = args.select.partition;
    let filter = Filter::read(args.select)?;
    let names_a_device = filter
        .include
        .iter()
        .chain(&filter.exclude)
        .any(|term| term.device().is_some());
    let project = Project::open(&args.source)?;
    let inventory = Inventory::new(&project, filter, args.source.cargo.locked)?;
    if !inventory.adhoc.names.is_empty() {
        return Err(Error::NoFilterset("plain nextest lists no ad hoc case"));
    }

    let catalog = &inventory.catalog;
    let cases = inventory.selection.in_shard(catalog, shard);
    let Some(filterset) = filterset::exact(catalog, &cases) else {
        return Err(Error::NoFilterset(
            "it would be too long for a command line",
        ));
    };
    terminal::print_lines([filterset])?;

    if names_a_device {
        terminal::note("a filterset names no device, so this one selects its cases on all of them");
    }
    let has_opt_in_case = cases
        .iter()
        .any(|&id| project.config.holds_back(catalog.case(id).traits));
    if has_opt_in_case {
        terminal::note(
            "nextest ignores the opt-in cases among these unless it is given `--run-ignored all`",
        );
    }
    Ok(Exit::Success)
}
