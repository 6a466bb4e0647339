//! `cargo gputest --watch`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use gputest_metadata::trial::Edit;

use super::destination::Destination;
use super::planned::{self, PlannedRun, RoundsOutcome};
use super::{header, last_failures};
use crate::args::RunArgs;
use crate::commands::inventory::Inventory;
use crate::discover::Project;
use crate::discover::workspace::Workspace;
use crate::error::{Error, Exit};
use crate::execute::{Execution, StandingWorkers, TestKey};
use crate::nextest::UserArgs;
use crate::report::Reporter;
use crate::select::Filter;
use crate::terminal;
use crate::watch::{Built, Rebuild, Roots, Snapshot};

/// What lasts from one build to the next.
struct Watch {
    args: RunArgs,
    roots: Roots,
    /// The files as the latest run has taken them.
    seen: Snapshot,
    /// The files as the last build has taken them, and when that ended.
    last_build: (Snapshot, SystemTime),
    /// The cases that failed when they last ran.
    failing: BTreeSet<TestKey>,
}

/// How one run of the selection has ended.
enum RunEnd {
    Verdict,
    /// A file has changed before the last case ran.
    Overtaken,
    /// A case may have run text from before an edit, for this reason.
    Stale(String),
}

/// Runs the selection after each change, until a signal ends the process.
pub fn watch(args: RunArgs) -> Result<Exit, Error> {
    // No edit could mend a mistake in these flags.
    Destination::prepare(&args, None)?;
    Filter::read(args.select.clone())?;
    let workspace = Workspace::read(&args.source.cargo)?;
    let mut roots = Roots::default();
    roots.follow(&workspace);
    let mut watch = Watch {
        args,
        seen: roots.look(),
        roots,
        last_build: (Snapshot::default(), SystemTime::UNIX_EPOCH),
        failing: BTreeSet::new(),
    };
    loop {
        if let Err(error) = watch.build_and_run() {
            terminal::print_error(&error);
            watch.wait();
        }
    }
}

impl Watch {
    /// Builds the suites, and runs them for as long as they can take the changes.
    fn build_and_run(&mut self) -> Result<(), Error> {
        let args = self.args.clone();
        // No result of the last build may pass for one of this.
        let _retired = Destination::prepare(&args, None)?;
        self.seen = self.roots.look();
        let workspace = Workspace::read(&args.source.cargo)?;
        self.roots.follow(&workspace);
        let (as_built, built_at) = &self.last_build;
        as_built.renew_older_files(&self.roots.look(), *built_at)?;
        self.seen = self.roots.look();
        let mut built = Built::new(self.seen.clone());
        let project = Project::build(&workspace, &args.source.cargo);
        self.last_build = (self.seen.clone(), SystemTime::now());
        let project = project?;
        self.roots.add_inputs(&project);
        if self.roots.look() != self.seen {
            // Nobody can tell which text the suites hold of a file that has changed, or was not watched.
            return Ok(());
        }

        let filter = Filter::read(args.select.clone())?;
        let (inventory, devices) =
            Inventory::with_devices(&project, filter, args.source.cargo.locked, &args.devices)?;
        let suites = inventory.selection.cases.keys().map(|id| id.suite);
        project.require_trials("--watch", suites)?;
        let no_flags = UserArgs::new(&[]);
        let execution = Execution::new(&project, &inventory.catalog, &no_flags)?;
        let run = PlannedRun::new(&args, &project, &inventory, &devices, &execution, None)?;
        let settings = planned::settings(&args, &project, &devices)?;
        let mut workers =
            StandingWorkers::new(&project, &inventory.catalog, &settings, run.limits())?;

        let mut edits = Vec::new();
        loop {
            match self.run_once(&run, &mut workers, &edits)? {
                RunEnd::Verdict => self.wait(),
                RunEnd::Overtaken => terminal::status("Restarting", "since a file has changed"),
                RunEnd::Stale(reason) => {
                    terminal::status("Rebuilding", reason);
                    return Ok(());
                }
            }
            edits = match built.edits(&self.roots, &self.seen) {
                Ok(edits) => edits,
                Err(reason) => {
                    explain(&reason, &project.root);
                    return Ok(());
                }
            };
            terminal::status(
                "Rerunning",
                "with the shaders as they are now, and no build",
            );
        }
    }

    fn wait(&mut self) {
        terminal::status("Watching", "for changes; Ctrl-C ends it");
        if let Some(now) = self.roots.wait_for_change(&self.seen, || true) {
            self.seen = now;
        }
    }

    /// Runs the plan, and gives its verdict unless that would be of old text.
    fn run_once(
        &mut self,
        run: &PlannedRun<'_>,
        workers: &mut StandingWorkers<'_>,
        edits: &[Edit],
    ) -> Result<RunEnd, Error> {
        let mut destination = Destination::prepare(run.args, None)?;
        let header = header(run, None);
        let catalog = &run.inventory.catalog;
        let mut reporter = Reporter::start(
            run.args,
            destination.path(),
            &header,
            catalog,
            &run.plan,
            &run.seeds,
            true,
        )?;
        destination.retired.replaced();
        for record in run.plan.skipped(catalog, header.seed) {
            reporter.add(record)?;
        }

        let failed_before = self.failing.clone();
        let stop = AtomicBool::new(false);
        let mut stale = None;
        let mut taken_edits = BTreeSet::new();
        let (ran, changed) = std::thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                let changed = self
                    .roots
                    .wait_for_change(&self.seen, || !stop.load(Relaxed));
                stop.store(true, Relaxed);
                changed
            });
            let ran = workers.run(&run.plan, &failed_before, edits, &stop, |answer| {
                if answer.may_be_stale {
                    let name = &answer.record.name;
                    stale = Some(format!(
                        "since {name} may have put a shader together from an edited file, kept results of its old text, or used a device of its own"
                    ));
                    stop.store(true, Relaxed);
                    return Ok(());
                }
                taken_edits.extend(answer.taken_edits);
                let record = answer.record;
                let key = (
                    record.device.clone(),
                    record.suite.clone(),
                    record.name.clone(),
                );
                if record.is_as_expected() {
                    self.failing.remove(&key);
                } else {
                    self.failing.insert(key);
                }
                reporter.add(record)
            });
            stop.store(true, Relaxed);
            watcher.thread().unpark();
            (ran, watcher.join())
        });
        ran?;
        if let Some(now) = changed.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            self.seen = now;
            return Ok(RunEnd::Overtaken);
        }
        if stale.is_none() && taken_edits.len() < edits.len() {
            // Its text may have gone where no worker could exchange it.
            stale = Some("since no case was seen to compile an edited file".to_owned());
        }
        if let Some(reason) = stale {
            return Ok(RunEnd::Stale(reason));
        }
        let problems = run.summarize(&reporter, RoundsOutcome::default(), None, None);
        let ending = reporter.conclude(problems)?;
        last_failures::save(run.project, header, ending.failures);
        Ok(RunEnd::Verdict)
    }
}

fn explain(reason: &Rebuild, root: &Path) {
    let (Rebuild::Source(path) | Rebuild::TextIsUsed(path)) = reason;
    let file = path.strip_prefix(root).unwrap_or(path).display();
    let why = match reason {
        Rebuild::Source(_) => format!("since {file} has changed"),
        Rebuild::TextIsUsed(_) => {
            format!("since a test may put text together from {file}, or read it")
        }
    };
    terminal::status("Rebuilding", why);
}
