//! The queue of a library's own device.
#![expect(
    unsafe_code,
    reason = "wgpu's interface declares `write_slice` unsafe; its body is safe"
)]

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};

use wgpu::custom;

use super::encoder::take_commands;
use super::wrapper::{Unwrap, forward, no_ray_tracing};
use crate::compat::{self, methods_that_differ};
use crate::support::lock;

/// How many of the latest submissions can be waited for exactly.
const SUBMISSIONS_KEPT: usize = 4096;

thread_local! {
    /// wgpu asks for staging in two calls, of which only the first names the destination. This
    /// carries the real view from that call to the second.
    static VALIDATED: Cell<Option<wgpu::QueueWriteBufferView>> = const { Cell::new(None) };
}

#[derive(Debug)]
pub(super) struct Queue {
    pub real: wgpu::Queue,
    pub submissions: Arc<Mutex<Submissions>>,
}

/// wgpu's indices are opaque, so a proxy hands out numbers of its own for them.
#[derive(Debug, Default)]
pub(super) struct Submissions {
    latest: VecDeque<wgpu::SubmissionIndex>,
    /// How many came before those.
    forgotten: u64,
}

/// Memory that is written to a buffer when it is dropped.
struct Staging(wgpu::QueueWriteBufferView);

impl Submissions {
    /// Gives the number of a new submission, from 1.
    fn add(&mut self, index: wgpu::SubmissionIndex) -> u64 {
        if self.latest.len() == SUBMISSIONS_KEPT {
            self.latest.pop_front();
            self.forgotten += 1;
        }
        self.latest.push_back(index);
        self.forgotten + self.latest.len() as u64
    }

    /// The index to wait for. For one that is forgotten, a later one will do.
    pub fn index_of(&self, number: u64) -> Option<wgpu::SubmissionIndex> {
        let position = number.saturating_sub(self.forgotten + 1);
        self.latest.get(position as usize).cloned()
    }
}

impl Queue {
    fn submit_all(
        &self,
        commands: &mut dyn Iterator<Item = custom::DispatchCommandBuffer>,
    ) -> Option<u64> {
        let commands: Vec<_> = commands
            .filter_map(|commands| take_commands(&commands))
            .collect();
        let index = compat::submit(&self.real, commands)?;
        Some(lock(&self.submissions).add(index))
    }
}

impl custom::QueueInterface for Queue {
    fn validate_write_buffer(
        &self,
        buffer: &custom::DispatchBuffer,
        offset: wgpu::BufferAddress,
        size: wgpu::BufferSize,
    ) -> Option<()> {
        let view = self
            .real
            .write_buffer_with(buffer.unwrap_proxy(), offset, size)?;
        VALIDATED.set(Some(view));
        Some(())
    }

    fn create_staging_buffer(
        &self,
        _: wgpu::BufferSize,
    ) -> Option<custom::DispatchQueueWriteBuffer> {
        Some(custom::DispatchQueueWriteBuffer::custom(Staging(
            VALIDATED.take()?,
        )))
    }

    fn on_submitted_work_done(&self, callback: custom::BoxSubmittedWorkDoneCallback) {
        self.real.on_submitted_work_done(callback);
    }

    fn compact_blas(&self, _: &custom::DispatchBlas) -> (Option<u64>, custom::DispatchBlas) {
        no_ray_tracing()
    }

    forward! { &self.real;
        fn write_buffer(buffer: &custom::DispatchBuffer, offset: u64, data: &[u8]);
        fn write_texture(
            texture: wgpu::TexelCopyTextureInfo<'_>,
            data: &[u8],
            layout: wgpu::TexelCopyBufferLayout,
            size: wgpu::Extent3d
        );
        fn get_timestamp_period() -> f32;
    }
    methods_that_differ!(Queue);
}

impl custom::QueueWriteBufferInterface for Staging {
    fn len(&self) -> usize {
        self.0.len()
    }

    unsafe fn write_slice(&mut self) -> wgpu::WriteOnly<'_, [u8]> {
        self.0.slice(..)
    }
}

impl fmt::Debug for Staging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staging").finish_non_exhaustive()
    }
}
