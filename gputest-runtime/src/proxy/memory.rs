//! What a proxy keeps of a library's buffers and bind groups, so that the passes can bind them anew.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::shaders::Opaque;
use crate::dispatch::{BufferRange, Contents, Resource, TextureRange};

/// A buffer, as every binding and copy of it sees it.
#[derive(Debug)]
pub(super) struct Memory {
    pub real: Arc<wgpu::Buffer>,
    /// How many of its bytes are not padding.
    data_size: u64,
    /// Only a test's outputs do. wgpu zeroes a library's own buffers, and it may rely on that.
    pub starts_unwritten: bool,
    has_unseen_writes: AtomicBool,
    is_mapped: AtomicBool,
    is_destroyed: AtomicBool,
}

/// What a bind group has at one binding.
pub(super) enum Entry {
    Buffer {
        memory: Arc<Memory>,
        offset: u64,
        size: Option<wgpu::BufferSize>,
    },
    Texture(TextureRange),
    Sampler(wgpu::Sampler),
    /// An array of resources, of which these are the buffers, or an external texture.
    Other(Vec<Arc<Memory>>),
}

/// A bind group, with what it holds.
pub(super) struct GroupRecord {
    pub real: wgpu::BindGroup,
    pub entries: Vec<(u32, Entry)>,
}

impl Memory {
    /// All of `range`'s buffer.
    pub fn new(range: BufferRange) -> Arc<Self> {
        Arc::new(Self {
            real: range.buffer,
            data_size: range.data_size,
            starts_unwritten: range.contents != Contents::Defined,
            has_unseen_writes: AtomicBool::new(false),
            is_mapped: AtomicBool::new(false),
            is_destroyed: AtomicBool::new(false),
        })
    }

    /// Notes that something may write it which the passes do not see.
    pub fn lose(&self) {
        self.has_unseen_writes.store(true, Relaxed);
    }

    /// Notes whether it is mapped, or about to be.
    pub fn set_mapped(&self, is_mapped: bool) {
        self.is_mapped.store(is_mapped, Relaxed);
    }

    pub fn set_destroyed(&self) {
        self.is_destroyed.store(true, Relaxed);
    }

    /// Whether wgpu refuses a submission that uses it.
    pub fn is_unusable(&self) -> bool {
        self.is_mapped.load(Relaxed) || self.is_destroyed.load(Relaxed)
    }

    pub fn contents(&self) -> Contents {
        if !self.starts_unwritten {
            Contents::Defined
        } else if self.has_unseen_writes.load(Relaxed) {
            Contents::Unknown
        } else {
            Contents::StartedUnwritten
        }
    }

    /// Its `bytes`, as far as it has them.
    pub fn range(&self, bytes: Range<u64>) -> BufferRange {
        let end = bytes.end.min(self.real.size());
        let start = bytes.start.min(end);
        BufferRange {
            buffer: Arc::clone(&self.real),
            bytes: start..end,
            data_size: self.data_size.clamp(start, end) - start,
            contents: self.contents(),
        }
    }
}

impl Entry {
    /// What a variable gets from it, when its group is set with this offset.
    pub fn resource(&self, dynamic_offset: u32) -> Result<Resource, Opaque> {
        match self {
            Self::Buffer {
                memory,
                offset,
                size,
            } => {
                let size = size.map_or(memory.real.size().saturating_sub(*offset), u64::from);
                let start = offset + u64::from(dynamic_offset);
                Ok(Resource::Buffer(memory.range(start..start + size)))
            }
            Self::Texture(range) => Ok(Resource::Texture(range.clone())),
            Self::Sampler(sampler) => Ok(Resource::Sampler(sampler.clone())),
            Self::Other(_) => Err("an array of bindings or an external texture"),
        }
    }
}

impl GroupRecord {
    pub fn buffers(&self) -> impl Iterator<Item = &Arc<Memory>> {
        self.entries.iter().flat_map(|(_, entry)| match entry {
            Entry::Buffer { memory, .. } => std::slice::from_ref(memory),
            Entry::Other(buffers) => buffers,
            Entry::Texture(_) | Entry::Sampler(_) => &[],
        })
    }

    /// Notes that work which the passes do not see has this group.
    pub fn lose_buffers(&self) {
        for memory in self.buffers() {
            memory.lose();
        }
    }
}
