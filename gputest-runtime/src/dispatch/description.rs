//! What a dispatch runs, on what, and how many times.

use std::ops::Range;
use std::sync::Arc;

use crate::device::CompiledKernel;
use crate::reflect::{Place, UniformValue, Variable};
use crate::support::Caller;

/// A dispatch that is ready to be submitted.
pub(crate) struct Dispatch {
    pub kernel: Arc<CompiledKernel>,
    /// One for each variable that the entry point uses.
    pub bindings: Vec<Binding>,
    /// The bytes of its `var<immediate>`, if it has one.
    pub immediates: Vec<u8>,
    /// What its uniforms and immediates hold, as far as the host knows, for a report.
    pub uniforms: Vec<Arc<UniformValue>>,
    pub workgroups: Workgroups,
    pub caller: Caller,
}

/// A resource in its place.
pub(crate) struct Binding {
    pub place: Place,
    pub resource: Resource,
}

/// What a shader's variable can be given.
pub(crate) enum Resource {
    Buffer(BufferRange),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

/// The part of a buffer that a variable stands for.
pub(crate) struct BufferRange {
    /// Shared, so that a pass can keep notes on a buffer without keeping it alive.
    pub buffer: Arc<wgpu::Buffer>,
    pub bytes: Range<u64>,
    /// How many of those are not padding, which a binding needs when it is empty or ends within a word.
    pub data_size: u64,
    pub contents: Contents,
}

/// What is known of whether a buffer has been written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contents {
    /// All of it may be read.
    Defined,
    /// It started with nothing written, and only dispatches on this path can have changed that.
    StartedUnwritten,
    /// It started with nothing written, and something else may have written it since.
    Unknown,
}

/// How many workgroups run in x, y and z.
#[derive(Clone)]
pub(crate) enum Workgroups {
    Direct([u32; 3]),
    /// The three counts are in a buffer when the dispatch starts.
    Indirect {
        buffer: wgpu::Buffer,
        offset: u64,
        /// What the buffer will then hold, if the host has read that.
        counts: Option<[u32; 3]>,
    },
}

impl Dispatch {
    /// Each variable that takes a buffer, with its range.
    pub fn buffers(&self) -> impl Iterator<Item = (&Variable, &BufferRange)> {
        self.kernel
            .entry_point
            .used_variables()
            .filter_map(|variable| {
                let binding = self
                    .bindings
                    .iter()
                    .find(|binding| binding.place == variable.place)?;
                match &binding.resource {
                    Resource::Buffer(range) => Some((variable, range)),
                    Resource::Texture(_) | Resource::Sampler(_) => None,
                }
            })
    }
}

impl BufferRange {
    /// All of a buffer that has no padding, and that may be read anywhere.
    pub fn whole(buffer: wgpu::Buffer) -> Self {
        let size = buffer.size();
        Self {
            buffer: Arc::new(buffer),
            bytes: 0..size,
            data_size: size,
            contents: Contents::Defined,
        }
    }

    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    pub fn is_whole(&self) -> bool {
        self.size() == self.buffer.size()
    }

    /// Whether the two have any byte in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.buffer == other.buffer
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

impl Workgroups {
    /// The counts in x, y and z, if the host knows them.
    pub fn counts(&self) -> Option<[u32; 3]> {
        match self {
            Self::Direct(counts) => Some(*counts),
            Self::Indirect { counts, .. } => *counts,
        }
    }

    /// Whether the host can tell that nothing runs.
    pub fn are_none(&self) -> bool {
        self.counts().is_some_and(|counts| counts.contains(&0))
    }
}
