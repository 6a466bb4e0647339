//! What an encoder has been given, in a form that can be run again with each dispatch instrumented.
//!
//! Every command goes to the real encoder, whose errors the library gets as it always would. It also
//! goes to a second one, from which we learn whether wgpu accepts it all, since `finish` does not say.
//! Third, it is recorded: a dispatch as a value, and all between two dispatches in one more encoder.

use std::ops::Range;
use std::sync::Arc;

use wgpu::BindingType;

use super::memory::{GroupRecord, Memory};
use super::shaders::{Opaque, PipelineRecord};
use crate::compat;
use crate::dispatch::{Binding, BoundGroup, Command, Dispatch, Workgroups};
use crate::reflect::Place;

pub(super) struct Recording {
    device: wgpu::Device,
    /// The second encoder.
    pub trial: wgpu::CommandEncoder,
    pub steps: Vec<Step>,
    /// The buffers that its copies and dispatches use, in any order and more than once.
    pub buffers: Vec<Arc<Memory>>,
    /// Why the commands must run as they were given, if they must.
    pub opaque: Option<Opaque>,
}

pub(super) enum Step {
    /// Commands that are no dispatch.
    Commands(wgpu::CommandEncoder),
    Dispatch(RecordedDispatch),
    /// A command has written to a buffer that started unwritten.
    Write(Write),
}

/// A write to a buffer that is no dispatch.
pub(super) struct Write {
    pub memory: Arc<Memory>,
    pub bytes: Range<u64>,
    /// For a copy from a buffer, that buffer and the offset in it.
    pub source: Option<(Arc<Memory>, u64)>,
}

/// What a compute pass has been set to.
#[derive(Clone, Default)]
pub(super) struct PassState {
    pipeline: Option<Arc<PipelineRecord>>,
    groups: Vec<SetGroup>,
    immediates: Vec<u8>,
}

#[derive(Clone)]
struct SetGroup {
    index: u32,
    group: Arc<GroupRecord>,
    dynamic_offsets: Vec<u32>,
}

pub(super) struct RecordedDispatch {
    pipeline: Arc<PipelineRecord>,
    state: PassState,
    pub workgroups: Workgroups,
}

impl Recording {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            trial: device.create_command_encoder(&Default::default()),
            steps: Vec::new(),
            buffers: Vec::new(),
            opaque: None,
        }
    }

    /// The encoder for the commands that come after the latest dispatch.
    pub fn commands(&mut self) -> &mut wgpu::CommandEncoder {
        if !matches!(self.steps.last(), Some(Step::Commands(_))) {
            let encoder = self.device.create_command_encoder(&Default::default());
            self.steps.push(Step::Commands(encoder));
        }
        match self.steps.last_mut() {
            Some(Step::Commands(encoder)) => encoder,
            _ => unreachable!("the last step has just been made one of commands"),
        }
    }

    pub fn add_write(&mut self, write: Write) {
        self.buffers.push(Arc::clone(&write.memory));
        if let Some((source, _)) = &write.source {
            self.buffers.push(Arc::clone(source));
        }
        if write.memory.starts_unwritten {
            self.steps.push(Step::Write(write));
        }
    }

    pub fn add_dispatch(&mut self, state: &PassState, workgroups: Workgroups) {
        for set in &state.groups {
            self.buffers.extend(set.group.buffers().cloned());
        }
        // Without a pipeline, wgpu refuses the whole encoder.
        if let Some(pipeline) = &state.pipeline {
            self.steps.push(Step::Dispatch(RecordedDispatch {
                pipeline: Arc::clone(pipeline),
                state: state.clone(),
                workgroups,
            }));
        }
    }
}

impl PassState {
    pub fn set_pipeline(&mut self, pipeline: &Arc<PipelineRecord>) {
        let keeps_layout = self
            .pipeline
            .as_ref()
            .is_some_and(|earlier| earlier.shares_layout_with(pipeline));
        if compat::NEW_LAYOUT_CLEARS_IMMEDIATES && !keeps_layout {
            self.immediates.clear();
        }
        self.pipeline = Some(Arc::clone(pipeline));
    }

