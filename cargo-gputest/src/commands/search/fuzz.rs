//! `cargo gputest fuzz`.

use std::time::{Duration, Instant};

use fastrand::Rng;
use gputest_metadata::record::Record;

use super::findings;
use super::session::{Group, Session};
use crate::args::{FuzzArgs, RunArgs};
use crate::commands::run::{self, Destination, PlannedRun};
use crate::error::{Error, Exit};
use crate::plan::Seeds;
use crate::report::{self, FuzzSummary, Outputs, Rerun};
use crate::results::{self, Line, Problem, Writer};
use crate::search::{self, Fuzzer, TestReport};
use crate::terminal::{self, counted};
use crate::{execute, interrupt};

/// A finding may be shrunk for half the budget after that has run out, and at least for this long.
const LEAST_TIME_TO_SHRINK: Duration = Duration::from_secs(10);

pub fn fuzz(args: FuzzArgs) -> Result<Exit, Error> {
    let mut select = args.select.clone();
    select.ops.extend(args.terms.terms.clone());
    // Every case has the seed 0, so that its name alone repeats it, also once it is declared.
    let run_args = RunArgs {
        results: args.results.clone(),
        junit: args.junit.clone(),
        ..args.search.as_run(select, 0)
    };
    let mut destination = Destination::prepare(&run_args, None)?;
    let mut session = Session::open(&run_args)?;
    let groups = session.groups();
    let mut functions_left: usize = groups.iter().map(|group| group.functions.len()).sum();
    if functions_left == 0 {
        return Err(Error::NothingToSearch);
    }

    if args.select.partition.is_none() {
        let partitions = session.plan.partitions.iter();
        report::note_skipped_families(&session.inventory.catalog, partitions);
    }

    let _deferral = interrupt::defer();
    let end = Instant::now() + args.search.budget;
    let mut rng = Rng::with_seed(args.seed);
    let mut summary = FuzzSummary::default();
    let mut records = Vec::new();
    let mut problems = Vec::new();
    for group in groups {
        if interrupt::requested() {
            break;
        }
        // The time that one group does not need goes to those after it.
        let share = group.functions.len() as f64 / functions_left as f64;
        let time = end.saturating_duration_since(Instant::now()).mul_f64(share);
        functions_left -= group.functions.len();
        let device = group.device.clone();
        let began = Instant::now();
        let (reports, error) = search_group(&session, group, time, &args, &mut rng);
        for mut report in reports {
            summary.add(&device, &report);
            records.append(&mut report.declared);
            for finding in report.findings {
                let is_declared = session.declares(&finding);
                records.push(findings::record(finding, is_declared));
            }
        }
        summary.add_time(&device, began.elapsed());
        if let Some(error) = error.filter(|_| !interrupt::requested()) {
            problems.push(Problem::from(&error));
            break;
        }
    }

    if interrupt::requested() {
        problems.push(Problem::new(
            Exit::Interrupted,
            "the search was interrupted",
        ));
    } else if problems.is_empty()
        && records.iter().all(Record::is_as_expected)
        && !summary.has_judged_any()
    {
        problems.push(Problem::from(&Error::NothingVaried));
    }
    let records = session.select_only(records)?;
    conclude(
        &session,
        &run_args,
        args.seed,
        &mut destination,
        records,
        problems,
        &|rerun| {
            summary.print(rerun, args.verbose);
        },
    )
}

/// Fuzzes the functions of `group` for so long. What was found before an error is kept.
fn search_group(
    session: &Session,
    group: Group,
    time: Duration,
    args: &FuzzArgs,
    rng: &mut Rng,
) -> (Vec<TestReport>, Option<Error>) {
    let Group {
        suite,
        device,
        functions,
    } = group;
    terminal::status(
        "Fuzzing",
        format_args!(
            "{} of {} on {device} for {:.0} s, seed {}",
            counted(functions.len(), "test"),
            session.project.suites[suite].id,
            time.as_secs_f64(),
            args.seed
        ),
    );
    let jobs = args
        .jobs
        .map_or_else(execute::default_standing_jobs, usize::from);
    let deadline = Instant::now() + time;
    let plan = search::Plan {
        functions,
        deadline,
        thread_time: time.mul_f64(jobs as f64),
        with_special_values: args.special_values,
    };
    let fuzzer = Fuzzer::new(plan, rng);
    let end_of_shrinking = deadline + LEAST_TIME_TO_SHRINK.max(time / 2);
    let work = |mut rng: Rng| {
        let mut tester = session.tester(suite, &device, end_of_shrinking)?;
        fuzzer.work(&mut tester, &mut rng, &|name| {
            terminal::status("Shrinking", format_args!("{device}::{name}"));
        })
    };
    let error = std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for _ in 0..jobs {
            let own_rng = rng.fork();
            threads.push(scope.spawn(|| work(own_rng)));
        }
        let mut ends = threads.into_iter().map(|thread| thread.join());
        ends.find_map(|end| {
            end.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                .err()
        })
    });
    (fuzzer.finish(), error)
}

/// Prints the failures and then the summary, writes the files, and gives the verdict.
fn conclude(
    session: &Session,
    args: &RunArgs,
    search_seed: u64,
    destination: &mut Destination,
    records: Vec<Record>,
    problems: Vec<Problem>,
    print_summary: &dyn Fn(&Rerun),
) -> Result<Exit, Error> {
    let Session {
        project,
        inventory,
        devices,
        ..
    } = session;
    let run = PlannedRun {
        args,
        project,
        inventory,
        devices,
        plan: session.plan.clone(),
        seeds: Seeds::Consecutive { first: 0, count: 1 },
    };
    let mut header = run::header(&run, None);
    header.selection.adhoc = true;
    header.fuzz_seed = Some(search_seed);
    header.shard = None;
    header.strict = false;

    let rerun = Rerun::new(args, inventory.adhoc.names.clone());
    for record in records.iter().filter(|record| !record.is_as_expected()) {
        report::print_failure(record, &inventory.catalog, &rerun);
    }
    print_summary(&rerun);

    let mut outputs = Outputs::new(&header, args.junit.as_deref())?;
    let mut writer = destination
        .path()
        .map(|path| Writer::create(path, header.clone()))
        .transpose()?;
    destination.retired.replaced();
    let mut failures = Vec::new();
    for mut record in records {
        results::bound(&mut record);
        if let Some(id) = inventory.catalog.find(&record.suite, &record.name)
            && !record.is_as_expected()
        {
            record
                .location
                .clone_from(&inventory.catalog.case(id).signature.location);
            failures.push(record.clone());
        }
        outputs.add(&record)?;
        if let Some(writer) = &mut writer {
            writer.write(&Line::Case(record))?;
        }
    }
    let verdict = outputs.finish(problems);
    verdict.print_problems();
    if let Some(writer) = &mut writer {
        for problem in verdict.stored_problems() {
            writer.write(&Line::problem(problem))?;
        }
    }
    if !failures.is_empty() && args.source.archive_file.is_none() {
        run::save_last_failures(project, header, failures);
    }
    Ok(verdict.exit)
}
