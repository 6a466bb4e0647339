//! Buffers, and their mapped memory.
#![expect(
    unsafe_code,
    reason = "wgpu's interface declares two methods unsafe; their bodies are safe"
)]

use std::ops::Range;
use std::sync::OnceLock;

use wgpu::custom;

use super::owner::Owned;
use super::wrapper::{Unwrap, forward, unwrap_both_forms};
use crate::compat::{self, RangeSize, methods_that_differ};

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
    Buffer, DispatchBuffer: Owned<wgpu::Buffer> => 0;
}

impl custom::BufferInterface for Owned<wgpu::Buffer> {
    fn map_async(
        &self,
        mode: wgpu::MapMode,
        bytes: Range<wgpu::BufferAddress>,
        callback: custom::BufferMapCallback,
    ) {
        self.0.map_async(mode, bytes, callback);
    }

    forward! { &self.0;
        fn unmap();
        fn destroy();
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
