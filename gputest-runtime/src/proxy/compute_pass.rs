//! Compute passes, which are forwarded and, if their encoder is, recorded.

use std::fmt;
use std::sync::{Arc, Mutex};

use wgpu::custom;

use super::buffer::Buffer;
use super::objects::{BindGroup, ComputePipeline};
use super::recording::{PassState, Recording};
use super::wrapper::{Unwrap, behind, forward};
use crate::compat::methods_that_differ;
use crate::dispatch::Workgroups;
use crate::support::lock;

pub(super) struct ComputePass {
    real: wgpu::ComputePass<'static>,
    recorder: Option<Recorder>,
}

struct Recorder {
    /// The same pass in the recording's trial.
    trial: wgpu::ComputePass<'static>,
    recording: Arc<Mutex<Option<Recording>>>,
    state: PassState,
    immediate_limit: u32,
    /// Where the pass writes the time of its end.
    end_timestamp: Option<(wgpu::QuerySet, u32)>,
}

impl ComputePass {
    /// A pass that has been begun with `descriptor`, whose objects are the real ones.
    pub fn new(
        real: wgpu::ComputePass<'static>,
        descriptor: &wgpu::ComputePassDescriptor<'_>,
        shared: &Arc<Mutex<Option<Recording>>>,
        immediate_limit: u32,
    ) -> Self {
        let mut recording = lock(shared);
        let Some(recording) = recording.as_mut() else {
            return Self {
                real,
                recorder: None,
            };
        };
        let mut end_timestamp = None;
        if let Some(writes) = &descriptor.timestamp_writes {
            if let Some(index) = writes.beginning_of_pass_write_index {
                write_time_between_passes(recording, writes.query_set, index);
            }
            end_timestamp = writes
                .end_of_pass_write_index
                .map(|index| (writes.query_set.clone(), index));
        }
        let recorder = Recorder {
            trial: recording
                .trial
                .begin_compute_pass(descriptor)
                .forget_lifetime(),
            recording: Arc::clone(shared),
            state: PassState::default(),
            immediate_limit,
            end_timestamp,
        };
        Self {
            real,
            recorder: Some(recorder),
        }
    }

    fn each(&mut self, call: impl Fn(&mut wgpu::ComputePass<'static>)) {
        call(&mut self.real);
        if let Some(recorder) = &mut self.recorder {
            call(&mut recorder.trial);
        }
    }

    fn record(&mut self, step: impl FnOnce(&mut Recording, &PassState)) {
        if let Some(recorder) = &self.recorder
            && let Some(recording) = lock(&recorder.recording).as_mut()
        {
            step(recording, &recorder.state);
        }
    }
}

/// Each replayed dispatch has a pass of its own, so a time is written by an empty one.
fn write_time_between_passes(recording: &mut Recording, query_set: &wgpu::QuerySet, index: u32) {
    recording
        .commands()
        .begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: None,
            timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(index),
            }),
        });
}

impl custom::ComputePassInterface for ComputePass {
    fn set_pipeline(&mut self, pipeline: &custom::DispatchComputePipeline) {
        self.each(|pass| pass.set_pipeline(pipeline.unwrap_proxy()));
        let proxy: &ComputePipeline = behind(pipeline.as_custom(), "ComputePipeline");
        if let Some((recorder, record)) = self.recorder.as_mut().zip(proxy.record.as_ref()) {
            recorder.state.set_pipeline(record);
        }
    }

    fn set_bind_group(
        &mut self,
        index: u32,
        group: Option<&custom::DispatchBindGroup>,
        offsets: &[u32],
    ) {
        self.each(|pass| pass.set_bind_group(index, group.unwrap_proxy(), offsets));
        if let Some(recorder) = &mut self.recorder {
            let record = group.and_then(|group| group.as_custom::<BindGroup>()?.record.as_ref());
            recorder.state.set_group(index, record, offsets);
        }
    }

    fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        self.each(|pass| pass.set_immediates(offset, data));
        if let Some(recorder) = &mut self.recorder {
            recorder
                .state
                .set_immediates(offset, data, recorder.immediate_limit);
        }
    }

    fn dispatch_workgroups(&mut self, x: u32, y: u32, z: u32) {
        self.each(|pass| pass.dispatch_workgroups(x, y, z));
        self.record(|recording, state| {
            recording.add_dispatch(state, Workgroups::Direct([x, y, z]))
        });
    }

    fn dispatch_workgroups_indirect(&mut self, counts: &custom::DispatchBuffer, offset: u64) {
        let buffer = counts.unwrap_proxy();
        self.each(|pass| pass.dispatch_workgroups_indirect(buffer, offset));
        self.record(|recording, state| {
            let workgroups = Workgroups::Indirect {
                buffer: buffer.clone(),
                offset,
                counts: None,
            };
            recording.add_dispatch(state, workgroups);
            recording
                .buffers
                .push(Arc::clone(&Buffer::behind(counts).memory));
        });
    }

    fn write_timestamp(&mut self, queries: &custom::DispatchQuerySet, index: u32) {
        let queries = queries.unwrap_proxy();
        self.each(|pass| pass.write_timestamp(queries, index));
        self.record(|recording, _| write_time_between_passes(recording, queries, index));
    }

    fn begin_pipeline_statistics_query(&mut self, queries: &custom::DispatchQuerySet, index: u32) {
        self.each(|pass| pass.begin_pipeline_statistics_query(queries.unwrap_proxy(), index));
        // Such a query cannot span the passes of a replay, and would count our work too.
        self.record(|recording, _| recording.opaque = Some("a query of pipeline statistics"));
    }

    forward! { &mut self.each();
        fn insert_debug_marker(label: &str);
        fn push_debug_group(label: &str);
        fn pop_debug_group();
        fn end_pipeline_statistics_query();
    }
    methods_that_differ!(ComputePass);
}

/// The real passes end when they are dropped, right after this.
impl Drop for ComputePass {
    fn drop(&mut self) {
        let end_timestamp = self
            .recorder
            .as_mut()
            .and_then(|recorder| recorder.end_timestamp.take());
        if let Some((queries, index)) = end_timestamp {
            self.record(|recording, _| write_time_between_passes(recording, &queries, index));
        }
    }
}

impl fmt::Debug for ComputePass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
