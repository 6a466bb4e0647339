//! When a test's body runs again, and what each rerun may change. Nothing else decides that.
//!
//! | After | it runs | to learn |
//! |---|---|---|
//! | a scalar passed with the bits of the poison | with the second poison | whether it was written |
//! | a pass, with guards around a tensor | with the second poison, which brings low guards | whether it still passes |
//! | wrong values, from a kernel that read an unwritten output | with zeroed outputs | whether it relies on zeros |
//! | the sanitizer's own loops were cut short | without the sanitizer | the true verdict |
//! | the sanitizer raised its alarm | up to 3 times, recording details | what to report |
//! | the body of `must_fail` passed under the sanitizer | counting every load | whether its fault is a discarded one |
//! | the same panic twice, on the proxy for its device | on the real device and the proxy in turn | whether it needs the real one |
//! | a failure, with a value from the cache | with new values | whether an earlier use has changed one |
//! | the driver failed to compile a sanitized shader | on a new device, without the sanitizer | the true verdict |
//! | a failure or an unfinished loop, on a driver that cuts loops | with its loops watched | whether one was cut |
//! | a pass or a cut loop, in a case whose name has an order of workgroups | in that order, with its loops bounded | whether it depends on the order |
//! | a failure over a shader that prints | on an instrumented device | the true verdict, and what it prints |
//! | a wrong value in a buffer | with the stores to it watched | which line and invocation stored it |
//! | a weak check of a few values | up to 8 times, on other data | whether that was chance |
//! | a pass under `perf` | with its timed work repeated | its time |
//! | a panic or an error of wgpu, in a worker that has run other cases | in a new worker | whether one of those is the cause |
//! | a failure that was not expected | in a process of its own, with our loggers | what it logs |
//!
//! A host case has only the reruns for cached values, weak checks and `perf`, and the last two.

mod loops;
mod poison;
#[cfg(unix)]
mod processes;
mod sanitized;

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gputest_metadata::coverage::{Coverage, Reason};
use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::timing::Timing;
use gputest_metadata::variation::Order;
use gputest_sanitizer::printing;

use self::loops::blame_cut_loop;
use self::poison::{WORTH_REPEATING, run_with_poison};
#[cfg(unix)]
pub(crate) use self::processes::{NeighboursFault, for_its_log, in_a_new_worker};
use self::sanitized::{run_and_report_faults, run_nested_sanitized, try_real_device};
use super::host::{self, HostBody, HostRun, HostSetup};
use super::once::{Body, Ending, run_once};
use super::setup::{Attempt, OpenDevice, Setup};
use super::state::Run;
use super::timing;
use super::wrong_element::WrongElement;
use crate::instrument::sanitizer::Gap;
use crate::instrument::{Guard, Passes, Probe, StoreWatch};
use crate::ledger::Warning;

/// A case is not run again to name a store if it and such reruns in its process take longer than this.
const WORTH_A_STORE: Duration = Duration::from_secs(10);

/// How many other sets of random data a weak check of a few values is tried on.
const MOST_OTHER_DATA: u64 = 8;

/// What all the runs of one case come to.
pub(super) struct Conclusion {
    pub ending: Ending,
    /// Under `--sanitize`, how much of the case was checked.
    pub coverage: Option<Coverage>,
    pub timing: Option<Timing>,
}

/// Runs a case as often as its verdict needs. `reopen` gives a new device in place of a lost one.
pub(super) fn run_case(
    setup: &mut Setup,
    is_timed: bool,
    body: Body<'_>,
    reopen: impl FnOnce() -> Option<Arc<OpenDevice>>,
) -> Conclusion {
    let mut coverage = None;
    let mut ending;
    if setup.has_sanitize_flag {
        let mut log;
        (ending, log) = run_and_report_faults(setup, body);
        if let Some(on_real_device) = try_real_device(setup, &ending, body) {
            (ending, log) = on_real_device;
        }
        ending.activity.notes.extend(std::mem::take(&mut log.notes));
        coverage = Some(log.coverage(ending.warnings.is_waived(Warning::NotSanitized)));
        // wgpu gives up the device when its compiler fails, which is no fault of the case.
        if log.has_gap(&Gap::CompilerFailed)
            && let Some(device) = reopen()
        {
            tracing::debug!("running again on a new device, without the sanitizer");
            setup.device = device;
            ending = run_with_poison(setup, body);
        }
    } else {
        ending = run_with_poison(setup, body);
    }
    let stop = setup.guard().and_then(|it| it.stop(&setup.device.readback));
    if stop.is_some() {
        // Whatever else has gone wrong may be only its effect.
        ending.failure = stop;
    }
    blame_cached_values(&mut ending, "gpu", || {
        run_with_poison(&setup.without_saving(), body)
    });
    // A guard knows of every cut loop, and a search cares nothing for warnings.
    if setup.guard().is_none() {
        blame_cut_loop(setup, &mut ending, body);
        rule_out_chance(&mut ending, |number| {
            let other_data = Setup {
                rng: setup.rng.other(number),
                ..setup.without_saving()
            };
            run_with_poison(&other_data, body)
        });
    }
    if setup.order != Order::Any {
        try_order(setup, &mut ending, body);
    }

    let mut timing = None;
    if is_timed && ending.failure.is_none() {
        timing = time(setup, &mut ending, body);
    }
    Conclusion {
        ending,
        coverage,
        timing,
    }
}

