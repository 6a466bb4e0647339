//! The first line of a run's results.

use std::collections::BTreeMap;
use std::time::SystemTime;

use gputest_metadata::config::Config;

use super::planned::PlannedRun;
use crate::args::SelectArgs;
use crate::catalog::CaseId;
use crate::commands::inventory::Inventory;
use crate::discover::Project;
use crate::report::{self, Timings};
use crate::results::{self, Header, Selected};

/// Describes a run. Only `perf` has `timings`.
pub fn header(run: &PlannedRun<'_>, timings: Option<&Timings>) -> Header {
    let PlannedRun {
        args,
        project,
        inventory,
        plan,
        ..
    } = run;
    // Under `--failed` there is no round at all if none of the failures is left.
    let (seed, repeat) = run
        .seeds
        .starts()
        .first()
        .copied()
        .unwrap_or((args.seed, 1));
    let baseline = timings.and_then(|timings| timings.baseline.as_ref());
    let mut planned = BTreeMap::new();
    for partition in &plan.partitions {
        let case_count = partition.runs.len() + partition.skips.len();
        planned.insert(partition.device.label.clone(), case_count);
    }

    let mut header = Header {
        fuzz_seed: None,
        format: results::FIRST_FORMAT,
        devices: plan.devices().cloned().collect(),
        seed,
        repeat,
        selection: describe_selection(&args.select, inventory),
        shard: args.select.partition,
        catalog: inventory.fingerprint.clone(),
        archive: project.archive.clone(),
        config: Some(config_fingerprint(&project.config)),
        arch: Some(std::env::consts::ARCH.to_owned()),
        profile: project.build.profile().map(str::to_owned),
        planned,
        started_ms: milliseconds_since_epoch(),
        fell_back: run.devices.fell_back,
        require_hardware: args.devices.require_hardware,
        flags: report::portable_flags(args),
        strict: args.strict || project.config.strict,
        perf: timings.is_some(),
        coverage: args.coverage.is_some(),
        baseline: baseline.is_some(),
        warnings: project.warnings.clone(),
        directory: report::directory_in_checkout(|| root_when_built(project)),
        merge: project.config.merge.clone(),
        merged_from: Vec::new(),
    };
    header.choose_format();
    if let Some(baseline) = baseline {
        // Under `--failed` the selection is not the flags' doing, so it says nothing of their cases.
        let selected_by_flags = match args.failed {
            Some(_) => None,
            None => Some(&inventory.selection),
        };
        let vanished = baseline.vanished(
            &header,
            &inventory.catalog,
            &project.scope,
            selected_by_flags,
            plan,
        );
        header.warnings.extend(vanished);
    }
    results::bound_warnings(&mut header.warnings);
    header
}

fn describe_selection(args: &SelectArgs, inventory: &Inventory) -> Selected {
    let cases = &inventory.selection.cases;
    let is_host_case = |id: &&CaseId| inventory.catalog.case(**id).traits.needs.host;
    Selected {
        ops: args.ops.clone(),
        exclude_ops: args.exclude_ops.clone(),
        params: args.params.as_ref().map(|regex| regex.to_string()),
        categories: args.category.clone(),
        all: args.all,
        adhoc: args.adhoc,
        cases: cases.len(),
        host_cases: cases.keys().filter(is_host_case).count(),
        hash: inventory.catalog.fingerprint(cases.keys().copied()),
    }
}

fn config_fingerprint(config: &Config) -> String {
    // The parsed form is hashed, so that comments and line endings make no difference.
    let json = serde_json::json!(config).to_string();
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(json.as_bytes()))
}

fn milliseconds_since_epoch() -> u64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.as_millis() as u64
}

/// Finds where the workspace was, which for an archive is not where it is unpacked.
fn root_when_built(project: &Project) -> Option<String> {
    let metadata: serde_json::Value = serde_json::from_str(&project.build.cargo_metadata).ok()?;
    metadata["workspace_root"].as_str().map(str::to_owned)
}
