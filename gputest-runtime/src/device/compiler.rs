//! Compiling WGSL for one device, once.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};
use lru::LruCache;

use super::context::Context;
use super::errors;
use super::immediates;
use super::pipeline::Pipeline;
use crate::compat;
use crate::reflect::{EntryPoint, EntryPointKey, Interface, Shader};
use crate::support::lock;

/// How many shaders, and how many pipelines of each sort, a device keeps.
pub(crate) const COMPILED_KEPT: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// Compiles for one device, and keeps what it has compiled.
pub(crate) struct Compiler {
    context: Arc<Context>,
    shaders: Mutex<LruCache<u128, Arc<CompiledShader>>>,
    kernels: Mutex<LruCache<EntryPointKey, Arc<CompiledKernel>>>,
}

/// A shader that the device has accepted.
pub(crate) struct CompiledShader {
    pub shader: Arc<Shader>,
    module: wgpu::ShaderModule,
}

/// An entry point that the device has accepted.
pub(crate) struct CompiledKernel {
    pub entry_point: Arc<EntryPoint>,
    pub workgroup_size: [u32; 3],
    /// It has no instrumentation.
    pub pipeline: Pipeline,
}

impl Compiler {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            shaders: Mutex::new(LruCache::new(COMPILED_KEPT)),
            kernels: Mutex::new(LruCache::new(COMPILED_KEPT)),
        }
    }

    pub fn shader(&self, source: &str) -> Result<Arc<CompiledShader>, Failure> {
        // An earlier error must not be taken for this shader's.
        self.context.check_health()?;
        lock(&self.shaders)
            .try_get_or_insert(Shader::hash_of(source), || self.compile(source))
            .cloned()
    }

    fn compile(&self, source: &str) -> Result<Arc<CompiledShader>, Failure> {
        let shader = Arc::new(Shader::parse(source, None)?);
        immediates::check_feature(&self.context, &shader)?;
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some("wgsl"),
            source: wgpu::ShaderSource::Wgsl(shader.text_for_device().into()),
        };
        let module = self
            .context
            .catching_errors(|| self.context.device.create_shader_module(descriptor));
        if let Err(failure) = self.context.check_health() {
            // wgpu's own error says only that there is one.
            let messages = pollster::block_on(module.get_compilation_info()).messages;
            return Err(match messages.first() {
                // naga has accepted it with every capability, so this device lacks one.
                Some(first) if failure.kind == FailureKind::Validation => Shader::refusal(
                    &first.message,
                )
                .help(
                    "a case's device has only the features that it declares with `requires(..)`, \
                     and the limits that it declares with `limits(..)`",
                ),
                _ => failure,
            });
        }
        tracing::debug!("compiled a shader");
        Ok(Arc::new(CompiledShader { shader, module }))
    }

    /// The pipeline of an entry point, or without a name of the only one.
    pub fn kernel(
        &self,
        compiled: &CompiledShader,
        entry_point: Option<&str>,
        constants: &[(String, f64)],
    ) -> Result<Arc<CompiledKernel>, Failure> {
        let key = EntryPointKey::new(&compiled.shader, entry_point, constants)?;
        lock(&self.kernels)
            .try_get_or_insert_with_key(key, |key| self.link(compiled, key))
            .cloned()
    }

    fn link(
        &self,
        compiled: &CompiledShader,
        key: &EntryPointKey,
    ) -> Result<Arc<CompiledKernel>, Failure> {
        let entry_point = EntryPoint::new(Arc::clone(&compiled.shader), key.clone())?;
        if let Some(variable) = &entry_point.immediates {
            immediates::check_limit(&self.context, variable)?;
        }
        if !compat::CHECKS_OVERRIDDEN_WORKGROUP_SIZE
            && let Ok(size) = entry_point.workgroup_size()
        {
            errors::check_workgroup_size(size, &self.context.limits)?;
        }
        let places = entry_point
            .used_variables()
            .map(|variable| variable.place)
            .collect();
        let pipeline = Pipeline::new(
            &self.context,
            &compiled.module,
            Some(&entry_point.name),
            &entry_point.constants,
            places,
            Interface::unless_derivable(&compiled.shader.ir, Some(&entry_point.name), &[]),
        )?;
        tracing::debug!(entry_point = entry_point.name, "made a pipeline");
        // This comes last, since wgpu has the better words for a constant that has no value.
        let workgroup_size = entry_point.workgroup_size()?;
        Ok(Arc::new(CompiledKernel {
            entry_point: Arc::new(entry_point),
            workgroup_size,
            pipeline,
        }))
    }
}
