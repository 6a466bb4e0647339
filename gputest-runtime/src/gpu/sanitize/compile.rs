//! Making the instrumented pipelines, and keeping them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::{Options, Program, Subject, instrument};

use super::request::Request;
use crate::gpu::context::{Context, lock};
use crate::gpu::lru::Lru;
use crate::gpu::shader::{COMPILED_KEPT, PipelineKey};

pub(in crate::gpu) struct Instrumented {
    pub program: Program,
    pub pipeline: wgpu::ComputePipeline,
    pub layouts: Vec<(u32, wgpu::BindGroupLayout)>,
}

/// An instrumented pipeline, or the reason why there can be none.
type Variant = Result<Arc<Instrumented>, String>;

/// The instrumented forms of a device's pipelines.
pub(in crate::gpu) struct Variants(Mutex<Lru<(PipelineKey, Options), Variant>>);

impl Default for Variants {
    fn default() -> Self {
        Self(Mutex::new(Lru::new(COMPILED_KEPT)))
    }
}

impl Variants {
    pub(super) fn get(&self, request: &Request<'_>, options: &Options) -> Result<Variant, Failure> {
        let key = (request.pipeline.key.clone(), options.clone());
        lock(&self.0).get_or_make(key, || request.compile(options))
    }
}

impl Request<'_> {
    fn compile(&self, options: &Options) -> Result<Variant, Failure> {
        let Self {
            context,
            shader,
            pipeline,
            ..
        } = self;
        let subject = Subject {
            source: &shader.source,
            module: &shader.ir,
            info: &shader.info,
            entry_point: &pipeline.entry_point,
            constants: &shader.override_keys(self.constants)?,
        };
        let (module, program) = match instrument(subject, options) {
            Ok(instrumented) => instrumented,
            Err(unsupported) => return Ok(Err(unsupported.to_string())),
        };
        match link(context, module) {
            Ok(pipeline) => {
                let groups: BTreeSet<_> = program.used.iter().map(|place| place.group).collect();
                let layouts = groups
                    .into_iter()
                    .map(|at| (at, pipeline.get_bind_group_layout(at)));
                let layouts = layouts.collect();
                Ok(Ok(Arc::new(Instrumented {
                    program,
                    pipeline,
                    layouts,
                })))
            }
            // The plain shader was accepted, so this is no fault of the case.
            Err(Failure {
                kind: FailureKind::Validation,
                diagnostic,
                ..
            }) if context.loss().is_none() => {
                let cause = diagnostic
                    .headline
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim();
                Ok(Err(format!(
                    "the device refuses its instrumented shader: {cause}"
                )))
            }
            Err(failure) => Err(failure),
        }
    }
}

fn link(context: &Context, module: wgpu::naga::Module) -> Result<wgpu::ComputePipeline, Failure> {
    let label = Some("gputest sanitizer");
    let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
    let descriptor = wgpu::ShaderModuleDescriptor { label, source };
    let module = context.catching_errors(|| context.device.create_shader_module(descriptor));
    context.healthy()?;
    let descriptor = wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    };
    let pipeline = context.catching_errors(|| context.device.create_compute_pipeline(&descriptor));
    context.healthy().map(|()| pipeline)
}
