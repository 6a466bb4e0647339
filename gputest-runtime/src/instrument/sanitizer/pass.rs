//! One dispatch under the sanitizer.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::Failure;
use gputest_sanitizer::{Alarm, Bound, Hazard, Options, Oversized, Pass, Plan, Watch};

use super::compile::{Sanitized, SanitizedPipelines};
use super::gap::Gap;
use super::limits;
use super::log::{Details, Log, Submitted};
use super::shadow::Shadow;
use crate::device::{Context, upload};
use crate::dispatch::{self, Binding, BufferRange, Command, Contents, Dispatch, Resource};
use crate::support::lock;

/// The kinds of fault that are given up, in this order, when their shadow memory does not fit.
const DISPENSABLE: [Hazard; 2] = [Hazard::StorageRace, Hazard::UnwrittenRead];

/// Follows the dispatches of one run of a test.
#[derive(Default)]
pub(crate) struct Sanitizer(Mutex<State>);

#[derive(Default)]
struct State {
    log: Log,
    shadow: Shadow,
    question: Option<Question>,
}

/// In a rerun, the dispatch that is to record its details.
struct Question {
    dispatch: usize,
    watch: Watch,
}

/// An instrumented pipeline, with the layout of its shadow memory for one dispatch.
struct Planned {
    sanitized: Arc<Sanitized>,
    plan: Plan,
}

impl Sanitizer {
    /// One that does not look for the `allowed` kinds of fault.
    pub fn new(allowed: BTreeSet<Hazard>) -> Self {
        let log = Log {
            allowed,
            ..Log::default()
        };
        Self(Mutex::new(State {
            log,
            ..State::default()
        }))
    }

    /// Has the instrumented dispatch with this number record all that goes wrong in it.
    pub fn explaining(self, dispatch: usize, watch: Watch) -> Self {
        lock(&self.0).question = Some(Question { dispatch, watch });
        self
    }

    /// Stops looking for one kind of fault.
    pub fn allow(&self, hazard: Hazard) {
        lock(&self.0).log.allowed.insert(hazard);
    }

    pub fn allowed(&self) -> BTreeSet<Hazard> {
        lock(&self.0).log.allowed.clone()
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

    /// Gives all that the dispatches left, and frees their shadow memory.
    pub fn finish(&self) -> Log {
        std::mem::take(&mut *lock(&self.0)).log
    }

    /// Submits the dispatch instrumented. Gives `false` if it is empty, or if that cannot be done,
    /// and then notes why.
    pub(in crate::instrument) fn submit(
        &self,
        context: &Context,
        dispatch: &Dispatch,
        pipelines: &SanitizedPipelines,
    ) -> Result<bool, Failure> {
        limits::check_bindings(dispatch, &context.limits)?;
        if dispatch.workgroups.are_none() {
            return Ok(false);
        }
        let mut state = lock(&self.0);
        match state.prepare(context, dispatch, pipelines)? {
            Ok(planned) => {
                state.submit(context, dispatch, planned)?;
                Ok(true)
            }
            Err(gap) => {
                state.log.add_gap(gap);
                state.lose_outputs(dispatch, |_| true);
                Ok(false)
            }
        }
    }
}

impl State {
    /// The question that the next instrumented dispatch is to answer, if any.
    fn next_question(&self) -> Option<&Question> {
        self.question
            .as_ref()
            .filter(|question| question.dispatch == self.log.dispatches.len())
    }

