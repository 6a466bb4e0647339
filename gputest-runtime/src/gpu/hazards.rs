//! `--sanitize`: running a case with instrumented shaders, and again to explain what they found.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use gputest_metadata::coverage::{Coverage, Reason};
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::{Alarm, Hazard as Kind, Watch};

use super::attempts::{self, Verdict};
use super::case::Gpu;
use super::context::{Context, failure, lock};
use super::sanitize::{COMPILER_FAILED, Inquiry, Sanitizer, State};
use super::scope::Start;
use super::warning::Warning;

/// How often a case is run again for the details: once for all but the other side of a race.
const MOST_RERUNS: usize = 3;

const LOOP_CUT: &str = "the device cut a loop of its instrumented shader short";
const ABANDONED: &str = "the device abandoned invocations at a barrier or in a loop";

/// A kind of fault that `--sanitize` finds.
// Apart from the instrumenter's own, since that crate may change in any release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hazard {
    /// A load through an index that its array, vector or matrix does not have.
    OutOfBoundsLoad,
    /// A store or an atomic update through such an index.
    OutOfBoundsStore,
    /// Two invocations touch one location in workgroup memory, at least one writes, and no barrier
    /// lies between. Or one touches it and returns before a barrier that others pass.
    WorkgroupRace,
    /// The same in a storage buffer, within one dispatch.
    StorageRace,
    /// A read of part of an output or scratch buffer that nothing has written.
    UnwrittenRead,
}

impl Gpu {
    /// Tells `--sanitize` not to look for one kind of fault in this case's later dispatches. Without
    /// the flag it does nothing.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu) {
    /// // The kernel loads a whole tile, and discards what lies past the edge.
    /// gpu.allow(Hazard::OutOfBoundsLoad);
    /// # }
    /// ```
    pub fn allow(&self, hazard: Hazard) {
        let kind = match hazard {
            Hazard::OutOfBoundsLoad => Kind::OutOfBoundsLoad,
            Hazard::OutOfBoundsStore => Kind::OutOfBoundsStore,
            Hazard::WorkgroupRace => Kind::WorkgroupRace,
            Hazard::StorageRace => Kind::StorageRace,
            Hazard::UnwrittenRead => Kind::UnwrittenRead,
        };
        if let Some(sanitizer) = &self.scope.start.sanitizer {
            lock(&sanitizer.0).allowed.insert(kind);
        }
    }

    /// Whether the run has `--sanitize`, so that [`must_fail`](Self::must_fail) catches its faults.
    pub fn is_sanitizing(&self) -> bool {
        self.scope.start.sanitizer.is_some()
    }
}

/// Runs a case. A finding comes before any other failure, which it may well have caused.
pub(super) fn run(start: &Start, body: &dyn Fn(&Gpu)) -> (Verdict, Option<Coverage>) {
    let (mut verdict, mut state) = follow(start, State::default(), body);
    let alarm = state.read_alarm(start, &verdict);
    if state.gaps.contains(LOOP_CUT) && !is_fatal(&verdict) {
        verdict = attempts::run(start, body);
    }
    if !is_fatal(&verdict)
        && let Err(mut found) =
            alarm.and_then(|alarm| state.judge(alarm, start, &BTreeSet::new(), body))
    {
        if let Some(also) = &verdict.failure {
            found.diagnostic.relate(
                gputest_metadata::diagnostic::Relation::OwnChecks,
                also.diagnostic.clone(),
            );
        }
        verdict.failure = Some(found);
    }
    let may_be_endless = state.gaps.contains(LOOP_CUT) || state.gaps.contains(ABANDONED);
    if may_be_endless && verdict.failure.is_none() {
        warn_of_cut_loop(start, &mut verdict, body);
    }
    let dispatches = state.dispatches.len() + state.nested_dispatches;
    let mut reasons: Vec<_> = state.gaps.into_iter().map(Reason::Gap).collect();
    if dispatches == 0 && reasons.is_empty() {
        reasons.push(Reason::NoKernel);
    }
    let coverage = Coverage {
        waived: !reasons.is_empty() && verdict.warnings.is_waived(Warning::NotSanitized),
        sanitized: reasons.is_empty(),
        reasons,
        dispatches,
        allowed: state
            .allowed
            .iter()
            .map(|hazard| format!("{hazard:?}"))
            .collect(),
    };
    (verdict, Some(coverage))
}

/// For a strict run, in which a dispatch that was not sanitized is a warning.
pub(super) fn warn_of_gaps(coverage: &Coverage, verdict: &mut Verdict) {
    if coverage.gaps().next().is_some() {
        let message = format!(
            "the case was not sanitized in full: {}\n  help: if that cannot be helped, call \
             `gpu.waive(Warning::NotSanitized, reason)`",
            coverage.gaps().collect::<Vec<_>>().join("; ")
        );
        verdict.warnings.raise(Warning::NotSanitized, message);
    }
}

/// The instrumentation has loops of its own, so only a run without it shows whose loop was cut.
fn warn_of_cut_loop(start: &Start, verdict: &mut Verdict, body: &dyn Fn(&Gpu)) {
    if let Some(cut) = attempts::find_cut_loop(start, verdict, body) {
        let message = format!(
            "{}\n  help: on a GPU that loop may never end, so check its condition\n  at {}",
            cut.headline(),
            cut.at
        );
        verdict.warnings.raise(Warning::LoopCut, message);
    }
}

/// Whether the driver's compiler failed, at which wgpu gives up the device. That is no fault of the
/// case, which must run again without the sanitizer.
pub(super) fn lost_its_device(coverage: &Coverage) -> bool {
    coverage.gaps().any(|reason| reason == COMPILER_FAILED)
}

