//! Bounding the loops of a case's dispatches, and running their workgroups in a chosen order.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::observed::Observed;
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::variation::Order;
use gputest_sanitizer::probes::{self, GuardOptions, MOST_ROUNDS, Stop};

use super::order;
use super::rewritten::{Probed, Rewrite, Rewritten, RewrittenPipelines};
use crate::check::Rng;
use crate::device::{Context, Readback, upload};
use crate::dispatch::{Binding, Dispatch, Workgroups};
use crate::instrument::findings::FindingsBuffer;
use crate::reflect::{EntryPoint, EntryPointKey};
use crate::support::{Caller, lock};

/// A search takes no more numbers than this from a case's shaders.
const MOST_CONSTANTS: usize = 64;

/// Follows the dispatches of one case, on all of its devices.
pub(crate) struct Guard {
    order: Order,
    state: Mutex<State>,
}

struct State {
    /// It shuffles workgroups.
    rng: Rng,
    /// One for each device.
    flags: Vec<FindingsBuffer>,
    /// Each launch so far, by its number.
    launches: Vec<Launched>,
    seen: HashSet<EntryPointKey>,
    constants: BTreeSet<u64>,
    bound_bytes: u64,
    most_workgroups: u64,
    gap: Option<String>,
}

struct Launched {
    entry_point: Arc<EntryPoint>,
    first: [u32; 3],
    all: [u32; 3],
    caller: Option<Caller>,
}

impl Guard {
    pub fn new(order: Order, rng: Rng) -> Self {
        let state = State {
            rng,
            flags: Vec::new(),
            launches: Vec::new(),
            seen: HashSet::new(),
            constants: BTreeSet::new(),
            bound_bytes: 0,
            most_workgroups: 0,
            gap: None,
        };
        Self {
            order,
            state: Mutex::new(state),
        }
    }

    pub(super) fn apply(
        &self,
        context: &Arc<Context>,
        dispatch: &Dispatch,
        pipelines: &RewrittenPipelines,
    ) -> Result<Option<Probed>, Failure> {
        let mut state = lock(&self.state);
        state.observe(dispatch);
        let counts = dispatch.workgroups.counts();
        let to_reorder = counts.filter(|&all| self.order != Order::Any && all != [1; 3]);
        if !dispatch.entry_point.shader.has_loop && to_reorder.is_none() {
            return Ok(None);
        }
        let options = GuardOptions {
            watches_driver: context.cuts_loops,
            takes_launches: to_reorder.is_some(),
        };
        let rewrite = Rewrite::Guard(options);
        let rewritten = match pipelines.get(context, &dispatch.entry_point, rewrite)? {
            Ok(rewritten) => rewritten,
            Err(reason) => {
                state.gap.get_or_insert(reason);
                return Ok(None);
            }
        };

        let flags = state.flags_on(context)?;
        let whole = rewritten.dispatch(dispatch, flags, dispatch.workgroups.clone());
        let dispatches = match to_reorder {
            Some(all) => state.in_launches(context, &rewritten, &whole, all, self.order)?,
            None => vec![whole],
        };
        Ok(Some(Probed {
            rewritten,
            dispatches,
        }))
    }

    pub(super) fn add_gap(&self, reason: String) {
        lock(&self.state).gap.get_or_insert(reason);
    }

    pub(super) fn save(&self, readback: &Readback) {
        for flags in &mut lock(&self.state).flags {
            flags.save(readback);
        }
    }

    /// Why some dispatch has run as it was written, although it needed the guard.
    pub fn gap(&self) -> Option<String> {
        lock(&self.state).gap.clone()
    }

    /// The bytes of all the buffers of all the dispatches so far.
    pub fn bound_bytes(&self) -> u64 {
        lock(&self.state).bound_bytes
    }

    /// What the dispatches so far tell a search.
    pub fn observed(&self) -> Observed {
        let state = lock(&self.state);
        let constants = state.constants.iter().take(MOST_CONSTANTS);
        Observed {
            constants: constants.copied().collect(),
            most_workgroups: state.most_workgroups,
            unguarded: state.gap.clone(),
            ..Observed::default()
        }
    }