/// Runs a case again with its workgroups in the order that its name gives, unless it has failed.
fn try_order(setup: &Setup, ending: &mut Ending, body: Body<'_>) {
    match &ending.failure {
        None => {
            ending.failure = run_in_order(setup, body);
            if let Some(failure) = &mut ending.failure
                && failure.kind != FailureKind::Setup
            {
                let note = format!(
                    "it passes in the device's own order of workgroups, and fails when they are {}",
                    setup.order
                );
                failure.diagnostic.push(Label::Note, note);
            }
        }
        // The loop may have been a wait for another workgroup, which only this run can show.
        Some(failure) if failure.kind == FailureKind::LoopCut => {
            let stall = run_in_order(setup, body).filter(|it| it.kind == FailureKind::Stall);
            if stall.is_some() {
                ending.failure = stall;
            }
        }
        Some(_) => {}
    }
}

/// This run is not sanitized, since the sanitizer would take each launch for a dispatch of its own.
fn run_in_order(setup: &Setup, body: Body<'_>) -> Option<Failure> {
    tracing::debug!(order = %setup.order, "running again in another order");
    let guard = Arc::new(Guard::new(setup.order, setup.rng.clone()));
    let ordered = Setup {
        passes: Passes {
            probe: Some(Probe::Guard(Arc::clone(&guard))),
            ..Passes::default()
        },
        ..setup.clone()
    };
    let ending = run_with_poison(&ordered, body);
    if let Some(reason) = guard.gap() {
        let headline = format!("its workgroups cannot be run in another order: {reason}");
        return Some(Failure::new(FailureKind::Setup, headline));
    }
    let failure = guard.stop(&setup.device.readback).or(ending.failure)?;
    setup.device.cache.clear();
    Some(failure)
}

/// Whether a case that has failed on a plain device runs again on an instrumented one. Only that has
/// room for a journal beside any bindings, and only its proxy lets a library's shaders print.
pub(super) fn on_an_instrumented_device(failure: &Failure) -> bool {
    let may_be_a_refusal = matches!(
        failure.kind,
        FailureKind::Setup | FailureKind::Test | FailureKind::Validation
    );
    may_be_a_refusal && printing::is_mentioned(&failure.to_string())
}

/// The wrong element for whose stores a case runs again, once so much time is `spent`.
pub(super) fn for_its_stores(ending: &mut Ending, spent: Duration) -> Option<WrongElement> {
    let failure = ending.failure.as_ref()?;
    let wrong = ending.wrong_element.take()?;
    (wrong.is_reported_by(failure) && spent < WORTH_A_STORE).then_some(wrong)
}

/// Runs a case again, and says in its `failure` who has stored the `wrong` element, if that shows.
pub(super) fn name_stores(
    setup: &Setup,
    wrong: &WrongElement,
    failure: &mut Failure,
    body: Body<'_>,
) {
    tracing::debug!("running again with the stores to a wrong element watched");
    let watch = Arc::new(StoreWatch::new(wrong.buffer.size(), wrong.offset));
    let mut watched = setup.without_saving();
    watched.passes = Passes {
        store_watch: Some(Arc::clone(&watch)),
        ..Passes::default()
    };
    // After a race, another element may be the first that is wrong.
    if let Some(again) = run_once(&watched, Attempt::First, body).wrong_element
        && again.is_like(wrong)
        && let Some(stores) = watch.last_stores(&again.buffer, &setup.device.readback)
    {
        failure
            .diagnostic
            .insert_after(&Label::First, Label::Stored, stores);
    }
    // That run may have passed, and left its values behind.
    setup.device.cache.clear();
}

