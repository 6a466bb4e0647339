//! `cargo gputest support`.

use std::fmt;

use gputest_metadata::name;
use serde::Serialize;

use super::inventory::Inventory;
use crate::args::{Format, SupportArgs};
use crate::catalog::{CaseId, Catalog};
use crate::discover::Project;
use crate::error::{Error, Exit};
use crate::plan::Plan;
use crate::select::Filter;
use crate::terminal;

/// What one device would do with one case. The fields are the keys of `--format json`.
#[derive(Serialize)]
struct SupportRow<'a> {
    device: &'a str,
    suite: &'a str,
    name: &'a str,
    runs: bool,
    reason: Option<&'a str>,
}

impl fmt::Display for SupportRow<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let test = name::on_device(self.device, self.name);
        match self.reason {
            Some(reason) => write!(f, "skip  {test}  {reason}"),
            None => write!(f, "run   {test}"),
        }
    }
}

pub fn support(mut args: SupportArgs) -> Result<Exit, Error> {
    args.select.ops.extend(args.terms.terms);
    let shard = args.select.partition;
    let filter = Filter::read(args.select)?;
    let project = Project::open(&args.source)?;
    let (inventory, devices) =
        Inventory::with_devices(&project, filter, args.source.cargo.locked, &args.devices)?;
    let plan = Plan::new(
        &inventory.catalog,
        &project.config,
        &inventory.selection,
        shard,
        &devices,
    );

    let rows = rows(&plan, &inventory.catalog);
    match args.format {
        Format::Json => terminal::print_json(&rows)?,
        Format::Text => terminal::print_lines(&rows)?,
    }
    for partition in &plan.partitions {
        let label = &partition.device.label;
        let runs = partition.runs.len();
        let skips = partition.skips.len();
        terminal::status(
            "Summary",
            format_args!("{label}: {runs} would run, {skips} would be skipped"),
        );
    }
    inventory.note_held_back();
    Ok(Exit::Success)
}

fn rows<'a>(plan: &'a Plan, catalog: &'a Catalog) -> Vec<SupportRow<'a>> {
    let mut rows = Vec::new();
    for partition in &plan.partitions {
        let row = |id: CaseId, reason: Option<&'a str>| {
            let case = catalog.case(id);
            SupportRow {
                device: &partition.device.label,
                suite: case.suite,
                name: case.name,
                runs: reason.is_none(),
                reason,
            }
        };
        for &id in &partition.runs {
            rows.push(row(id, None));
        }
        for (id, reason) in &partition.skips {
            rows.push(row(*id, Some(reason)));
        }
    }
    rows
}