    /// The failure of a case in which some loop was ended early, if one was.
    pub fn stop(&self, readback: &Readback) -> Option<Failure> {
        let state = lock(&self.state);
        let stop = state.flags.iter().find_map(|flags| {
            let words = flags.read(readback).ok()?;
            Stop::read(*words.first_chunk()?)
        })?;
        let headline = match stop {
            Stop::OverBound => {
                format!("an invocation was stopped after {MOST_ROUNDS} rounds in all of its loops")
            }
            Stop::CutByDriver => "the driver cut a loop short: Mesa's software drivers allow an \
                                  invocation 65,535 rounds in all of its loops together"
                .to_owned(),
            Stop::Stalled { launch, offset } => {
                return Some(state.launches.get(launch as usize)?.stall(offset));
            }
        };
        Some(Failure::new(FailureKind::LoopCut, headline))
    }
}

impl State {
    fn observe(&mut self, dispatch: &Dispatch) {
        let sizes = dispatch.buffers().map(|(_, range)| range.data_size);
        self.bound_bytes += sizes.sum::<u64>();
        if let Some(counts) = dispatch.workgroups.counts() {
            let workgroups = counts.into_iter().map(u64::from).product();
            self.most_workgroups = self.most_workgroups.max(workgroups);
        }
        let entry_point = &dispatch.entry_point;
        if !self.seen.insert(entry_point.key.clone()) {
            return;
        }
        self.constants
            .extend(probes::sizes_in(&entry_point.shader.ir));
        let overrides = entry_point.constants.iter().map(|&(_, value)| value as u64);
        self.constants.extend(overrides);
        if let Ok(size) = entry_point.workgroup_size() {
            self.constants.extend(size.map(u64::from));
        }
    }

    fn flags_on(&mut self, context: &Arc<Context>) -> Result<wgpu::Buffer, Failure> {
        if let Some(flags) = self.flags.iter().find(|flags| flags.is_on(context)) {
            return Ok(flags.buffer.clone());
        }
        let flags = FindingsBuffer::new(context, Stop::SIZE)?;
        let buffer = flags.buffer.clone();
        self.flags.push(flags);
        Ok(buffer)
    }

    /// The parts of `whole`, which has `all` workgroups, in the order in which they are to run.
    fn in_launches(
        &mut self,
        context: &Context,
        rewritten: &Rewritten,
        whole: &Dispatch,
        all: [u32; 3],
        order: Order,
    ) -> Result<Vec<Dispatch>, Failure> {
        let workgroup_size = whole.entry_point.workgroup_size()?;
        let mut parts = Vec::new();
        for launch in order::launches(order, all, &mut self.rng) {
            let uniform = launch.uniform(self.launches.len() as u32, all, workgroup_size);
            let bytes = bytemuck::bytes_of(&uniform);
            let buffer = upload::with_data(context, bytes, bytes.len())?;
            let mut part = Dispatch {
                workgroups: Workgroups::Direct(launch.counts),
                ..whole.clone()
            };
            let binding = rewritten.launch.map(|at| Binding::of_whole(at, buffer));
            part.bindings.extend(binding);
            parts.push(part);
            self.launches.push(Launched {
                entry_point: Arc::clone(&whole.entry_point),
                first: launch.first,
                all,
                caller: whole.caller,
            });
        }
        Ok(parts)
    }
}

impl Launched {
    /// The failure of a workgroup that has waited in vain, in the loop at this offset in its source.
    fn stall(&self, offset: Option<usize>) -> Failure {
        let Self {
            entry_point,
            first,
            all,
            caller,
        } = self;
        let shader = &entry_point.shader;
        let before = offset.and_then(|offset| shader.source.get(..offset));
        let line = before.map(|before| before.matches('\n').count() + 1);
        let mut report = shader.origin().report(|place| {
            let mut report = Diagnostic::new(format!(
                "a workgroup of `{}` waits for one that has not started",
                entry_point.name
            ));
            let text = line.and_then(|line| shader.source.lines().nth(line - 1));
            let quoted = format!("  {} | {}", place(line), text.unwrap_or_default().trim());
            report.push(Label::Quote, quoted);
            let cause = format!(
                "workgroup {first:?} of {all:?} ran alone, and polled an atomic in this loop until \
                 it was stopped. WebGPU promises no order of workgroups, nor that two run at once"
            );
            report.with(Label::Cause, cause).help(
                "take each workgroup's place from an atomic counter, so that it waits only for \
                 those that have started; or split the work into two dispatches",
            )
        });
        report.location = caller.map(ToString::to_string);
        Failure::of(FailureKind::Stall, report)
    }
}
