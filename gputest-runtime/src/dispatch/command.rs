//! Turning a dispatch into wgpu's commands.

use super::description::{Binding, Dispatch, Resource, Workgroups};
use crate::device::{Context, Pipeline};

/// A dispatch with its bind groups, which can be encoded any number of times.
pub(crate) struct Command {
    pub pipeline: wgpu::ComputePipeline,
    pub groups: Vec<BoundGroup>,
    pub immediates: Vec<u8>,
    pub workgroups: Workgroups,
}

/// A bind group in its place.
pub(crate) struct BoundGroup {
    pub index: u32,
    pub group: wgpu::BindGroup,
    pub dynamic_offsets: Vec<u32>,
}

impl Command {
    /// Runs `dispatch` with `pipeline`, which is its own or an instrumented form of that. `added`
    /// are the bindings that the instrumentation has brought.
    pub fn new(
        context: &Context,
        dispatch: &Dispatch,
        pipeline: &Pipeline,
        added: &[Binding],
    ) -> Self {
        let bindings = dispatch.bindings.iter().chain(added);
        let mut command = Self::binding(context, pipeline, bindings, dispatch.workgroups.clone());
        command.immediates.clone_from(&dispatch.immediates);
        // An instrumented shader has lost what its constants leave unused.
        command.immediates.resize(pipeline.immediate_size, 0);
        command
    }

    /// Runs a pipeline that has no immediates, with those of `bindings` that it uses.
    pub fn binding<'a>(
        context: &Context,
        pipeline: &Pipeline,
        bindings: impl Iterator<Item = &'a Binding> + Clone,
        workgroups: Workgroups,
    ) -> Self {
        let mut groups = Vec::new();
        for (group, layout) in &pipeline.layouts {
            let mut entries = Vec::new();
            for Binding { place, resource } in bindings.clone() {
                if place.group == *group && pipeline.places.contains(place) {
                    entries.push(wgpu::BindGroupEntry {
                        binding: place.binding,
                        resource: as_binding(resource),
                    });
                }
            }
            let descriptor = wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            };
            groups.push(BoundGroup {
                index: *group,
                group: context.device.create_bind_group(&descriptor),
                dynamic_offsets: Vec::new(),
            });
        }
        Self {
            pipeline: pipeline.raw.clone(),
            groups,
            immediates: Vec::new(),
            workgroups,
        }
    }

    /// Encodes it in a pass of its own.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        self.record(&mut encoder.begin_compute_pass(&Default::default()));
    }

    fn record(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        for bound in &self.groups {
            pass.set_bind_group(bound.index, &bound.group, &bound.dynamic_offsets);
        }
        // Even an empty call needs a feature that most devices are opened without.
        if !self.immediates.is_empty() {
            pass.set_immediates(0, &self.immediates);
        }
        match &self.workgroups {
            Workgroups::Direct([x, y, z]) => pass.dispatch_workgroups(*x, *y, *z),
            Workgroups::Indirect { buffer, offset, .. } => {
                pass.dispatch_workgroups_indirect(buffer, *offset)
            }
        }
    }
}

/// Encodes commands in one pass. Each sees what the ones before it wrote.
pub(crate) fn encode<'a>(
    context: &Context,
    commands: impl IntoIterator<Item = &'a Command>,
    timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>,
) -> wgpu::CommandBuffer {
    context.encode(|encoder| {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: None,
            timestamp_writes,
        });
        for command in commands {
            command.record(&mut pass);
        }
    })
}

fn as_binding(resource: &Resource) -> wgpu::BindingResource<'_> {
    match resource {
        Resource::Buffer(range) => wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &range.buffer,
            offset: range.bytes.start,
            size: wgpu::BufferSize::new(range.size()),
        }),
        Resource::Texture(range) => wgpu::BindingResource::TextureView(&range.view),
        Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
    }
}
