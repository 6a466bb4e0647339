//! Deciding how each dispatch of a run is sanitized.

use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::{Alarm, Hazard, Options, Oversized, Pass, Watch};

use super::compile::SanitizedPipelines;
use super::gap::Gap;
use super::launch::{Planned, Recording, describe_resources};
use super::log::{Details, Log, Occurrence, Submitted};
use super::misuse;
use super::rules::Rules;
use super::shadow::Shadow;
use crate::device::{Context, Readback};
use crate::dispatch::{BufferRange, Contents, Dispatch};
use crate::instrument::findings::FindingsBuffer;
use crate::support::lock;

/// The kinds of fault that are given up, in this order, when their shadow memory does not fit.
const DISPENSABLE: [Hazard; 2] = [Hazard::StorageRace, Hazard::UnwrittenRead];

/// Follows the dispatches of one run of a test, on all of its devices.
#[derive(Default)]
pub(crate) struct Sanitizer(Mutex<State>);

#[derive(Default)]
struct State {
    log: Log,
    shadows: Shadows,
    question: Option<Question>,
}

#[derive(Default)]
struct Shadows(Vec<(wgpu::Device, Shadow)>);

/// In a rerun, the dispatch that is to record its details.
struct Question {
    dispatch: Occurrence,
    watch: Watch,
}

impl Sanitizer {
    pub fn new(rules: Rules) -> Self {
        let mut state = State::default();
        state.log.rules = rules;
        Self(Mutex::new(state))
    }

    /// Has one dispatch record all that goes wrong in it.
    pub fn explaining(self, dispatch: Occurrence, watch: Watch) -> Self {
        lock(&self.0).question = Some(Question { dispatch, watch });
        self
    }

    /// Changes what the later dispatches are checked for.
    pub fn change_rules(&self, change: impl FnOnce(&mut Rules)) {
        change(&mut lock(&self.0).log.rules);
    }

    pub fn rules(&self) -> Rules {
        lock(&self.0).log.rules.clone()
    }

    pub fn add_gap(&self, gap: Gap) {
        lock(&self.0).log.add_gap(gap);
    }

    /// Counts the dispatches and gaps of a body that ran within this one's.
    pub fn add_nested(&self, nested: Log) {
        let log = &mut lock(&self.0).log;
        log.nested_dispatches += nested.dispatch_count();
        for gap in nested.gaps {
            log.add_gap(gap);
        }
    }

    /// Reads what has been found on the device of `readback`, which is about to be destroyed.
    pub fn save_findings(&self, readback: &Readback) {
        lock(&self.0).log.save_findings(readback);
    }

    /// Gives all that the dispatches left, and frees their shadow memory.
    pub fn finish(&self) -> Log {
        std::mem::take(&mut *lock(&self.0)).log
    }

    /// Encodes the dispatch instrumented. Gives `false` if it is empty, or if that cannot be done,
    /// and then notes why.
    pub(in crate::instrument) fn encode(
        &self,
        context: &Arc<Context>,
        encoder: &mut wgpu::CommandEncoder,
        dispatch: &Dispatch,
        pipelines: &SanitizedPipelines,
    ) -> Result<bool, Failure> {
        let mut state = lock(&self.0);
        let options = state.log.rules.options(&dispatch.entry_point);
        state.log.note_allowances(&dispatch.entry_point.shader);
        if let Some(report) = misuse::find(dispatch, &options, &context.limits) {
            state
                .log
                .add_misuse(dispatch.failure(FailureKind::Sanitizer, report));
        }
        if dispatch.workgroups.are_none() || dispatch.workgroups.exceed(&context.limits) {
            return Ok(false);
        }
        match state.prepare(context, dispatch, options, pipelines)? {
            Ok(planned) => {
                state.encode(context, encoder, planned)?;
                Ok(true)
            }
            Err(gap) => {
                state.log.add_gap(gap);
                state.lose_outputs(context, dispatch);
                Ok(false)
            }
        }
    }

    /// Encodes the marking of `range` as written, which the host or a copy from `source` has done.
    pub(in crate::instrument) fn note_write(
        &self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        range: &BufferRange,
        source: Option<&BufferRange>,
        pipelines: &SanitizedPipelines,
    ) -> Result<(), Failure> {
        let mut state = lock(&self.0);
        let shadow = state.shadows.of(context);
        let source = source.filter(|source| source.contents != Contents::Defined);
        if source.is_some_and(|source| !shadow.follows(source)) {
            shadow.lose(range);
        }
        if shadow.follows(range) && !range.bytes.is_empty() {
            let pipeline = pipelines.marking(context)?;
            shadow
                .marking(context, pipeline, range, source)?
                .encode(encoder);
        }
        Ok(())
    }
}

impl Shadows {
    fn of(&mut self, context: &Context) -> &mut Shadow {
        let known = self
            .0
            .iter()
            .position(|(device, _)| *device == context.device);
        let position = known.unwrap_or_else(|| {
            self.0.push((context.device.clone(), Shadow::default()));
            self.0.len() - 1
        });
        &mut self.0[position].1
    }
}

impl State {
    /// The question that `dispatch` is to answer, if any.
    fn question_for(&self, dispatch: &Dispatch) -> Option<&Question> {
        let key = &dispatch.entry_point.key;
        self.question.as_ref().filter(|question| {
            question.dispatch.entry_point == *key
                && self.log.details.is_none()
                && question.dispatch.earlier == self.log.count_of(key, self.log.dispatches.len())
        })
    }