/// Runs a host case as often as its verdict needs.
pub(super) fn run_host_case(setup: &HostSetup, is_timed: bool, body: HostBody<'_>) -> Conclusion {
    let mut ending = host::run_once(setup, body);
    blame_cached_values(&mut ending, "host", || {
        host::run_once(&setup.without_saving(), body)
    });
    rule_out_chance(&mut ending, |number| {
        let other_data = HostSetup {
            rng: setup.rng.other(number),
            ..setup.without_saving()
        };
        host::run_once(&other_data, body)
    });

    let mut timing = None;
    if is_timed && ending.failure.is_none() {
        tracing::debug!("running again to time it");
        let timed_setup = HostSetup {
            is_timed: true,
            ..setup.without_saving()
        };
        timing = timing::conclude_on_host(host::run_once(&timed_setup, body), &mut ending);
    }
    let coverage = setup.has_sanitize_flag.then(|| Coverage {
        reasons: vec![Reason::OnHost],
        ..Coverage::default()
    });
    Conclusion {
        ending,
        coverage,
        timing,
    }
}

/// Like [`run_nested`], on the host.
pub(crate) fn run_nested_on_host(outer: &HostRun, body: HostBody<'_>) -> Option<Failure> {
    let setup = HostSetup {
        is_timed: false,
        ..outer.setup.without_saving()
    };
    setup
        .context
        .hiding_raised(|| host::run_once(&setup, body).failure)
}

/// Runs the body of `must_fail` like a case of its own within `outer`, and gives its failure.
pub(crate) fn run_nested(outer: &Run, body: Body<'_>) -> Option<Failure> {
    outer.context().hiding_raised(|| judge_nested(outer, body))
}

fn judge_nested(outer: &Run, body: Body<'_>) -> Option<Failure> {
    let mut setup = outer.setup.without_saving();
    // A loop that this body cuts must not be taken for the outer case's.
    setup.passes.loop_watch = None;
    let mut ending;
    if let Some(outer_sanitizer) = outer.sanitizer() {
        let mut rules = outer_sanitizer.rules();
        let log;
        (ending, log) = run_nested_sanitized(&setup, &rules, body);
        // Release 0.1.0 counted every load, so a test may have planted one whose value is discarded.
        if ending.failure.is_none() {
            rules.counts_every_load = true;
            (ending, _) = run_nested_sanitized(&setup, &rules, body);
        }
        outer_sanitizer.add_nested(log);
    } else {
        ending = run_with_poison(&setup, body);
    }
    blame_cut_loop(&setup, &mut ending, body);
    ending.failure
}

/// Says so if a case fails only with the values that earlier ones have left in the cache. Its command
/// would then not repeat the failure.
fn blame_cached_values(ending: &mut Ending, handle_name: &str, run_again: impl FnOnce() -> Ending) {
    let may_be_the_cause = ending.activity.used_a_cached_value
        && matches!(
            ending.failure_kind(),
            Some(FailureKind::WrongValue | FailureKind::Test | FailureKind::Validation)
        );
    if !may_be_the_cause {
        return;
    }
    // The failure has emptied the cache.
    tracing::debug!("running again with new cached values");
    let passes_afresh = run_again().failure.is_none();
    if passes_afresh && let Some(failure) = &mut ending.failure {
        let cause = format!(
            "it passes once its `{handle_name}.cached` values are made anew, so an earlier use has \
             changed one: to repeat it, run its whole family with `-j1`"
        );
        failure.diagnostic.push(Label::Cause, cause);
    }
}

/// One result of a smooth function can lie within its tolerance of zero by chance. The pass then
/// stands without a warning if the case also passes on other data, for which zero would not do. A
/// kernel that writes zeros cannot pass that.
fn rule_out_chance(ending: &mut Ending, run_on_other_data: impl Fn(u64) -> Ending) {
    if ending.failure.is_some() || ending.activity.generators == 0 {
        return;
    }
    let began = Instant::now();
    for number in 0..MOST_OTHER_DATA {
        if !ending.warnings.may_be_chance() || began.elapsed() > WORTH_REPEATING {
            return;
        }
        tracing::debug!(number, "running again on other random data");
        let other = run_on_other_data(number);
        if let Some(failure) = other.failure {
            // No seed would repeat it, so it is not made the case's failure.
            let headline = format!(
                "on other random data, the case fails: {}",
                failure.diagnostic.headline
            );
            ending
                .warnings
                .raise(Warning::WeakCheck, Diagnostic::new(headline));
            return;
        }
        ending.warnings.rule_out_chance(&other.warnings);
    }
}

/// Runs a case that has passed again, and times its timed work if it has any.
fn time(setup: &Setup, ending: &mut Ending, body: Body<'_>) -> Option<Timing> {
    tracing::debug!("running again to time it");
    let late_results = Cell::new(None);
    let timed = run_once(&setup.without_saving(), Attempt::Timed, &|run| {
        body(run);
        late_results.set(timing::find_late_results(run));
    });
    timing::conclude(timed, late_results.take(), ending)
}
