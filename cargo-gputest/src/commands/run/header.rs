//! The first line of a run's results.

use std::collections::BTreeMap;
use std::time::SystemTime;

use crate::args::{RunArgs, SelectArgs};
use crate::commands::inventory::Inventory;
use crate::devices::Devices;
use crate::discover::Project;
use crate::plan::{Plan, Seeds};
use crate::report::{self, Timings};
use crate::results::{self, Header, Selected};

pub fn header(
    args: &RunArgs,
    project: &Project,
    inventory: &Inventory,
    devices: &Devices,
    plan: &Plan,
    seeds: &Seeds,
    timings: Option<&Timings>,
) -> Header {
    let (seed, repeat) = seeds.starts().first().copied().unwrap_or((args.seed, 1));
    let SelectArgs {
        ops,
        exclude_ops,
        params,
        category,
        all,
        adhoc,
        partition,
    } = args.select.clone();
    let Inventory {
        catalog,
        selection,
        fingerprint,
        ..
    } = inventory;
    let partitions = || plan.partitions.iter();
    let planned: BTreeMap<_, _> = partitions()
        .map(|p| (p.device.label.clone(), p.runs.len() + p.skips.len()))
        .collect();
    let config = serde_json::json!(project.config).to_string();
    let mut header = Header {
        format: results::FORMAT,
        devices: partitions()
            .map(|partition| partition.device.clone())
            .collect(),
        seed,
        repeat,
        selection: Selected {
            ops,
            exclude_ops,
            params: params.map(|regex| regex.to_string()),
            categories: category,
            all,
            adhoc,
            cases: selection.cases.len(),
            hash: catalog.fingerprint(selection.cases.keys().copied()),
        },
        shard: partition,
        catalog: fingerprint.clone(),
        archive: project.archive.clone(),
        config: Some(format!(
            "{:016x}",
            xxhash_rust::xxh3::xxh3_64(config.as_bytes())
        )),
        arch: Some(std::env::consts::ARCH.to_owned()),
        planned,
        started_ms: SystemTime::UNIX_EPOCH
            .elapsed()
            .map_or(0, |since| since.as_millis() as u64),
        fell_back: devices.fell_back,
        flags: report::portable_flags(args),
        strict: args.strict || project.config.strict,
        perf: timings.is_some(),
        baseline: timings.is_some_and(|timings| timings.baseline.is_some()),
        warnings: project.warnings.clone(),
        directory: report::directory_in_checkout(|| root_when_built(project)),
        merge: project.config.merge.clone(),
        merged_from: Vec::new(),
    };
    if let Some(baseline) = timings.and_then(|timings| timings.baseline.as_ref()) {
        let by_flags = args.failed.is_none().then_some(selection);
        let vanished = baseline.vanished(&header, catalog, &project.scope, by_flags, plan);
        header.warnings.extend(vanished);
    }
    results::bound_warnings(&mut header.warnings);
    header
}

/// Where the workspace was, which for an archive is not where it is unpacked.
fn root_when_built(project: &Project) -> Option<String> {
    let metadata: serde_json::Value = serde_json::from_str(&project.build.cargo_metadata).ok()?;
    metadata["workspace_root"].as_str().map(str::to_owned)
}
