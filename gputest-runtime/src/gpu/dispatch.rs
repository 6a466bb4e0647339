//! One dispatch with all that it binds, which can be encoded any number of times.

use std::sync::{Arc, OnceLock};

use gputest_metadata::timing::Timing;

use super::context::Context;
use super::slot::Slot;

pub(super) struct Dispatch {
    pub pipeline: wgpu::ComputePipeline,
    pub groups: Vec<(u32, wgpu::BindGroup)>,
    pub workgroups: [u32; 3],
}

/// What timing a case's work has left.
pub(super) struct Timed {
    pub timing: Timing,
    /// The buffers for results that a library has had, as the timed work left them.
    pub results: Vec<LeftBehind>,
}

pub(super) struct LeftBehind {
    pub slot: Arc<Slot>,
    pub contents: Vec<u8>,
    /// Whether the timed work changed it.
    pub is_changed: bool,
    /// The count of its history at that time.
    pub writes: usize,
}

/// What a run of a test's body does about timed work.
#[derive(Default)]
pub(super) enum Stopwatch {
    #[default]
    Off,
    Armed(Arc<OnceLock<Timed>>),
    Recording(Vec<Dispatch>),
}

impl Stopwatch {
    pub fn submitted(&mut self, dispatch: Dispatch) {
        if let Self::Recording(dispatches) = self {
            dispatches.push(dispatch);
        }
    }

    /// Turns it off, and gives what it has recorded.
    pub fn stop(&mut self) -> Vec<Dispatch> {
        match std::mem::take(self) {
            Self::Recording(dispatches) => dispatches,
            Self::Off | Self::Armed(_) => Vec::new(),
        }
    }
}

/// Encodes dispatches in one pass. Each sees what the ones before it wrote.
pub(super) fn encode<'a>(
    context: &Context,
    dispatches: impl IntoIterator<Item = &'a Dispatch>,
    timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>,
) -> wgpu::CommandBuffer {
    let mut encoder = context.device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: None,
        timestamp_writes,
    });
    for Dispatch {
        pipeline,
        groups,
        workgroups: [x, y, z],
    } in dispatches
    {
        pass.set_pipeline(pipeline);
        for (index, group) in groups {
            pass.set_bind_group(*index, group, &[]);
        }
        pass.dispatch_workgroups(*x, *y, *z);
    }
    drop(pass);
    encoder.finish()
}
