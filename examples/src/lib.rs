//! A small kernel library. It knows nothing of cargo gputest; `tests/gpu.rs` tests it.

mod box_sum;

pub use box_sum::{BoxSum, TooLarge};

/// Transposes a row-major matrix of `T`, which the caller declares with an `alias`.
///
/// Binds the input, the output and a `vec2<u32>` of the input's rows and columns. Each workgroup
/// moves a tile of 16 by 16, with x along the input's rows.
pub const TRANSPOSE_WGSL: &str = include_str!("transpose.wgsl");

/// Adds the low byte of each input to 256 counters. Any number of workgroups will do.
pub const HISTOGRAM_WGSL: &str = include_str!("histogram.wgsl");

/// The dot product of each row of a matrix with a vector, behind a pipeline of its own.
#[derive(Debug)]
pub struct MatVec {
    pipeline: wgpu::ComputePipeline,
}

impl MatVec {
    /// Compiles the kernel.
    pub fn new(device: &wgpu::Device) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("mat_vec.wgsl"));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("mat_vec"),
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { pipeline }
    }

    /// Encodes `y = a x` in f32, for up to 65,535 rows. The buffers' sizes give those of the matrix.
    pub fn encode(
        &self,
        device: &wgpu::Device,
        [a, x, y]: [&wgpu::Buffer; 3],
    ) -> wgpu::CommandBuffer {
        let entries = [(0, a), (1, x), (2, y)].map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let layout = &self.pipeline.get_bind_group_layout(0);
        let group = wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        };

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &device.create_bind_group(&group), &[]);
        // Each workgroup computes one row.
        let rows = y.size() / size_of::<f32>() as u64;
        pass.dispatch_workgroups(rows as u32, 1, 1);
        drop(pass);
        encoder.finish()
    }
}
