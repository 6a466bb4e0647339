//! The queue of a proxy device.
#![expect(
    unsafe_code,
    reason = "wgpu's interface declares `write_slice` unsafe; its body is safe"
)]

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};

use wgpu::custom;

use super::buffer::Buffer;
use super::encoder::Commands;
use super::owner::Owner;
use super::wrapper::{Unwrap, forward, no_ray_tracing};
use crate::compat::{self, methods_that_differ};
use crate::origin::edits;
use crate::support::{callbacks, lock};

/// How many of the latest submissions can be waited for exactly.
const SUBMISSIONS_KEPT: usize = 4096;

thread_local! {
    /// wgpu asks for staging in two calls, of which only the first names the destination. This
    /// carries the real view from that call to the second.
    static VALIDATED: Cell<Option<Staging>> = const { Cell::new(None) };
}

#[derive(Clone, Debug)]
pub(super) struct Queue {
    real: wgpu::Queue,
    owner: Arc<Owner>,
    submissions: Arc<Mutex<Submissions>>,
}

/// wgpu's indices are opaque, so a proxy hands out numbers of its own for them.
#[derive(Debug, Default)]
struct Submissions {
    latest: VecDeque<wgpu::SubmissionIndex>,
    /// How many came before those.
    forgotten: u64,
}

/// Memory that is written to a buffer when it is dropped.
struct Staging {
    /// It is `None` only while this is dropped.
    view: Option<wgpu::QueueWriteBufferView>,
    owner: Arc<Owner>,
}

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
    fn index_of(&self, number: u64) -> Option<wgpu::SubmissionIndex> {
        let position = number.saturating_sub(self.forgotten + 1);
        self.latest.get(position as usize).cloned()
    }
}

impl Queue {
    pub fn new(owner: Arc<Owner>) -> Self {
        Self {
            real: owner.queue.clone(),
            owner,
            submissions: Arc::default(),
        }
    }

    /// The real index to wait for, for a submission that has been given this `number`.
    pub fn index_of(&self, number: u64) -> Option<wgpu::SubmissionIndex> {
        lock(&self.submissions).index_of(number)
    }

    fn submit_all(
        &self,
        commands: &mut dyn Iterator<Item = custom::DispatchCommandBuffer>,
    ) -> Option<u64> {
        edits::note_submission();
        let mut originals = Vec::new();
        let mut recordings = Vec::new();
        for handle in commands {
            if let Some((original, recording)) = Commands::take(&handle) {
                originals.push(original);
                recordings.extend(recording);
            }
        }
        let index = match &self.owner.replayer {
            Some(replayer) => replayer.submit(originals, recordings),
            None => compat::submit(&self.real, originals),
        }?;
        Some(lock(&self.submissions).add(index))
    }

    fn note_write(&self, buffer: &custom::DispatchBuffer, offset: u64, size: u64) {
        if let Some(replayer) = &self.owner.replayer {
            replayer.note_write(
                &Buffer::behind(buffer).memory,
                offset..offset.saturating_add(size),
            );
        }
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
        self.owner
            .in_turn(|| self.note_write(buffer, offset, size.get()));
        VALIDATED.set(Some(Staging {
            view: Some(view),
            owner: Arc::clone(&self.owner),
        }));
        Some(())
    }

    fn create_staging_buffer(
        &self,
        _: wgpu::BufferSize,
    ) -> Option<custom::DispatchQueueWriteBuffer> {
        Some(custom::DispatchQueueWriteBuffer::custom(VALIDATED.take()?))
    }

    fn on_submitted_work_done(&self, callback: custom::BoxSubmittedWorkDoneCallback) {
        self.real
            .on_submitted_work_done(|| callbacks::call(callback));
    }

    fn compact_blas(&self, _: &custom::DispatchBlas) -> (Option<u64>, custom::DispatchBlas) {
        no_ray_tracing()
    }

    fn write_buffer(&self, buffer: &custom::DispatchBuffer, offset: u64, data: &[u8]) {
        self.owner.in_turn(|| {
            self.note_write(buffer, offset, data.len() as u64);
            self.real.write_buffer(buffer.unwrap_proxy(), offset, data);
        });
    }

    fn write_texture(
        &self,
        texture: wgpu::TexelCopyTextureInfo<'_>,
        data: &[u8],
        layout: wgpu::TexelCopyBufferLayout,
        size: wgpu::Extent3d,
    ) {
        self.owner.in_turn(|| {
            self.real
                .write_texture(texture.unwrap_proxy(), data, layout, size)
        });
    }

    forward! { &self.real; fn get_timestamp_period() -> f32; }
    methods_that_differ!(Queue);
}

impl custom::QueueWriteBufferInterface for Staging {
    fn len(&self) -> usize {
        self.view
            .as_ref()
            .map_or(0, wgpu::QueueWriteBufferView::len)
    }

    unsafe fn write_slice(&mut self) -> wgpu::WriteOnly<'_, [u8]> {
        self.view
            .as_mut()
            .expect("it has not been dropped")
            .slice(..)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.owner.in_turn(|| drop(self.view.take()));
    }
}

impl fmt::Debug for Staging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staging").finish_non_exhaustive()
    }
}