/// Runs the body of `must_fail`. One that fails without the flag gives the same report with it.
pub(super) fn run_nested(start: &Start, body: &dyn Fn(&Gpu)) -> Verdict {
    let Some(outer) = &start.sanitizer else {
        return attempts::run(start, body);
    };
    let allowed = lock(&outer.0).allowed.clone();
    let inherited = State::new(allowed.clone(), None);
    let (mut verdict, mut state) = follow(start, inherited, body);
    let alarm = state.read_alarm(start, &verdict);
    let judge = |alarm| state.judge(alarm, start, &allowed, body);
    verdict.failure = verdict.failure.or_else(|| alarm.and_then(judge).err());
    let mut outer = lock(&outer.0);
    outer.nested_dispatches += state.dispatches.len() + state.nested_dispatches;
    outer.gaps.append(&mut state.gaps);
    verdict
}

fn is_fatal(verdict: &Verdict) -> bool {
    verdict.failure.as_ref().is_some_and(attempts::ends_device)
}

fn follow(start: &Start, state: State, body: &dyn Fn(&Gpu)) -> (Verdict, State) {
    let sanitizer = Arc::new(Sanitizer(Mutex::new(state)));
    let start = Start {
        sanitizer: Some(Arc::clone(&sanitizer)),
        ..start.clone()
    };
    let verdict = attempts::run(&start, body);
    (verdict, sanitizer.finish())
}

impl State {
    /// Reads what the dispatches left, and notes what they could not check.
    fn read_alarm(&mut self, start: &Start, verdict: &Verdict) -> Result<Alarm, Failure> {
        let mut words = [0; 4];
        if let Some(buffer) = self.alarm.as_ref().filter(|_| !is_fatal(verdict)) {
            read(&start.device.context, buffer, &mut words)?;
        }
        let alarm = Alarm::read(words);
        // A dispatch that wgpu refused has not run.
        let all_ran = !is_fatal(verdict)
            && verdict
                .failure
                .as_ref()
                .is_none_or(|it| it.kind != FailureKind::Validation);
        let abandoned = all_ran && alarm.ended != self.ending;
        let gaps = [
            (abandoned, ABANDONED),
            (
                alarm.blind,
                "an invocation passed more barriers than can be counted",
            ),
            (
                alarm.split_barrier,
                "only some lanes of a subgroup passed a subgroup barrier",
            ),
            (
                alarm.skipped_barrier,
                "a workgroup's invocations passed different numbers of barriers",
            ),
            (
                alarm.atomic_start,
                "one dispatch initializes and reads an output with atomics",
            ),
            (alarm.loop_cut, LOOP_CUT),
        ];
        self.gaps.extend(
            gaps.iter()
                .filter(|(holds, _)| *holds)
                .map(|&(_, gap)| gap.to_owned()),
        );
        Ok(alarm)
    }

    /// Fails if a dispatch raised the alarm. `allowed` is what the run started with.
    fn judge(
        &self,
        alarm: Alarm,
        start: &Start,
        allowed: &BTreeSet<Kind>,
        body: &dyn Fn(&Gpu),
    ) -> Result<(), Failure> {
        let Some((dispatch, site)) = alarm.fault else {
            return Ok(());
        };
        let Some((instrumented, at)) = self.dispatches.get(dispatch) else {
            let message = "a kernel overwrote the sanitizer's own memory";
            return Err(failure(FailureKind::Sanitizer, message));
        };
        let report = explain(start, allowed, dispatch, body)?;
        let report = report.unwrap_or_else(|| instrumented.program.unexplained(site));
        Err(failure(
            FailureKind::Sanitizer,
            format!("{report}\n  at {at}"),
        ))
    }
}

/// Runs the case again, with one dispatch recording all that goes wrong in it.
fn explain(
    start: &Start,
    allowed: &BTreeSet<Kind>,
    dispatch: usize,
    body: &dyn Fn(&Gpu),
) -> Result<Option<String>, Failure> {
    let start = Start {
        save_buffers: None,
        ..start.clone()
    };
    let (mut report, mut watch) = (None, Watch::default());
    for _ in 0..MOST_RERUNS {
        let inquiry = Some(Inquiry {
            dispatch,
            watch: watch.clone(),
            answer: None,
        });
        let state = State::new(allowed.clone(), inquiry);
        let (verdict, state) = follow(&start, state, body);
        verdict
            .failure
            .filter(attempts::ends_device)
            .map_or(Ok(()), Err)?;
        let answer = state.inquiry.and_then(|inquiry| inquiry.answer);
        let Some((instrumented, plan, buffer)) = answer else {
            continue;
        };
        let mut words = vec![0; buffer.size() as usize / 4];
        read(&start.device.context, &buffer, &mut words)?;
        let findings = instrumented.program.findings(&plan, &watch, &words);
        if findings.is_empty() {
            continue;
        }
        report = Some(findings.to_string());
        let Some(next) = findings.watch() else { break };
        watch = next;
    }
    Ok(report)
}

fn read(context: &Context, buffer: &wgpu::Buffer, words: &mut [u32]) -> Result<(), Failure> {
    let into: &mut [u8] = bytemuck::cast_slice_mut(words);
    let source = [(buffer, 0..into.len())];
    let mut sink = |_, at: usize, bytes: &[u8]| into[at..][..bytes.len()].copy_from_slice(bytes);
    // This is outside the case, where nothing else would catch a panic in wgpu.
    super::panics::catch(|| context.read(&source, &mut sink))
        .unwrap_or_else(|why| Err(failure(FailureKind::DeviceLost, why)))
}
