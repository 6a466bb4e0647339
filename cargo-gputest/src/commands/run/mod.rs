//! `cargo gputest run`.

mod header;

use gputest_metadata::device::Device;
use gputest_metadata::protocol::Settings;
use gputest_metadata::record::Record;

use header::header;

use super::inventory::Inventory;
use crate::args::RunArgs;
use crate::devices::Devices;
use crate::discover::Project;
use crate::error::{Error, Exit};
use crate::execute::{Event, Execution, Pace};
use crate::failed::{self, Failures};
use crate::nextest::UserArgs;
use crate::plan::{Plan, Seeds};
use crate::report::{self, Doubts, Reporter, Rerun};
use crate::select::Filter;
use crate::{files, interrupt, terminal};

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
    let wanted_again = earlier.as_ref().filter(|_| filter.may_have_vanished);
    let project = Project::open(&args.source)?;
    let (inventory, devices) =
        Inventory::with_devices(&project, filter, args.source.cargo.locked, &args.devices)?;
    let Inventory { catalog, selection, adhoc, .. } = &inventory;

    let mut plan = Plan::new(catalog, &project.config, selection, args.select.partition, &devices);
    let user = UserArgs::new(&args.nextest);
    let execution = Execution::new(&project, catalog, &user)?;
    execution.narrow(&mut plan)?;
    let seeds = match earlier {
        Some(earlier) => earlier.narrow(&mut plan, catalog),
        None => Seeds::Consecutive { first: args.seed, count: args.repeat.get() },
    };

    let header = header(args, &project, &inventory, &devices, &plan, &seeds);
    let settings = settings(args, &project, &devices, perf)?;
    let mut reporter =
        Reporter::start(args, &header, catalog, &plan, &seeds, !user.shows_nextest())?;
    plan.skipped(catalog, header.seed).try_for_each(|record| reporter.add(record))?;
    let pace = Pace { jobs: args.jobs.map(usize::from), timeout: args.timeout };
    let mut complaint = None;
    for round in seeds.rounds(&plan).take_while(|_| !interrupt::requested()) {
        let said = execution.run(&round, pace, &settings, |event| match event {
            Event::Ended(mut record) => {
                if let Some((observe, device)) = timings.as_mut().zip(header.device(&record.device))
                {
                    observe(device, &mut record);
                }
                reporter.add(*record)
            }
            Event::Progress(text) => {
                reporter.progress(text);
                Ok(())
            }
        })?;
        complaint = complaint.or(said);
    }

    let vanished = wanted_again.map(|earlier| earlier.vanished(catalog, &project.scope));
    let doubts = Doubts { complaint, vanished: vanished.into_iter().flatten().collect() };
    let ending = reporter.finish(&Rerun::new(args, adhoc.names.clone()), doubts)?;
    inventory.note_held_back();
    // A failure that `--failed` did not get to is still one of the last.
    let supersedes =
        earlier.as_ref().is_none_or(|old| ending.is_whole && old.are_all_in(&plan, catalog));
    if supersedes && args.source.archive_file.is_none() {
        failed::remember(project.build.target_dir(), &project.root, header, ending.failures)
            .unwrap_or_else(terminal::warning);
    }
    Ok(ending.verdict.announce())
}

/// The steps before the build. Returns the arguments as `--failed` completes them.
fn prepare(
    args: &RunArgs,
    filter: &mut Filter,
    perf: bool,
) -> Result<(RunArgs, Option<Failures>), Error> {
    files::check_distinct(args.results.as_deref(), args.junit.as_deref())?;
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
