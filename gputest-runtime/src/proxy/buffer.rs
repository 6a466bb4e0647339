//! Buffers, and their mapped memory.
#![expect(
    unsafe_code,
    reason = "wgpu's interface declares two methods unsafe; their bodies are safe"
)]

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use wgpu::{BufferUsages, custom};

use super::memory::Memory;
use super::owner::Owner;
use super::wrapper::{Unwrap, behind, unwrap_both_forms};
use crate::compat::{self, RangeSize, methods_that_differ};
use crate::dispatch::BufferRange;
use crate::support::callbacks;

thread_local! {
    /// wgpu makes the handle of a buffer only in `create_buffer`. This carries a buffer that is
    /// there already into that call.
    static EXISTING: Cell<Option<Buffer>> = const { Cell::new(None) };
}

#[derive(Debug)]
pub(crate) struct Buffer {
    pub real: wgpu::Buffer,
    pub owner: Arc<Owner>,
    pub(super) memory: Arc<Memory>,
    /// The label and the usages that it was asked for with, if it has more.
    declared: Option<(Option<String>, BufferUsages)>,
}

/// Some mapped memory. wgpu does not tell a backend whether it is for reading or for writing, so the
/// real view is taken at its first use.
#[derive(Debug)]
struct MappedRange {
    buffer: wgpu::Buffer,
    bytes: Range<wgpu::BufferAddress>,
    readable: OnceLock<wgpu::BufferView>,
    writable: Option<wgpu::BufferViewMut>,
}

unwrap_both_forms! {
    Buffer, DispatchBuffer: Buffer => real;
}

impl Buffer {
    pub(super) fn new(memory: Arc<Memory>, owner: Arc<Owner>) -> Self {
        Self {
            real: wgpu::Buffer::clone(&memory.real),
            owner,
            memory,
            declared: None,
        }
    }

    pub(super) fn create(owner: &Arc<Owner>, descriptor: &wgpu::BufferDescriptor<'_>) -> Self {
        if let Some(existing) = EXISTING.take() {
            return existing;
        }
        let mut changed = descriptor.clone();
        let label;
        if owner.replayer.is_some() {
            // A replay reads the counts of an indirect dispatch.
            let usage = descriptor.usage;
            if usage.contains(BufferUsages::INDIRECT) && !usage.contains(BufferUsages::MAP_READ) {
                changed.usage |= BufferUsages::COPY_SRC;
            }
            // wgpu must refuse a size that fits only in the room which was made for the sanitizer.
            let limit = owner.limits.max_buffer_size;
            let real_limit = owner.device.limits().max_buffer_size;
            if limit < descriptor.size && descriptor.size <= real_limit {
                let name = descriptor.label.unwrap_or_default();
                label = format!(
                    "{name} (of {} bytes, over the limit of {limit})",
                    descriptor.size
                );
                changed.label = Some(&label);
                changed.size = real_limit + wgpu::COPY_BUFFER_ALIGNMENT;
            }
        }
        let real = owner.device.create_buffer(&changed);
        let mut buffer = Self::new(Memory::new(BufferRange::whole(real)), Arc::clone(owner));
        buffer.memory.set_mapped(descriptor.mapped_at_creation);
        if changed.usage != descriptor.usage {
            buffer.declared = Some((descriptor.label.map(str::to_owned), descriptor.usage));
        }
        buffer
    }

    pub(super) fn behind(handle: &custom::DispatchBuffer) -> &Self {
        behind(handle.as_custom(), "Buffer")
    }

    /// What a copy from it is to be given. If the library did not ask for `COPY_SRC`, that is a like
    /// buffer without it, which wgpu refuses in the same words.
    pub(super) fn as_source(&self) -> wgpu::Buffer {
        let Some((label, usage)) = &self.declared else {
            return self.real.clone();
        };
        self.owner.device.create_buffer(&wgpu::BufferDescriptor {
            label: label.as_deref(),
            size: self.real.size(),
            usage: *usage,
            mapped_at_creation: false,
        })
    }

    #[allow(
        dead_code,
        reason = "not every major of wgpu asks a buffer for its usages"
    )]
    fn declared_usage(&self) -> BufferUsages {
        match &self.declared {
            Some((_, usage)) => *usage,
            None => self.real.usage(),
        }
    }
}

/// The handle for `buffer`, which `descriptor` describes, on the proxy `device`.
pub(super) fn handle_for(
    buffer: Buffer,
    device: &wgpu::Device,
    descriptor: &wgpu::BufferDescriptor<'_>,
) -> wgpu::Buffer {
    EXISTING.set(Some(buffer));
    device.create_buffer(descriptor)
}

impl custom::BufferInterface for Buffer {
    fn map_async(
        &self,
        mode: wgpu::MapMode,
        bytes: Range<wgpu::BufferAddress>,
        callback: custom::BufferMapCallback,
    ) {
        if mode == wgpu::MapMode::Write {
            self.memory.lose();
        }
        self.memory.set_mapped(true);
        // The real buffer holds this callback, and so must not be held by it.
        let memory = Arc::downgrade(&self.memory);
        self.real.map_async(mode, bytes, move |result| {
            if result.is_err()
                && let Some(memory) = memory.upgrade()
            {
                memory.set_mapped(false);
            }
            callbacks::call(|| callback(result));
        });
    }

    fn unmap(&self) {
        self.memory.set_mapped(false);
        self.real.unmap();
    }

    fn destroy(&self) {
        self.memory.set_destroyed();
        self.real.destroy();
    }

    methods_that_differ!(Buffer);
}

impl MappedRange {
    fn of(
        buffer: &wgpu::Buffer,
        bytes: Range<wgpu::BufferAddress>,
    ) -> custom::DispatchBufferMappedRange {
        custom::DispatchBufferMappedRange::custom(Self {
            buffer: buffer.clone(),
            bytes,
            readable: OnceLock::new(),
            writable: None,
        })
    }
}

impl custom::BufferMappedRangeInterface for MappedRange {
    unsafe fn read_slice(&self) -> &[u8] {
        self.readable.get_or_init(|| {
            let view = compat::mapped(self.buffer.slice(self.bytes.clone()));
            view.unwrap_or_else(|error| panic!("cannot read the mapped buffer: {error}"))
        })
    }

    unsafe fn write_slice(&mut self) -> wgpu::WriteOnly<'_, [u8]> {
        let view = self.writable.get_or_insert_with(|| {
            let view = compat::mapped_mut(self.buffer.slice(self.bytes.clone()));
            view.unwrap_or_else(|error| panic!("cannot write the mapped buffer: {error}"))
        });
        view.slice(..)
    }

    methods_that_differ!(BufferMappedRange);
}

/// The real slice for a range that a render pass has been given.
pub(super) fn slice_of(
    buffer: &custom::DispatchBuffer,
    offset: wgpu::BufferAddress,
    size: Option<RangeSize>,
) -> wgpu::BufferSlice<'_> {
    let buffer = buffer.unwrap_proxy();
    match size {
        Some(size) => buffer.slice(offset..offset + compat::bytes_in(size)),
        None => buffer.slice(offset..),
    }
}