    /// Instruments and plans a dispatch, or says why it must run as it is.
    fn prepare(
        &mut self,
        context: &Context,
        dispatch: &Dispatch,
        pipelines: &SanitizedPipelines,
    ) -> Result<Result<Planned, Gap>, Failure> {
        if self.log.dispatches.len() == Alarm::MOST_DISPATCHES {
            return Ok(Err(Gap::TooManyDispatches));
        }
        let Some(workgroups) = dispatch.workgroups.counts() else {
            return Ok(Err(Gap::IndirectDispatch));
        };
        let mut options = self.options(context, dispatch);
        if options.allows_everything() {
            return Ok(Err(Gap::AllowsEverything));
        }
        self.note_gaps_in_bindings(dispatch);

        let buffers = describe_buffers(dispatch);
        let device_limits = context.device.limits();
        let room = device_limits
            .max_storage_buffer_binding_size
            .min(device_limits.max_buffer_size);
        let mut dispensable = DISPENSABLE.into_iter();
        loop {
            let sanitized = match pipelines.get(context, &dispatch.kernel.entry_point, &options) {
                Ok(Ok(sanitized)) => sanitized,
                Ok(Err(gap)) => return Ok(Err(gap)),
                Err(failure) => {
                    if context.loss().is_some() {
                        self.log.add_gap(Gap::CompilerFailed);
                    }
                    return Err(failure);
                }
            };
            let cause = match sanitized.program.plan(workgroups, &buffers, room) {
                Ok(plan) => {
                    if sanitized.program.trusts_subgroup_barriers {
                        self.log.add_gap(Gap::TrustsSubgroupBarrier);
                    }
                    let records_writes = !options.allowed.contains(&Hazard::UnwrittenRead);
                    self.lose_outputs(dispatch, |range| !records_writes || !range.is_whole());
                    return Ok(Ok(Planned { sanitized, plan }));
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

    fn options(&self, context: &Context, dispatch: &Dispatch) -> Options {
        let followed = dispatch
            .buffers()
            .filter(|(_, range)| self.shadow.follows(range));
        Options {
            pass: if self.next_question().is_some() {
                Pass::Explain
            } else {
                Pass::Detect
            },
            allowed: self.log.allowed.clone(),
            outputs: followed
                .map(|(variable, _)| variable.place.into())
                .collect(),
            subgroups: context.device.features().contains(wgpu::Features::SUBGROUP),
        }
    }

    /// Notes the faults that the way in which buffers are bound would hide.
    fn note_gaps_in_bindings(&mut self, dispatch: &Dispatch) {
        let seeks_races = !self.log.allowed.contains(&Hazard::StorageRace);
        let seeks_unwritten_reads = !self.log.allowed.contains(&Hazard::UnwrittenRead);
        for (variable, range) in dispatch.buffers() {
            let has_alias = || {
                dispatch.buffers().any(|(other, other_range)| {
                    other.place != variable.place && other_range.overlaps(range)
                })
            };
            if seeks_races && variable.is_writable && has_alias() {
                self.log.add_gap(Gap::AliasedBuffers);
            }
            if seeks_unwritten_reads && variable.is_read {
                match range.contents {
                    Contents::Unknown => self.log.add_gap(Gap::ReadsExposedOutput),
                    Contents::StartedUnwritten if !range.is_whole() => {
                        self.log.add_gap(Gap::ReadsPartOfOutput)
                    }
                    Contents::StartedUnwritten if self.shadow.was_written_in_part(range) => {
                        self.log.add_gap(Gap::ReadsOutputWrittenInPart)
                    }
                    Contents::StartedUnwritten | Contents::Defined => {}
                }
            }
        }
    }

    /// Stops following those buffers that the dispatch can write, and whose writes are `unseen`.
    fn lose_outputs(&mut self, dispatch: &Dispatch, unseen: impl Fn(&BufferRange) -> bool) {
        for (variable, range) in dispatch.buffers() {
            if variable.is_writable && unseen(range) {
                self.shadow.lose(range);
            }
        }
    }

    fn submit(
        &mut self,
        context: &Context,
        dispatch: &Dispatch,
        planned: Planned,
    ) -> Result<(), Failure> {
        let size = planned.sanitized.program.findings_size();
        let mut watch = Watch::default();
        let findings;
        if let Some(question) = self.next_question() {
            watch = question.watch.clone();
            findings = upload::zeroed(context, size)?;
            self.log.details = Some(Details {
                sanitized: Arc::clone(&planned.sanitized),
                plan: planned.plan.clone(),
                watch: watch.clone(),
                findings: findings.clone(),
            });
        } else if let Some(alarm) = &self.log.alarm {
            findings = alarm.clone();
        } else {
            findings = upload::zeroed(context, size)?;
            self.log.alarm = Some(findings.clone());
        }
        context.catching_errors(|| self.launch(context, dispatch, &planned, &findings, &watch))?;
        self.log.expected_endings = self.log.expected_endings.wrapping_add(planned.plan.ending);
        self.log.dispatches.push(Submitted {
            sanitized: planned.sanitized,
            uniforms: dispatch.uniforms.clone(),
            caller: dispatch.caller,
        });
        Ok(())
    }

    /// Sets the shadow memory up, runs the dispatch in as many launches as that has room for, and
    /// keeps what it has written.
    fn launch(
        &mut self,
        context: &Context,
        dispatch: &Dispatch,
        planned: &Planned,
        findings: &wgpu::Buffer,
        watch: &Watch,
    ) -> Result<(), Failure> {
        let Planned { sanitized, plan } = planned;
        let memory = self.shadow.memory(context, plan.size)?;
        // Each output's bits, with the offset in `memory` at which this dispatch has them.
        let mut written = Vec::new();
        for (identity, bytes) in &plan.written {
            if let Some((_, range)) = dispatch.buffers().nth(*identity) {
                let bits = self
                    .shadow
                    .written(context, &range.buffer, bytes.end - bytes.start)?;
                written.push((bits, bytes.start));
            }
        }

        let places = sanitized.program.bindings;
        for (number, words) in plan.launches(self.log.dispatches.len(), watch).enumerate() {
            let words = bytemuck::cast_slice(&words);
            let params = upload::with_data(context, words, words.len())?;
            let preparation = context.encode(|encoder| {
                if number == 0 {
                    encoder.clear_buffer(&memory, 0, Some(plan.size));
                    for (bits, offset) in &written {
                        encoder.copy_buffer_to_buffer(bits, 0, &memory, *offset, bits.size());
                    }
                } else {
                    let bytes = &plan.per_launch;
                    encoder.clear_buffer(&memory, bytes.start, Some(bytes.end - bytes.start));
                }
            });
            let added = [
                (places.params, &params),
                (places.shadow, &memory),
                (places.findings, findings),
            ];
            let added = added.map(|(place, buffer)| Binding {
                place: place.into(),
                resource: Resource::Buffer(BufferRange::whole(buffer.clone())),
            });
            let command = Command::new(context, dispatch, &sanitized.pipeline, &added);
            context
                .queue
                .submit([preparation, dispatch::encode(context, [&command], None)]);
        }

        if !written.is_empty() {
            context.submit(|encoder| {
                for (bits, offset) in &written {
                    encoder.copy_buffer_to_buffer(&memory, *offset, bits, 0, bits.size());
                }
            });
        }
        Ok(())
    }
}

/// The dispatch's buffers as the planner wants them. The identity of each is the position, among
/// [`Dispatch::buffers`], of the first that is the same range.
fn describe_buffers(dispatch: &Dispatch) -> Vec<Bound> {
    let mut described = Vec::new();
    for (position, (variable, range)) in dispatch.buffers().enumerate() {
        let first = dispatch
            .buffers()
            .position(|(_, other)| other.buffer == range.buffer && other.bytes == range.bytes);
        described.push(Bound {
            binding: variable.place.into(),
            bytes: range.size(),
            filled: range.data_size,
            identity: first.unwrap_or(position),
        });
    }
    described
}
