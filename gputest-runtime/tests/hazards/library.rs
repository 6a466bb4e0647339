//! Running a shader as a library would, in a pipeline of its own on `gpu.device()`.

use gputest_runtime::prelude::*;

/// A compute pipeline, with what its one bind group is to hold.
pub struct OwnPipeline<'a> {
    pub source: &'a str,
    pub entry_point: &'a str,
    pub constants: &'a [(&'a str, f64)],
    pub is_zeroed: bool,
    /// The type of each binding. Without them, wgpu derives the layout.
    pub layout: &'a [wgpu::BindingType],
    pub resources: &'a [wgpu::BindingResource<'a>],
}

/// How many workgroups run.
pub enum Counts<'a> {
    Direct([u32; 3]),
    Indirect(&'a wgpu::Buffer),
}

pub const fn buffer_type(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

impl<'a> OwnPipeline<'a> {
    pub fn new(source: &'a str, resources: &'a [wgpu::BindingResource<'a>]) -> Self {
        Self {
            source,
            entry_point: "main",
            constants: &[],
            is_zeroed: true,
            layout: &[],
            resources,
        }
    }

    pub fn dispatch(&self, gpu: &Gpu, counts: Counts<'_>) {
        let device = gpu.device();
        let pipeline = self.compile(device);
        let entries: Vec<_> = (0..)
            .zip(self.resources.iter().cloned())
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        match counts {
            Counts::Direct([x, y, z]) => pass.dispatch_workgroups(x, y, z),
            Counts::Indirect(buffer) => pass.dispatch_workgroups_indirect(buffer, 0),
        }
        drop(pass);
        gpu.queue().submit([encoder.finish()]);
    }

    fn compile(&self, device: &wgpu::Device) -> wgpu::ComputePipeline {
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(self.source.into()),
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: self.pipeline_layout(device).as_ref(),
            module: &module,
            entry_point: Some(self.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: self.constants,
                zero_initialize_workgroup_memory: self.is_zeroed,
            },
            cache: None,
        })
    }

    fn pipeline_layout(&self, device: &wgpu::Device) -> Option<wgpu::PipelineLayout> {
        if self.layout.is_empty() {
            return None;
        }
        let entries: Vec<_> = (0..)
            .zip(self.layout)
            .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty,
                count: None,
            })
            .collect();
        let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        Some(
            device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &[Some(&group)],
                immediate_size: 0,
            }),
        )
    }
}
