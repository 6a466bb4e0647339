//! `cargo gputest run`.

mod destination;
mod header;

use gputest_metadata::protocol::Settings;

pub(super) use destination::Destination;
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
use crate::report::{self, Doubts, Reporter, Rerun, Timings};
use crate::results::Header;
use crate::select::Filter;
use crate::{interrupt, terminal};

pub fn run(args: RunArgs) -> Result<Exit, Error> {
    let mut destination = Destination::clear(&args, None)?;
    carry_out(
        &args,
        &mut destination,
        Filter::read(args.select.clone())?,
        None,
    )
}

/// With `timings`, the cases that pass are timed as well.
pub(super) fn carry_out(
    args: &RunArgs,
    destination: &mut Destination,
    mut filter: Filter,
    mut timings: Option<Timings>,
) -> Result<Exit, Error> {
    let perf = timings.is_some();
    let (args, earlier) = &prepare(args, &mut filter, perf)?;
    let wanted_again = earlier.as_ref().filter(|_| filter.may_have_vanished);
    let project = Project::open(&args.source)?;
    let (inventory, devices) =
        Inventory::with_devices(&project, filter, args.source.cargo.locked, &args.devices)?;
    let Inventory {
        catalog,
        selection,
        adhoc,
        ..
    } = &inventory;

    let mut plan = Plan::new(
        catalog,
        &project.config,
        selection,
        args.select.partition,
        &devices,
    );
    let user = UserArgs::new(&args.nextest);
    let execution = Execution::new(&project, catalog, &user)?;
    execution.narrow(&mut plan)?;
    let seeds = match earlier {
        Some(earlier) => earlier.narrow(&mut plan, catalog),
        None => Seeds::Consecutive {
            first: args.seed,
            count: args.repeat.get(),
        },
    };

    let header = header(
        args,
        &project,
        &inventory,
        &devices,
        &plan,
        &seeds,
        timings.as_ref(),
    );
    let settings = settings(args, &project, &devices, perf)?;
    let with_bar = !user.shows_nextest();
    let mut reporter = Reporter::start(
        args,
        destination.path(),
        &header,
        catalog,
        &plan,
        &seeds,
        with_bar,
    )?;
    destination.retired.replaced();

    // From here on the files exist, so an error goes into the verdict that they carry.
    let mut doubts = Doubts::default();
    let mut run_rounds = || {
        plan.skipped(catalog, header.seed)
            .try_for_each(|record| reporter.add(record))?;
        let pace = Pace {
            jobs: args.jobs.map(usize::from),
            timeout: args.timeout,
        };
        for round in seeds.rounds(&plan).take_while(|_| !interrupt::requested()) {
            let said = execution.run(&round, pace, &settings, |event| {
                hand_over(event, &header, timings.as_mut(), &mut reporter)
            })?;
            doubts.complaint = doubts.complaint.take().or(said);
        }
        Ok(())
    };
    let mut error = run_rounds().err();
    let was_stopped = error.is_some() || interrupt::requested();
    reporter.summarize(&Rerun::new(args, adhoc.names.clone()), was_stopped);
    if let Some(timings) = &mut timings {
        error = error.or(timings.print().err());
        doubts.comparison = timings.lack_of_comparison();
    }
    if let Some(earlier) = wanted_again {
        doubts
            .vanished
            .extend(earlier.vanished(catalog, &project.scope));
    }
    let had_error = error.is_some();
    let ending = reporter.conclude(Doubts { error, ..doubts })?;
    destination.settle(&ending, timings.as_ref())?;

    inventory.note_held_back();
    // A failure that `--failed` did not get to is still one of the last.
    let supersedes = earlier
        .as_ref()
        .is_none_or(|old| ending.is_whole && old.are_all_in(&plan, catalog));
    if supersedes && !had_error && args.source.archive_file.is_none() {
        failed::remember(
            project.build.target_dir(),
            &project.root,
            header,
            ending.failures,
        )
        .unwrap_or_else(terminal::warning);
    }
    Ok(ending.verdict.exit)
}

/// The timings see a record first, since a baseline may fail it.
fn hand_over(
    event: Event,
    header: &Header,
    timings: Option<&mut Timings>,
    reporter: &mut Reporter<'_>,
) -> Result<(), Error> {
    match event {
        Event::Ended(mut record) => {
            if let Some((timings, device)) = timings.zip(header.device(&record.device)) {
                timings.add(device, &mut record);
            }
            reporter.add(*record)
        }
        Event::Progress(text) => {
            reporter.progress(text);
            Ok(())
        }
    }
}

/// The steps before the build. Returns the arguments as `--failed` completes them.
fn prepare(
    args: &RunArgs,
    filter: &mut Filter,
    perf: bool,
) -> Result<(RunArgs, Option<Failures>), Error> {
    let mut args = args.clone();
    let earlier = args
        .failed
        .as_ref()
        .map(|file| Failures::find(file.as_deref(), &args.source));
    let earlier = earlier.transpose()?;
    if let Some(earlier) = &earlier {
        earlier.aim(&mut args, filter)?;
        earlier.keep_mode(&mut args, perf);
        earlier.compare_flags(&report::portable_flags(&args));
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
    let mut config = project.config.clone();
    config.strict |= args.strict;
    Ok(Settings {
        devices: devices.all.clone(),
        config,
        seed: args.seed,
        isolate: args.isolate,
        save_buffers: save_buffers.transpose()?,
        perf,
        sanitize: args.sanitize,
    })
}
