//! Finding out whether the driver cut a loop short.
//!
//! Mesa's software drivers give each invocation 65,535 rounds for all of its loops, and then leave
//! every loop after one round. A right kernel then gives wrong values, and an endless one ends.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::Failure;
use gputest_sanitizer::loops::{self, FLAG_WIDTH};

use super::context::{Caller, Context, lock};
use super::dispatch::{self, Dispatch};
use super::lru::Lru;
use super::sanitize::Request;
use super::shader::{COMPILED_KEPT, PipelineKey};

/// A pipeline that sets a flag if its loops were cut.
struct Watched {
    pipeline: wgpu::ComputePipeline,
    /// In group 0.
    flag_binding: u32,
}

/// The watched forms of a device's pipelines. `None` stands for one that has no such form.
pub(super) struct WatchedPipelines(Mutex<Lru<PipelineKey, Option<Arc<Watched>>>>);

impl Default for WatchedPipelines {
    fn default() -> Self {
        Self(Mutex::new(Lru::new(COMPILED_KEPT)))
    }
}

/// Follows the dispatches of one run of a test.
#[derive(Default)]
pub(super) struct LoopWatch {
    /// A flag for each entry point and place in the test that dispatches it.
    flags: Mutex<BTreeMap<(Caller, String), wgpu::Texture>>,
}

/// A dispatch in which a loop was cut.
pub(super) struct Cut {
    pub entry_point: String,
    pub at: Caller,
}

impl LoopWatch {
    /// Submits the dispatch watched. Gives `false` if its shader has no loop, or cannot be watched.
    pub fn submit(
        &self,
        request: &Request<'_>,
        pipelines: &WatchedPipelines,
    ) -> Result<bool, Failure> {
        if !request.shader.has_loop {
            return Ok(false);
        }
        let key = request.pipeline.key.clone();
        let Some(watched) = lock(&pipelines.0).get_or_make(key, || compile(request))? else {
            return Ok(false);
        };
        let context = request.context;
        let place = (request.at, request.pipeline.entry_point.clone());
        let flag = lock(&self.flags)
            .entry(place)
            .or_insert_with(|| new_flag(context))
            .clone();
        let flag = flag.create_view(&Default::default());

        let mut groups = BTreeMap::from([(
            0,
            vec![wgpu::BindGroupEntry {
                binding: watched.flag_binding,
                resource: wgpu::BindingResource::TextureView(&flag),
            }],
        )]);
        for ((variable, _), buffer) in request.bound.iter().zip(request.buffers) {
            groups
                .entry(variable.place.group)
                .or_default()
                .push(wgpu::BindGroupEntry {
                    binding: variable.place.binding,
                    resource: buffer.as_entire_binding(),
                });
        }
        context.catching_errors(|| {
            let groups = groups.iter().map(|(&group, entries)| {
                let layout = &watched.pipeline.get_bind_group_layout(group);
                let descriptor = wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries,
                };
                (group, context.device.create_bind_group(&descriptor))
            });
            let dispatch = Dispatch {
                pipeline: watched.pipeline.clone(),
                groups: groups.collect(),
                workgroups: request.workgroups,
            };
            context
                .queue
                .submit([dispatch::encode(context, [&dispatch], None)]);
        });
        Ok(true)
    }

    /// Reads the flags, and gives the first dispatch in the test's source that has one set.
    pub fn first_cut(&self, context: &Context) -> Result<Option<Cut>, Failure> {
        for ((at, entry_point), flag) in std::mem::take(&mut *lock(&self.flags)) {
            let texel = context.upload(&[], size_of::<u32>())?;
            let mut encoder = context.device.create_command_encoder(&Default::default());
            let destination = wgpu::TexelCopyBufferInfo {
                buffer: &texel,
                layout: Default::default(),
            };
            encoder.copy_texture_to_buffer(flag.as_image_copy(), destination, Default::default());
            context.queue.submit([encoder.finish()]);
            if context.read_range(&texel, 0..size_of::<u32>())? != [0; size_of::<u32>()] {
                return Ok(Some(Cut { entry_point, at }));
            }
        }
        Ok(None)
    }
}

fn compile(request: &Request<'_>) -> Result<Option<Arc<Watched>>, Failure> {
    let Request {
        context,
        shader,
        pipeline,
        ..
    } = request;
    let Ok((module, flag_binding)) = loops::watch(&shader.source, &pipeline.entry_point) else {
        return Ok(None);
    };
    let constants = shader.override_keys(request.constants)?;
    let constants: Vec<_> = constants
        .iter()
        .map(|(key, value)| (&**key, *value))
        .collect();
    let label = Some("gputest loop watch");
    let pipeline = context.catching_errors(|| {
        let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
        let module = context
            .device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        context
            .device
            .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: None,
                module: &module,
                entry_point: Some(&pipeline.entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    ..Default::default()
                },
                cache: None,
            })
    });
    // The plain shader was accepted, so a refusal is no fault of the case.
    let is_accepted = context.healthy().is_ok();
    Ok(is_accepted.then(|| {
        Arc::new(Watched {
            pipeline,
            flag_binding,
        })
    }))
}

/// A texture and not a buffer, since a kernel may use all the buffers that it is allowed.
fn new_flag(context: &Context) -> wgpu::Texture {
    context.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("gputest loop watch"),
        size: wgpu::Extent3d {
            width: FLAG_WIDTH,
            ..Default::default()
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::R32Uint,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

impl Cut {
    /// What happened, for the first line of a report.
    pub fn headline(&self) -> String {
        format!(
            "the driver cut a loop of `{}` short: Mesa's software drivers allow an invocation \
             65,535 rounds in all of its loops together",
            self.entry_point
        )
    }
}
