//! What a dispatch runs, on what, and how many times.

use std::ops::Range;
use std::sync::Arc;

use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::outcome::{Failure, FailureKind};

use crate::reflect::{EntryPoint, Place, UniformValue, Variable};
use crate::support::Caller;

/// A dispatch that is ready to be submitted.
#[derive(Clone)]
pub(crate) struct Dispatch {
    pub entry_point: Arc<EntryPoint>,
    /// One for each variable that the entry point uses.
    pub bindings: Vec<Binding>,
    /// The bytes of its `var<immediate>`, if it has one.
    pub immediates: Vec<u8>,
    /// What its uniforms and immediates hold, as far as the host knows, for a report.
    pub uniforms: Vec<Arc<UniformValue>>,
    pub workgroups: Workgroups,
    /// A library's dispatch has no place in the test.
    pub caller: Option<Caller>,
}

/// A resource in its place.
#[derive(Clone)]
pub(crate) struct Binding {
    pub place: Place,
    pub resource: Resource,
}

/// What a shader's variable can be given.
#[derive(Clone)]
pub(crate) enum Resource {
    Buffer(BufferRange),
    Texture(TextureRange),
    Sampler(wgpu::Sampler),
}

/// The part of a buffer that a variable stands for.
#[derive(Clone)]
pub(crate) struct BufferRange {
    /// Shared, so that a pass can keep notes on a buffer without keeping it alive.
    pub buffer: Arc<wgpu::Buffer>,
    pub bytes: Range<u64>,
    /// How many of those are not padding, which a binding needs when it is empty or ends within a word.
    pub data_size: u64,
    pub contents: Contents,
}

/// The texels that a variable stands for.
#[derive(Clone, Debug)]
pub(crate) struct TextureRange {
    pub view: wgpu::TextureView,
    pub mip_levels: Range<u32>,
    pub layers: Range<u32>,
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
    /// Each variable that the entry point uses, with what it is given.
    pub fn resources(&self) -> impl Iterator<Item = (&Variable, &Resource)> {
        self.entry_point.used_variables().filter_map(|variable| {
            let mut bindings = self.bindings.iter();
            let binding = bindings.find(|binding| binding.place == variable.place)?;
            Some((variable, &binding.resource))
        })
    }

    /// Each variable that takes a buffer, with its range.
    pub fn buffers(&self) -> impl Iterator<Item = (&Variable, &BufferRange)> {
        self.resources()
            .filter_map(|(variable, resource)| match resource {
                Resource::Buffer(range) => Some((variable, range)),
                Resource::Texture(_) | Resource::Sampler(_) => None,
            })
    }

    /// A failure of this dispatch, at its place in the test if it has one.
    pub fn failure(&self, kind: FailureKind, mut report: Diagnostic) -> Failure {
        report.location = self.caller.map(ToString::to_string);
        Failure::of(kind, report)
    }
}

impl Binding {
    /// All of a buffer of ours.
    pub fn of_whole(place: Place, buffer: wgpu::Buffer) -> Self {
        Self {
            place,
            resource: Resource::Buffer(BufferRange::whole(buffer)),
        }
    }
}

impl Resource {
    /// Whether the two have any byte or texel in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Buffer(one), Self::Buffer(other)) => {
                one.buffer == other.buffer && intersect(&one.bytes, &other.bytes)
            }
            (Self::Texture(one), Self::Texture(other)) => {
                one.view.texture() == other.view.texture()
                    && intersect(&one.mip_levels, &other.mip_levels)
                    && intersect(&one.layers, &other.layers)
            }
            _ => false,
        }
    }
}

fn intersect<T: Ord>(one: &Range<T>, other: &Range<T>) -> bool {
    one.start < other.end && other.start < one.end
}

impl TextureRange {
    /// A view that was made with `descriptor`.
    pub fn new(view: wgpu::TextureView, descriptor: &wgpu::TextureViewDescriptor<'_>) -> Self {
        let span =
            |first: u32, count: Option<u32>| first..first.saturating_add(count.unwrap_or(u32::MAX));
        let mut layer_count = descriptor.array_layer_count;
        if descriptor.dimension == Some(wgpu::TextureViewDimension::D2) {
            layer_count = Some(1);
        }
        Self {
            view,
            mip_levels: span(descriptor.base_mip_level, descriptor.mip_level_count),
            layers: span(descriptor.base_array_layer, layer_count),
        }
    }

    /// A view that may show all of its texture.
    pub fn whole(view: wgpu::TextureView) -> Self {
        Self::new(view, &wgpu::TextureViewDescriptor::default())
    }

    /// The width, the height, and the depth or the layers of its first mip level.
    pub fn size(&self) -> [u32; 3] {
        let texture = self.view.texture();
        let size = texture
            .size()
            .mip_level_size(self.mip_levels.start, texture.dimension());
        let mut depth = size.depth_or_array_layers;
        if texture.dimension() != wgpu::TextureDimension::D3 {
            depth = depth.min(self.layers.end).saturating_sub(self.layers.start);
        }
        [size.width, size.height, depth]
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
}

impl Workgroups {
    /// The counts in x, y and z, if the host knows them.
    pub fn counts(&self) -> Option<[u32; 3]> {
        match self {
            Self::Direct(counts) => Some(*counts),
            Self::Indirect { counts, .. } => *counts,
        }
    }

    /// Whether the counts are in a buffer, and so large that wgpu skips the dispatch.
    pub fn exceed(&self, limits: &wgpu::Limits) -> bool {
        let limit = limits.max_compute_workgroups_per_dimension;
        matches!(self, Self::Indirect { counts: Some(counts), .. } if counts.iter().any(|&count| count > limit))
    }

    /// Whether the host can tell that nothing runs.
    pub fn are_none(&self) -> bool {
        self.counts().is_some_and(|counts| counts.contains(&0))
    }
}
