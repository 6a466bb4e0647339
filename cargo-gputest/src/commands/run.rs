//! `cargo gputest run`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use gputest_metadata::device::Device;
use gputest_metadata::protocol::Settings;
use gputest_metadata::record::{Record, Status};

use super::inventory::Inventory;
use crate::args::{DeviceArgs, RunArgs, SelectArgs};
use crate::catalog::Catalog;
use crate::devices::{self, Devices};
use crate::discover::Project;
use crate::error::{Error, Exit};
use crate::execute::{Event, Execution, Finish};
use crate::failed::{self, Failures};
use crate::nextest::UserArgs;
use crate::plan::{Plan, Round, Seeds};
use crate::report::{self, Console, Outputs, Reach, Rerun, Tally};
use crate::results::{self, Header, Line, Selected, Writer};
use crate::select::Filter;
use crate::{files, interrupt, terminal};

const NEXTEST_DISAGREES: &str = "every case reported success, but nextest disagrees";

/// Is shown each record, with its device, before anything else is, and may fail it.
pub(super) type Observer<'a> = &'a mut dyn FnMut(&Device, &mut Record);

pub fn run(args: RunArgs) -> Result<Exit, Error> {
    carry_out(&args, Filter::read(args.select.clone())?, None)
}

/// With `timings`, the cases that pass are timed as well.
pub(super) fn carry_out(
    args: &RunArgs,
    mut filter: Filter,
    mut timings: Option<Observer<'_>>,
) -> Result<Exit, Error> {
    let perf = timings.is_some();
    let (args, earlier) = &prepare(args, &mut filter, perf)?;
    let wants_every_failure = filter.may_have_vanished;
    let project = Project::open(&args.source)?;
    let (inventory, devices) =
        inventory_and_devices(&project, filter, args.source.cargo.locked, &args.devices)?;
    let Inventory { catalog, selection, .. } = &inventory;

    let mut plan = Plan::new(catalog, &project.config, selection, args.select.partition, &devices);
    let user = UserArgs::new(&args.nextest);
    let execution = Execution::new(&project, catalog, &user)?;
    execution.narrow(&mut plan)?;

    let seeds = match earlier {
        Some(earlier) => earlier.narrow(&mut plan, catalog),
        None => Seeds::Consecutive { first: args.seed, count: args.repeat.get() },
    };

    let header = header(args, &project, &inventory, &devices, &plan, &seeds);
    let mut results =
        args.results.as_deref().map(|path| Writer::create(path, header.clone())).transpose()?;
    let mut outputs = Outputs::new(&header, args.junit.as_deref())?;
    let mut failures = Vec::new();
    let mut tally = Tally::new(catalog, &plan, &seeds);
    let mut console = Console::start(&plan, &seeds, args.verbose, !user.shows_nextest());
    let mut reach = args.sanitize.then(Reach::default);
    let mut on_event = |event| match event {
        Event::Ended(mut record) => {
            let device = devices.all.iter().find(|device| device.label == record.device);
            if let Some((observe, device)) = timings.as_mut().zip(device) {
                observe(device, &mut record);
            }
            if !record.is_as_expected() {
                let case = catalog.find(&record.suite, &record.name).map(|id| catalog.case(id));
                record.location.extend(case.map(|case| &*case.signature.location));
                failures.push((*record).clone());
            }
            tally.add(&record);
            reach.iter_mut().for_each(|reach| reach.add(&record));
            outputs.add(&record)?;
            console.case_ended(&record);
            results.as_mut().map_or(Ok(()), |results| results.write(&Line::Case(*record)))
        }
        Event::Progress(text) => {
            console.progress(text);
            Ok(())
        }
    };
    skip_records(catalog, &plan, header.seed)
        .map(Box::new)
        .map(Event::Ended)
        .try_for_each(&mut on_event)?;
    let mut finish = Finish::default();
    for Round { plan, seed, repeat } in seeds.rounds(&plan).take_while(|_| !interrupt::requested())
    {
        let schedule =
            plan.schedule(catalog, &project.config, args.jobs.map(usize::from), args.timeout);
        let settings = Settings { seed, ..settings(args, &project, &devices, perf)? };
        let Finish { complaint } =
            execution.run(&plan, &schedule, &settings, repeat, &mut on_event)?;
        finish.complaint = finish.complaint.or(complaint);
    }

    console.finish(
        &tally,
        &Rerun::new(args, inventory.adhoc.names.clone()),
        interrupt::requested(),
    );
    reach.iter().for_each(Reach::print);
    inventory.note_held_back();
    let exit = conclude(tally.exit(args.select.partition.is_some()), &plan, finish);

    let vanished = earlier.iter().filter(|_| wants_every_failure);
    let mut problems: Vec<_> =
        vanished.flat_map(|earlier| earlier.vanished(catalog, &project.scope)).collect();
    problems.iter().for_each(|problem| terminal::error(problem, &[]));
    if exit == Exit::CaseFailed && failures.is_empty() {
        problems.push(NEXTEST_DISAGREES.to_owned());
    }
    let exit = if exit == Exit::Success && !problems.is_empty() { Exit::Incomplete } else { exit };
    if let Some(results) = &mut results {
        problems
            .iter()
            .cloned()
            .try_for_each(|message| results.write(&Line::Problem { message }))?;
    }
    let gaps = tally.gaps();
    let is_whole = gaps.is_empty();
    outputs.finish(&[gaps, problems].concat())?;
    // A failure that `--failed` did not get to is still one of the last.
    let supersedes = earlier.as_ref().is_none_or(|old| is_whole && old.are_all_in(&plan, catalog));
    if supersedes && args.source.archive_file.is_none() {
        let kept = failed::remember(project.build.target_dir(), &project.root, header, failures);
        kept.unwrap_or_else(terminal::warning);
    }
    // A shard may have nothing to sanitize: `merge` judges them together.
    let is_nil = reach.is_some_and(|reach| reach.is_nil());
    if exit == Exit::Success && is_nil && args.select.partition.is_none() {
        return Err(Error::NothingSanitized);
    }
    Ok(exit)
}