    pub fn set_group(
        &mut self,
        index: u32,
        group: Option<&Arc<GroupRecord>>,
        dynamic_offsets: &[u32],
    ) {
        self.groups.retain(|earlier| earlier.index != index);
        if let Some(group) = group {
            self.groups.push(SetGroup {
                index,
                group: Arc::clone(group),
                dynamic_offsets: dynamic_offsets.to_vec(),
            });
        }
    }

    /// `limit` is the device's, past which wgpu refuses the pass.
    pub fn set_immediates(&mut self, offset: u32, data: &[u8], limit: u32) {
        let bytes = offset as usize..offset as usize + data.len();
        if bytes.end <= limit as usize {
            self.immediates
                .resize(self.immediates.len().max(bytes.end), 0);
            self.immediates[bytes].copy_from_slice(data);
        }
    }
}

impl Step {
    /// Whether it is the dispatch of a shader that prints.
    pub fn prints(&self) -> bool {
        matches!(self, Self::Dispatch(dispatch) if dispatch.prints())
    }
}

impl RecordedDispatch {
    pub fn prints(&self) -> bool {
        self.pipeline.prints()
    }

    /// It as the passes take it.
    pub fn describe(&self) -> Result<Dispatch, Opaque> {
        let entry_point = self.pipeline.entry_point()?;
        let mut bindings = Vec::new();
        for variable in entry_point.used_variables() {
            bindings.push(self.binding_at(variable.place)?);
        }
        Ok(Dispatch {
            entry_point,
            bindings,
            immediates: self.state.immediates.clone(),
            uniforms: Vec::new(),
            workgroups: self.workgroups.clone(),
            caller: None,
        })
    }

    /// It with the library's own pipeline and groups.
    pub fn as_written(&self) -> Command {
        let groups = self.state.groups.iter().map(|set| BoundGroup {
            index: set.index,
            group: set.group.real.clone(),
            dynamic_offsets: set.dynamic_offsets.clone(),
        });
        // The pass may still hold the longer immediates of an earlier pipeline.
        let mut immediates = self.state.immediates.clone();
        if let Some(layout) = &self.pipeline.layout {
            immediates.truncate(layout.immediate_size as usize);
        } else if let Ok(entry_point) = self.pipeline.entry_point() {
            let words = entry_point
                .immediates
                .as_ref()
                .map_or(0, |variable| variable.size_in_words());
            immediates.truncate(words * size_of::<u32>());
        }
        Command {
            pipeline: self.pipeline.real.clone(),
            groups: groups.collect(),
            immediates,
            workgroups: self.workgroups.clone(),
        }
    }

    pub fn lose_buffers(&self) {
        for set in &self.state.groups {
            set.group.lose_buffers();
        }
    }

    fn binding_at(&self, place: Place) -> Result<Binding, Opaque> {
        const UNKNOWN: Opaque = "a bind group of unknown layout";

        let mut groups = self.state.groups.iter();
        let set = groups.find(|set| set.index == place.group).ok_or(UNKNOWN)?;
        let mut entries = set.group.entries.iter();
        let (_, entry) = entries
            .find(|(binding, _)| *binding == place.binding)
            .ok_or(UNKNOWN)?;

        // The offsets are in the order of their bindings' numbers.
        let dynamic = self.dynamic_bindings(place.group);
        if dynamic.len() != set.dynamic_offsets.len() {
            return Err(UNKNOWN);
        }
        let offset = match dynamic.binary_search(&place.binding) {
            Ok(position) => set.dynamic_offsets[position],
            Err(_) => 0,
        };
        Ok(Binding {
            place,
            resource: entry.resource(offset)?,
        })
    }

    /// The bindings of a group that take a dynamic offset, in order.
    fn dynamic_bindings(&self, group: u32) -> Vec<u32> {
        let mut bindings = Vec::new();
        for entry in self
            .pipeline
            .layout
            .iter()
            .flat_map(|layout| layout.entries(group))
        {
            if matches!(
                entry.ty,
                BindingType::Buffer {
                    has_dynamic_offset: true,
                    ..
                }
            ) {
                bindings.push(entry.binding);
            }
        }
        bindings.sort_unstable();
        bindings
    }
}
