//! The sanitizer's memory on one device.

use std::sync::{Arc, Weak};

use gputest_metadata::outcome::Failure;
use gputest_sanitizer::written_bits_size;

use crate::device::{Context, Pipeline, upload};
use crate::dispatch::{Binding, BufferRange, Command, Contents, Workgroups};
use crate::reflect::Place;

/// The bindings of `mark.wgsl`: which bits to set, the buffer of them, and that of a copy's source.
pub(super) const MARK_PLACES: [Place; 3] = [
    Place {
        group: 0,
        binding: 0,
    },
    Place {
        group: 0,
        binding: 1,
    },
    Place {
        group: 0,
        binding: 2,
    },
];

/// The bytes that one bit stands for.
const BYTES_PER_BIT: u64 = 2;

/// The bits that one workgroup of `mark.wgsl` sets in one round.
const BITS_PER_WORKGROUP: u64 = 64 * 32;

const MOST_MARKING_WORKGROUPS: u64 = 4096;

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

    /// Whether the range's buffer started unwritten, and every write to it was seen.
    pub fn follows(&self, range: &BufferRange) -> bool {
        let is_lost = self
            .output(&range.buffer)
            .is_some_and(|output| output.written.is_none());
        // The shader counts a buffer's bytes in 32 bits.
        let can_be_counted = u32::try_from(range.buffer.size()).is_ok();
        range.contents == Contents::StartedUnwritten && can_be_counted && !is_lost
    }

    /// The bits that say what has been written in a buffer that it follows.
    pub fn written(
        &mut self,
        context: &Context,
        buffer: &Arc<wgpu::Buffer>,
    ) -> Result<wgpu::Buffer, Failure> {
        if let Some(FollowedOutput {
            written: Some(bits),
            ..
        }) = self.output(buffer)
        {
            return Ok(bits.clone());
        }
        let bits = upload::zeroed(context, written_bits_size(buffer.size()))?;
        self.set(buffer, Some(bits.clone()));
        Ok(bits)
    }

    /// The command that marks `range` as written, with the pipeline of `mark.wgsl`. With a `source`, it
    /// is a copy of that, and is written only where that is.
    pub fn marking(
        &mut self,
        context: &Context,
        pipeline: &Pipeline,
        range: &BufferRange,
        source: Option<&BufferRange>,
    ) -> Result<Command, Failure> {
        let first = range.bytes.start / BYTES_PER_BIT;
        let end = range.bytes.end.div_ceil(BYTES_PER_BIT);
        let source_first = source.map_or(0, |source| source.bytes.start / BYTES_PER_BIT);
        let span = [
            first as u32,
            end as u32,
            source.is_some().into(),
            source_first as u32,
        ];
        let span = upload::with_data(context, bytemuck::bytes_of(&span), size_of_val(&span))?;
        let bits = self.written(context, &range.buffer)?;
        let source_bits = match source {
            Some(source) => self.written(context, &source.buffer)?,
            // The binding must have a buffer, but that is not read.
            None => span.clone(),
        };
        let [span_place, bits_place, source_place] = MARK_PLACES;
        let bindings = [
            Binding::of_whole(span_place, span),
            Binding::of_whole(bits_place, bits),
            Binding::of_whole(source_place, source_bits),
        ];
        let count = (end - first)
            .div_ceil(BITS_PER_WORKGROUP)
            .min(MOST_MARKING_WORKGROUPS);
        let workgroups = Workgroups::Direct([count as u32, 1, 1]);
        Ok(Command::binding(
            context,
            pipeline,
            bindings.iter(),
            workgroups,
        ))
    }

    /// Notes that a dispatch may write to a buffer unseen.
    pub fn lose(&mut self, range: &BufferRange) {
        if range.contents == Contents::StartedUnwritten {
            self.set(&range.buffer, None);
        }
    }

    fn output(&self, buffer: &Arc<wgpu::Buffer>) -> Option<&FollowedOutput> {
        self.outputs.iter().find(|output| output.is_of(buffer))
    }

    fn set(&mut self, buffer: &Arc<wgpu::Buffer>, written: Option<wgpu::Buffer>) {
        // Those that the test has dropped go too.
        self.outputs
            .retain(|output| output.buffer.strong_count() > 0 && !output.is_of(buffer));
        self.outputs.push(FollowedOutput {
            buffer: Arc::downgrade(buffer),
            written,
        });
    }
}

impl FollowedOutput {
    fn is_of(&self, buffer: &Arc<wgpu::Buffer>) -> bool {
        self.buffer.as_ptr() == Arc::as_ptr(buffer)
    }
}
