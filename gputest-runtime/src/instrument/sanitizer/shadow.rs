//! The sanitizer's memory on the device.

use std::sync::{Arc, Weak};

use gputest_metadata::outcome::Failure;

use crate::device::{Context, upload};
use crate::dispatch::{BufferRange, Contents};

/// The shadow memory of one run of a test.
#[derive(Default)]
pub(super) struct Shadow {
    /// One buffer serves every dispatch, so that those in the queue do not each hold their own.
    memory: Option<wgpu::Buffer>,
    outputs: Vec<FollowedOutput>,
}

/// What has been written in one buffer that started unwritten.
struct FollowedOutput {
    buffer: Weak<wgpu::Buffer>,
    /// A bit for each of its cells, or `None` once a write may have gone unseen.
    written: Option<wgpu::Buffer>,
    /// Whether a dispatch could write it through a range, which is one way to go unseen.
    was_written_in_part: bool,
}

impl Shadow {
    /// A buffer of at least `size` bytes, with whatever the last dispatch left in it.
    pub fn memory(&mut self, context: &Context, size: u64) -> Result<wgpu::Buffer, Failure> {
        if let Some(memory) = &self.memory {
            if memory.size() >= size {
                return Ok(memory.clone());
            }
            // The smaller one is freed only when the queue is done with it.
            self.memory = None;
            context.wait(None);
        }
        let memory = upload::zeroed(context, size)?;
        self.memory = Some(memory.clone());
        Ok(memory)
    }

    /// Whether the range is a whole buffer that started unwritten, and every write to it was seen.
    pub fn follows(&self, range: &BufferRange) -> bool {
        let is_lost = self
            .output(&range.buffer)
            .is_some_and(|output| output.written.is_none());
        range.contents == Contents::StartedUnwritten && range.is_whole() && !is_lost
    }

    /// The `size` bytes that say what has been written in a buffer that it follows.
    pub fn written(
        &mut self,
        context: &Context,
        buffer: &Arc<wgpu::Buffer>,
        size: u64,
    ) -> Result<wgpu::Buffer, Failure> {
        if let Some(FollowedOutput {
            written: Some(bits),
            ..
        }) = self.output(buffer)
        {
            return Ok(bits.clone());
        }
        let bits = upload::zeroed(context, size)?;
        self.set(buffer, Some(bits.clone()), false);
        Ok(bits)
    }

    /// Notes that a dispatch may write to a buffer unseen.
    pub fn lose(&mut self, range: &BufferRange) {
        let was_written_in_part = !range.is_whole() || self.was_written_in_part(range);
        self.set(&range.buffer, None, was_written_in_part);
    }

    /// Whether a dispatch could write the buffer of `range` through a part of it.
    pub fn was_written_in_part(&self, range: &BufferRange) -> bool {
        self.output(&range.buffer)
            .is_some_and(|output| output.was_written_in_part)
    }

    fn output(&self, buffer: &Arc<wgpu::Buffer>) -> Option<&FollowedOutput> {
        self.outputs.iter().find(|output| output.is_of(buffer))
    }

    fn set(
        &mut self,
        buffer: &Arc<wgpu::Buffer>,
        written: Option<wgpu::Buffer>,
        was_written_in_part: bool,
    ) {
        // Those that the test has dropped go too.
        self.outputs
            .retain(|output| output.buffer.strong_count() > 0 && !output.is_of(buffer));
        self.outputs.push(FollowedOutput {
            buffer: Arc::downgrade(buffer),
            written,
            was_written_in_part,
        });
    }
}

impl FollowedOutput {
    fn is_of(&self, buffer: &Arc<wgpu::Buffer>) -> bool {
        self.buffer.as_ptr() == Arc::as_ptr(buffer)
    }
}