    /// Instruments and plans a dispatch, or says why it must run as it is.
    fn prepare<'a>(
        &mut self,
        context: &Context,
        dispatch: &'a Dispatch,
        mut options: Options,
        pipelines: &SanitizedPipelines,
    ) -> Result<Result<Planned<'a>, Gap>, Failure> {
        if self.log.dispatches.len() == Alarm::MOST_DISPATCHES {
            return Ok(Err(Gap::TooManyDispatches));
        }
        let Some(workgroups) = dispatch.workgroups.counts() else {
            return Ok(Err(Gap::IndirectDispatch));
        };
        if options.allows_everything() {
            return Ok(Err(Gap::AllowsEverything));
        }
        self.complete_options(context, dispatch, &mut options);
        self.note_gaps_in_bindings(context, dispatch, &options);

        let resources = describe_resources(dispatch);
        let device_limits = context.device.limits();
        let room = device_limits
            .max_storage_buffer_binding_size
            .min(device_limits.max_buffer_size);
        let mut dispensable = DISPENSABLE.into_iter();
        loop {
            let sanitized = match pipelines.get(context, &dispatch.entry_point, &options) {
                Ok(Ok(sanitized)) => sanitized,
                Ok(Err(gap)) => return Ok(Err(gap)),
                Err(failure) => {
                    if context.loss().is_some() {
                        self.log.add_gap(Gap::CompilerFailed);
                    }
                    return Err(failure);
                }
            };
            let cause = match sanitized.program.plan(workgroups, &resources, room) {
                Ok(plan) => {
                    if sanitized.program.trusts_subgroup_barriers {
                        self.log.add_gap(Gap::TrustsSubgroupBarrier);
                    }
                    if sanitized.program.misses_texture_races {
                        self.log.add_gap(Gap::TextureArgument);
                    }
                    if options.allowed.contains(&Hazard::UnwrittenRead) {
                        self.lose_outputs(context, dispatch);
                    }
                    return Ok(Ok(Planned {
                        dispatch,
                        sanitized,
                        plan,
                    }));
                }
                Err(cause) => cause,
            };
            // Try again with less to look for, if it is memory that is lacking.
            let hazard = match dispensable.next() {
                Some(hazard) if matches!(cause, Oversized::Shadow(_)) => hazard,
                _ => return Ok(Err(Gap::Oversized(cause))),
            };
            if options.allowed.insert(hazard) {
                self.log.add_gap(Gap::NoRoomFor(hazard, cause));
            }
        }
    }

    /// Adds what depends on this dispatch and its device to what the rules have said.
    fn complete_options(&mut self, context: &Context, dispatch: &Dispatch, options: &mut Options) {
        if let Some(question) = self.question_for(dispatch) {
            options.suspects = Some(question.dispatch.suspects);
            options.pass = Pass::Explain;
        }
        let shadow = self.shadows.of(context);
        for (variable, range) in dispatch.buffers() {
            if shadow.follows(range) {
                options.outputs.push(variable.place.into());
            }
        }
        options.subgroups = context.device.features().contains(wgpu::Features::SUBGROUP);
    }

    /// Notes the faults that the way in which resources are bound would hide.
    fn note_gaps_in_bindings(&mut self, context: &Context, dispatch: &Dispatch, options: &Options) {
        for pair in misuse::aliases(dispatch) {
            // Unless it is allowed, such a pair is a finding.
            if misuse::is_allowed(options, Hazard::AliasedBindings, pair)
                && !misuse::is_allowed(options, Hazard::StorageRace, pair)
            {
                self.log.add_gap(Gap::AliasedBuffers);
            }
        }
        // A case that allows unwritten reads has lost its outputs on purpose.
        if options.allowed.contains(&Hazard::UnwrittenRead) {
            return;
        }
        let shadow = self.shadows.of(context);
        for (variable, range) in dispatch.buffers() {
            if variable.is_read && range.contents != Contents::Defined && !shadow.follows(range) {
                self.log.add_gap(Gap::ReadsUnfollowedOutput);
            }
        }
    }

    /// Stops following the buffers that the dispatch can write, since its writes are not recorded.
    fn lose_outputs(&mut self, context: &Context, dispatch: &Dispatch) {
        let shadow = self.shadows.of(context);
        for (variable, range) in dispatch.buffers() {
            if variable.is_written {
                shadow.lose(range);
            }
        }
    }

    fn encode(
        &mut self,
        context: &Arc<Context>,
        encoder: &mut wgpu::CommandEncoder,
        planned: Planned<'_>,
    ) -> Result<(), Failure> {
        let Planned {
            dispatch,
            sanitized,
            plan,
        } = &planned;
        let size = sanitized.program.findings_size();
        let watch = self
            .question_for(dispatch)
            .map(|question| question.watch.clone());
        let findings = if let Some(watch) = &watch {
            let details = self.log.details.insert(Details {
                entry_point: Arc::clone(&dispatch.entry_point),
                sanitized: Arc::clone(sanitized),
                plan: plan.clone(),
                watch: watch.clone(),
                findings: FindingsBuffer::new(context, size)?,
            });
            details.findings.buffer.clone()
        } else {
            let alarm = self.log.alarm_on(context)?;
            alarm.expected_endings = alarm.expected_endings.wrapping_add(plan.ending);
            alarm.findings.buffer.clone()
        };
        let recording = Recording {
            number: self.log.dispatches.len(),
            findings,
            watch: watch.unwrap_or_default(),
        };
        planned.encode(context, encoder, self.shadows.of(context), &recording)?;
        self.log.dispatches.push(Submitted {
            entry_point: Arc::clone(&dispatch.entry_point),
            sanitized: Arc::clone(sanitized),
            uniforms: dispatch.uniforms.clone(),
            caller: dispatch.caller,
        });
        Ok(())
    }
}
