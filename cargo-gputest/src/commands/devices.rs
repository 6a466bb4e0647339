//! `cargo gputest devices` and `cargo gputest support`.

use gputest_metadata::choice::{ChoiceError, Wishes};
use gputest_metadata::device::Device;
use gputest_metadata::name;
use serde::Serialize;

use super::inventory::Inventory;
use crate::args::{DevicesArgs, Format, SupportArgs};
use crate::discover::Project;
use crate::error::{Error, Exit};
use crate::plan::Plan;
use crate::select::Filter;
use crate::terminal;

pub fn devices(args: &DevicesArgs) -> Result<Exit, Error> {
    let project = Project::open(&args.source)?;
    let found = crate::devices::probe(&project.suites[0], &Wishes::default().backends());
    match args.format {
        Format::Text => terminal::print_lines(found.iter().map(describe))?,
        Format::Json => terminal::print_json(&found)?,
    }
    if found.iter().all(|device| device.unusable.is_some()) {
        return Err(Error::NoDevice {
            cause: ChoiceError::NoAdapter,
            found: Vec::new(),
        });
    }
    Ok(Exit::Success)
}

fn describe(device: &Device) -> String {
    let Device {
        label,
        name,
        vendor,
        driver,
        ..
    } = device;
    let kind = if device.software {
        "software"
    } else {
        "hardware"
    };
    let mut about = vec![kind.to_owned(), vendor.clone(), driver.clone()];
    about.extend(device.pci.as_ref().map(|pci| format!("PCI {pci}")));
    about.retain(|part| !part.is_empty());
    let state = device.unusable.as_ref().map_or_else(
        || {
            let of_compute = [
                "SHADER_F",
                "SHADER_I",
                "SUBGROUP",
                "TIMESTAMP_QUERY",
                "EXPERIMENTAL_COOP",
            ];
            let features = device
                .features
                .iter()
                .filter(|name| of_compute.iter().any(|start| name.starts_with(start)));
            let width = device
                .subgroup_width
                .map(|width| format!("subgroups of {width}"));
            width
                .into_iter()
                .chain(features.cloned())
                .collect::<Vec<_>>()
                .join(", ")
        },
        |cause| format!("unusable: {cause}"),
    );
    format!(
        "{label:<12} {name}\n{:13}{}\n{:13}{state}",
        "",
        about.join(", "),
        ""
    )
    .trim_end()
    .to_owned()
}

#[derive(Serialize)]
struct Support<'a> {
    device: &'a str,
    suite: &'a str,
    name: &'a str,
    runs: bool,
    reason: Option<&'a String>,
}

pub fn support(
    SupportArgs {
        terms,
        format,
        mut select,
        devices,
        source,
    }: SupportArgs,
) -> Result<Exit, Error> {
    select.ops.extend(terms.terms);
    let shard = select.partition;
    let filter = Filter::read(select)?;
    let project = Project::open(&source)?;
    let (inventory, devices) =
        Inventory::with_devices(&project, filter, source.cargo.locked, &devices)?;
    let plan = Plan::new(
        &inventory.catalog,
        &project.config,
        &inventory.selection,
        shard,
        &devices,
    );

    let mut rows = Vec::new();
    for partition in &plan.partitions {
        let runs = partition.runs.iter().map(|id| (id, None));
        for (id, reason) in runs.chain(
            partition
                .skips
                .iter()
                .map(|(id, reason)| (id, Some(reason))),
        ) {
            let (device, case) = (&partition.device.label, inventory.catalog.case(*id));
            rows.push(Support {
                device,
                suite: case.suite,
                name: case.name,
                runs: reason.is_none(),
                reason,
            });
        }
    }
    match format {
        Format::Json => terminal::print_json(&rows)?,
        Format::Text => terminal::print_lines(rows.iter().map(|row| {
            let test = name::on_device(row.device, row.name);
            row.reason.map_or_else(
                || format!("run   {test}"),
                |reason| format!("skip  {test}  {reason}"),
            )
        }))?,
    }
    for partition in &plan.partitions {
        let (label, runs, skips) = (
            &partition.device.label,
            partition.runs.len(),
            partition.skips.len(),
        );
        terminal::status(
            "Summary",
            format_args!("{label}: {runs} would run, {skips} would be skipped"),
        );
    }
    inventory.note_held_back();
    Ok(Exit::Success)
}