/// The steps before the build. Returns the arguments as `--failed` completes them.
fn prepare(
    args: &RunArgs,
    filter: &mut Filter,
    perf: bool,
) -> Result<(RunArgs, Option<Failures>), Error> {
    let mut args = args.clone();
    let earlier = args.failed.as_ref().map(|file| Failures::find(file.as_deref(), &args.source));
    let earlier = earlier.transpose()?;
    if let Some(earlier) = &earlier {
        earlier.aim(&mut args, filter)?;
        if !perf {
            earlier.keep_mode(&mut args);
        }
        earlier.compare_flags(&report::portable_flags(&args));
    }
    // If this shard never starts, what an earlier job left on the runner must not pass for it.
    if let Some(results) = args.results.as_ref().filter(|_| args.select.partition.is_some()) {
        files::remove_if_plain(results)?;
    }
    Ok((args, earlier))
}

/// Opening a GPU takes about as long as listing a large suite, so the two overlap.
pub(super) fn inventory_and_devices(
    project: &Project,
    filter: Filter,
    locked: bool,
    args: &DeviceArgs,
) -> Result<(Inventory, Devices), Error> {
    let terms = filter.include.clone();
    let (inventory, devices) = std::thread::scope(|scope| {
        let devices =
            scope.spawn(|| devices::choose(&project.suites[0], &project.config, args, &terms));
        (Inventory::take(project, filter, locked), devices.join())
    });
    let (inventory, devices) =
        (inventory?, devices.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
    if devices.fell_back {
        terminal::note("found no usable hardware adapter, so falling back on software");
    }
    Ok((inventory, devices))
}

fn conclude(exit: Exit, plan: &Plan, finish: Finish) -> Exit {
    let nextest_said = finish.complaint.as_ref().map(|said| format!("; nextest said:\n{said}"));
    match (exit, nextest_said) {
        _ if interrupt::requested() => {
            terminal::warning("interrupted: the results so far are kept")
        }
        (Exit::NothingRan, _)
            if plan.partitions.iter().all(|partition| partition.skips.is_empty()) =>
        {
            terminal::error(
                "no case is left to run",
                &["check the filterset after `--`, and --exclude-ops".into()],
            );
        }
        (Exit::NothingRan, _) => terminal::error(
            "every selected case was skipped, so nothing was tested",
            &["`cargo gputest support` shows what each device can run".into()],
        ),
        (Exit::Incomplete, said) => terminal::error(
            format_args!("some planned cases left no result{}", said.unwrap_or_default()),
            &["select cases with cargo gputest's flags or -E, not with nextest's other filters"
                .into()],
        ),
        // Its verdict can differ from a case's own, such as when the process dies after reporting.
        (Exit::Success, Some(said)) => {
            terminal::error(format_args!("{NEXTEST_DISAGREES}{said}"), &[]);
            return Exit::CaseFailed;
        }
        _ => {}
    }
    exit
}

fn settings(
    args: &RunArgs,
    project: &Project,
    devices: &Devices,
    perf: bool,
) -> Result<Settings, Error> {
    // Each suite runs in its own package's directory.
    let save_buffers = args.save_buffers.as_deref().map(|directory| {
        let made = std::fs::create_dir_all(directory).and_then(|()| std::path::absolute(directory));
        made.map_err(Error::file("make", directory))
    });
    Ok(Settings {
        devices: devices.all.clone(),
        config: project.config.clone(),
        seed: args.seed,
        isolate: args.isolate,
        save_buffers: save_buffers.transpose()?,
        perf,
        sanitize: args.sanitize,
    })
}

fn skip_records(catalog: &Catalog, plan: &Plan, seed: u64) -> impl Iterator<Item = Record> {
    plan.partitions.iter().flat_map(move |partition| {
        partition.skips.iter().map(move |(id, reason)| Record {
            suite: catalog.case(*id).suite.to_owned(),
            device: partition.device.label.clone(),
            name: catalog.case(*id).name.to_owned(),
            status: Status::Skip,
            seed,
            message: reason.clone(),
            ..Record::default()
        })
    })
}

fn header(
    args: &RunArgs,
    project: &Project,
    inventory: &Inventory,
    devices: &Devices,
    plan: &Plan,
    seeds: &Seeds,
) -> Header {
    let (seed, repeat) = seeds.starts().first().copied().unwrap_or((args.seed, 1));
    let SelectArgs { ops, exclude_ops, params, category, all, adhoc, partition } =
        args.select.clone();
    let Inventory { catalog, selection, fingerprint, .. } = inventory;
    let partitions = || plan.partitions.iter();
    let planned: BTreeMap<_, _> =
        partitions().map(|p| (p.device.label.clone(), p.runs.len() + p.skips.len())).collect();
    let config = serde_json::json!(project.config).to_string();
    Header {
        format: results::FORMAT,
        devices: partitions().map(|partition| partition.device.clone()).collect(),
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
        config: Some(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(config.as_bytes()))),
        arch: Some(std::env::consts::ARCH.to_owned()),
        planned,
        started_ms: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64),
        fell_back: devices.fell_back,
        flags: report::portable_flags(args),
        merge: project.config.merge.clone(),
        merged_from: Vec::new(),
    }
}
