//! A library as most are written: it makes its own pipelines and textures, and hides them.

use wgpu::util::DeviceExt;

/// The side of the shader's workgroup.
const TILE: u32 = 8;

/// Sums the square around each pixel of an image, in one pass along rows and one along columns.
#[derive(Debug)]
pub struct BoxSum {
    device: wgpu::Device,
    queue: wgpu::Queue,
    passes: [wgpu::ComputePipeline; 2],
}

/// The image is wider or higher than the device's textures can be.
#[derive(Debug, PartialEq)]
pub struct TooLarge;

impl BoxSum {
    /// Compiles the passes for squares with a side of `2 * radius + 1`.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, radius: u32) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("box_sum.wgsl"));
        let passes = [false, true].map(|is_vertical| {
            let constants = [
                ("RADIUS", f64::from(radius)),
                ("IS_VERTICAL", f64::from(is_vertical)),
            ];
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some("box_sum"),
                layout: None,
                module: &module,
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    ..Default::default()
                },
                cache: None,
            })
        });
        Self {
            device: device.clone(),
            queue: queue.clone(),
            passes,
        }
    }

    /// Filters `pixels`, which are rows of `width`, into a new `R32Uint` texture.
    pub fn apply(&self, pixels: &[u32], width: u32) -> Result<wgpu::Texture, TooLarge> {
        let height = pixels.len() as u32 / width;
        if width.max(height) > self.device.limits().max_texture_dimension_2d {
            return Err(TooLarge);
        }
        let descriptor = wgpu::TextureDescriptor {
            label: Some("box_sum"),
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::R32Uint,
            usage: wgpu::TextureUsages::TEXTURE_BINDING
                | wgpu::TextureUsages::STORAGE_BINDING
                | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let bytes: Vec<u8> = pixels
            .iter()
            .flat_map(|pixel| pixel.to_ne_bytes())
            .collect();
        let mut image = self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            Default::default(),
            &bytes,
        );

        let mut encoder = self.device.create_command_encoder(&Default::default());
        for pipeline in &self.passes {
            let sums = self.device.create_texture(&descriptor);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &self.bind(pipeline, &image, &sums), &[]);
            pass.dispatch_workgroups(width.div_ceil(TILE), height.div_ceil(TILE), 1);
            image = sums;
        }
        self.queue.submit([encoder.finish()]);
        Ok(image)
    }

    fn bind(
        &self,
        pipeline: &wgpu::ComputePipeline,
        source: &wgpu::Texture,
        sums: &wgpu::Texture,
    ) -> wgpu::BindGroup {
        let views = [source, sums].map(|texture| texture.create_view(&Default::default()));
        let entries = [0, 1].map(|binding| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::TextureView(&views[binding as usize]),
        });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        })
    }
}
