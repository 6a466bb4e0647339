//! Running a case under the sanitizer, and again to explain its alarm.

use std::sync::Arc;

use gputest_metadata::diagnostic::{Diagnostic, Relation};
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::Watch;

use super::loops::find_cut_loop;
use super::poison::run_with_poison;
use crate::device::ends_device;
use crate::instrument::sanitizer::{Fault, Gap, Log, Occurrence, Rules, Sanitizer};
use crate::ledger::Warning;
use crate::run::once::{Body, Ending};
use crate::run::setup::Setup;

/// How often a case runs again for the sanitizer's details. Once is enough for all but a race.
const MOST_EXPLAINING_RUNS: usize = 3;

/// A test that fails by chance keeps to the pattern of so many turns less than once in a million times.
const TURNS_ON_EACH_DEVICE: usize = 10;

/// Runs a case under the sanitizer. A fault comes before any other failure, which it may have caused.
pub(super) fn run_and_report_faults(setup: &Setup, body: Body<'_>) -> (Ending, Log) {
    let rules = Rules::from_config(&setup.sanitize_rules);
    let (mut ending, mut log) = run_sanitized(setup, Sanitizer::new(rules.clone()), body);
    let alarm = read_alarm(setup, &ending, &mut log);
    if log.has_gap(&Gap::LoopCut) && !ending.ended_the_device() {
        tracing::debug!("running again without the sanitizer, whose loops were cut short");
        ending = run_with_poison(setup, body);
    }
    if !ending.ended_the_device()
        && let Some(mut fault) = report_alarm(setup, &log, alarm, &rules, body)
    {
        if let Some(own) = ending.failure.take() {
            fault.diagnostic.relate(Relation::OwnChecks, own.diagnostic);
        }
        ending.failure = Some(fault);
    }

    // The instrumentation has loops of its own, so only a run without it shows whose loop was cut.
    let may_be_endless = log.has_gap(&Gap::LoopCut) || log.has_gap(&Gap::AbandonedInvocations);
    if may_be_endless
        && ending.failure.is_none()
        && let Some(cut) = find_cut_loop(setup, &ending, body)
    {
        let warning = cut
            .diagnostic()
            .help("on a GPU that loop may never end, so check its condition");
        ending.warnings.raise(Warning::LoopCut, warning);
    }
    (ending, log)
}

pub(super) fn run_nested_sanitized(setup: &Setup, rules: &Rules, body: Body<'_>) -> (Ending, Log) {
    let (mut ending, mut log) = run_sanitized(setup, Sanitizer::new(rules.clone()), body);
    let alarm = read_alarm(setup, &ending, &mut log);
    // A body that fails without the flag gives the same failure with it.
    if ending.failure.is_none() {
        ending.failure = report_alarm(setup, &log, alarm, rules, body);
    }
    (ending, log)
}

/// A proxy has no `as_hal` or ray tracing, and cannot tell when a library misses those. So a case that
/// panics on it stands as not sanitized if it passes on the real device. The two take turns many times,
/// so that a test which fails only now and then is not taken for such a case.
pub(super) fn try_real_device(
    setup: &mut Setup,
    ending: &Ending,
    body: Body<'_>,
) -> Option<(Ending, Log)> {
    let failure = ending.failure.as_ref()?;
    if failure.kind != FailureKind::Test || !ending.activity.had_the_device {
        return None;
    }
    let on_proxy = setup.without_saving();
    let again = run_with_poison(&on_proxy, body).failure?;
    if again.diagnostic.headline != failure.diagnostic.headline {
        return None;
    }
    tracing::debug!("running again on the real device");
    let real = Setup {
        needs_real_device: true,
        ..setup.clone()
    };
    // The test may keep objects of the real device, which the next case could not use on the proxy.
    real.device.context.spoil();
    for _ in 0..TURNS_ON_EACH_DEVICE {
        let passes_on_real = run_with_poison(&real, body).failure.is_none();
        real.device.cache.clear();
        if !passes_on_real || run_with_poison(&on_proxy, body).failure.is_none() {
            return None;
        }
    }
    let (real_ending, mut log) = run_and_report_faults(&real, body);
    log.add_gap(Gap::NeedsRealDevice);
    *setup = real;
    Some((real_ending, log))
}

fn run_sanitized(setup: &Setup, sanitizer: Sanitizer, body: Body<'_>) -> (Ending, Log) {
    let sanitizer = Arc::new(sanitizer);
    let mut setup = setup.clone();
    setup.passes.sanitizer = Some(Arc::clone(&sanitizer));
    let ending = run_with_poison(&setup, body);
    (ending, sanitizer.finish())
}

fn read_alarm(setup: &Setup, ending: &Ending, log: &mut Log) -> Result<Option<Fault>, Failure> {
    if ending.ended_the_device() {
        return Ok(None);
    }
    // A dispatch that wgpu refused has not run.
    let all_ran = ending.failure_kind() != Some(FailureKind::Validation);
    log.read_alarm(&setup.device.readback, all_ran)
}

/// The failure for an alarm, if it was raised. `rules` are what the run of `log` started with.
fn report_alarm(
    setup: &Setup,
    log: &Log,
    alarm: Result<Option<Fault>, Failure>,
    rules: &Rules,
    body: Body<'_>,
) -> Option<Failure> {
    let fault = match alarm {
        Ok(fault) => fault?,
        Err(failure) => {
            setup.device.cache.clear();
            return Some(failure);
        }
    };
    let explained = explain(
        &setup.without_saving(),
        &log.dispatch_of(fault),
        rules,
        body,
    );
    // As after any other failure, a cached value may have been left broken.
    setup.device.cache.clear();
    match explained {
        Ok(report) => Some(log.failure(fault, report)),
        Err(failure) => Some(failure),
    }
}

/// Runs the case again, with one dispatch recording all that goes wrong in it.
fn explain(
    setup: &Setup,
    dispatch: &Occurrence,
    rules: &Rules,
    body: Body<'_>,
) -> Result<Option<Diagnostic>, Failure> {
    let mut report = None;
    let mut watch = Watch::default();
    let mut needs_fresh_values = false;
    for _ in 0..MOST_EXPLAINING_RUNS {
        tracing::debug!("running again to explain a fault");
        let sanitizer = Sanitizer::new(rules.clone()).explaining(dispatch.clone(), watch.clone());
        let (ending, log) = run_sanitized(setup, sanitizer, body);
        if let Some(fatal) = ending.failure.filter(ends_device) {
            return Err(fatal);
        }
        let Some(explanation) = log.read_explanation(&setup.device.readback)? else {
            // A race need not show in every run. Or the dispatch was in the making of a cached value.
            setup.device.cache.clear();
            needs_fresh_values = true;
            continue;
        };
        report = Some(explanation.report);
        match explanation.next_watch {
            Some(next) => watch = next,
            None => break,
        }
        if needs_fresh_values {
            setup.device.cache.clear();
        }
    }
    Ok(report)
}
