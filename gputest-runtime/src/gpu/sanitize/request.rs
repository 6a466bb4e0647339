//! A dispatch as the test asked for it.

use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga::ResourceBinding;

use crate::gpu::bindings::{Place, Resource, Variable};
use crate::gpu::context::{Caller, Context, failure, lock};
use crate::gpu::shader::{Pipeline, Shader};
use crate::gpu::slot::Slot;

/// A dispatch that is ready to be submitted.
pub(in crate::gpu) struct Request<'a> {
    pub context: &'a Context,
    pub shader: &'a Shader,
    pub constants: &'a [(String, f64)],
    pub pipeline: &'a Pipeline,
    pub bound: &'a [(&'a Variable, &'a Resource)],
    /// One for each of `bound`.
    pub buffers: &'a [wgpu::Buffer],
    pub workgroups: [u32; 3],
    pub at: Caller,
}

impl Request<'_> {
    pub(super) fn slots(&self) -> impl Iterator<Item = (&Variable, &Arc<Slot>)> {
        self.bound
            .iter()
            .filter_map(|&(variable, resource)| match resource {
                Resource::Buffer(slot) => Some((variable, slot)),
                Resource::Uniform(_) => None,
            })
    }

    pub(super) fn has_aliases(&self) -> bool {
        let mut written = self.slots().filter(|(variable, _)| variable.writable);
        written.any(|(_, a)| self.slots().filter(|(_, b)| Arc::ptr_eq(a, b)).count() > 1)
    }

    pub(super) fn reads_exposed_output(&self) -> bool {
        let mut read = self.slots().filter(|(variable, _)| variable.read);
        read.any(|(_, slot)| slot.host.is_none() && lock(&slot.state).exposed)
    }

    /// The device has spare bindings for the sanitizer, which must not let a shader pass that has
    /// too many of its own.
    pub(super) fn check_bindings(&self) -> Result<(), Failure> {
        let limits = &self.context.limits;
        let uniforms = self
            .bound
            .iter()
            .filter(|(variable, _)| variable.uniform)
            .count();
        let storage = self.bound.len() - uniforms;
        for (kind, count, limit) in [
            (
                "storage",
                storage,
                limits.max_storage_buffers_per_shader_stage,
            ),
            (
                "uniform",
                uniforms,
                limits.max_uniform_buffers_per_shader_stage,
            ),
        ] {
            if count > limit as usize {
                let message = format!(
                    "the shader uses {count} {kind} buffers, over the limit of {limit} \
                     (max_{kind}_buffers_per_shader_stage)"
                );
                return Err(failure(FailureKind::Validation, message));
            }
        }
        Ok(())
    }
}

pub(super) fn binding(Place { group, binding }: Place) -> ResourceBinding {
    ResourceBinding { group, binding }
}
