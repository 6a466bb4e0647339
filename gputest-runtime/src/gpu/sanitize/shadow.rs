//! The sanitizer's memory on the device.

use std::sync::{Arc, Weak};

use crate::gpu::context::{Context, lock};
use crate::gpu::slot::Slot;

#[derive(Default)]
pub(super) struct Shadow {
    /// One buffer serves every dispatch, so that those in the queue do not each hold their own.
    memory: Option<wgpu::Buffer>,
    /// For each output, the bits that say what has been written; None if that is no longer known.
    written: Vec<(Weak<Slot>, Option<wgpu::Buffer>)>,
}

/// A buffer of zeros.
pub(super) fn allocate(context: &Context, size: u64) -> wgpu::Buffer {
    use wgpu::BufferUsages as Usage;
    context.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("gputest sanitizer"),
        size,
        usage: Usage::STORAGE | Usage::UNIFORM | Usage::COPY_SRC | Usage::COPY_DST,
        mapped_at_creation: false,
    })
}

impl Shadow {
    /// A buffer of at least `size` bytes, with whatever the last dispatch left in it.
    pub fn memory(&mut self, context: &Context, size: u64) -> wgpu::Buffer {
        if self.memory.take_if(|memory| memory.size() < size).is_some() {
            // The smaller one is freed only when the queue is done with it.
            context.wait(None);
        }
        self.memory
            .get_or_insert_with(|| allocate(context, size))
            .clone()
    }

    /// Whether it started as poison, and every write to it since has been seen.
    pub fn follows(&self, slot: &Arc<Slot>) -> bool {
        let is_lost = matches!(self.entry(slot), Some((_, None)));
        slot.host.is_none() && !lock(&slot.state).exposed && !is_lost
    }

    /// The `size` bytes that say what has been written in an output that it follows.
    pub fn written(&mut self, context: &Context, slot: &Arc<Slot>, size: u64) -> wgpu::Buffer {
        if let Some((_, Some(bits))) = self.entry(slot) {
            return bits.clone();
        }
        let bits = allocate(context, size);
        self.set(slot, Some(bits.clone()));
        bits
    }

    /// Notes that a dispatch may write to a buffer unseen.
    pub fn lose(&mut self, slot: &Arc<Slot>) {
        self.set(slot, None);
    }

    fn entry(&self, slot: &Arc<Slot>) -> Option<&(Weak<Slot>, Option<wgpu::Buffer>)> {
        self.written
            .iter()
            .find(|(of, _)| of.as_ptr() == Arc::as_ptr(slot))
    }

    fn set(&mut self, slot: &Arc<Slot>, bits: Option<wgpu::Buffer>) {
        self.written
            .retain(|(of, _)| of.strong_count() > 0 && of.as_ptr() != Arc::as_ptr(slot));
        self.written.push((Arc::downgrade(slot), bits));
    }
}
