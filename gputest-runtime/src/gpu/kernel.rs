//! A shader with its bindings, ready to dispatch.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::bindings::{self, Place, Resource, Variable};
use super::buffer::Buffer;
use super::context::{Caller, check_size, failure, lock};
use super::dispatch::{self, Dispatch};
use super::members;
use super::sanitize::Request;
use super::scope::{OpenDevice, Scope};
use super::shader::Shader;
use crate::diagnose::Writer;

/// A compute shader and what is bound to it. Made by [`Gpu::kernel`](crate::Gpu::kernel).
///
/// It can be dispatched many times, and cloned to vary its bindings.
///
/// ```no_run
/// # use gputest_runtime::prelude::*;
/// # fn case(gpu: &Gpu, source: &str) {
/// let (x, total) = (gpu.random::<f32>(4096, 0.0..1.0), gpu.output::<f32>(1));
/// let partial = gpu.scratch::<f32>(64);
/// let reduce = gpu.kernel(source).entry_point("reduce").constant("WIDTH", 64);
/// reduce.clone().bind(&x).bind(&partial).uniform(&4096u32).dispatch([64, 1, 1]);
/// reduce.bind(&partial).bind(&total).uniform(&64u32).dispatch([1, 1, 1]);
/// # }
/// ```
#[derive(Clone)]
#[must_use = "a kernel does nothing until it is dispatched"]
pub struct Kernel {
    scope: Arc<Scope>,
    shader: Arc<Shader>,
    entry_point: Option<String>,
    constants: Vec<(String, f64)>,
    given: Vec<(Option<Place>, Resource)>,
}

impl Kernel {
    pub(super) fn new(scope: Arc<Scope>, shader: Arc<Shader>) -> Self {
        Self {
            scope,
            shader,
            entry_point: None,
            constants: Vec::new(),
            given: Vec::new(),
        }
    }

    /// Chooses the entry point, where the shader has several.
    pub fn entry_point(mut self, name: &str) -> Self {
        self.entry_point = Some(name.to_owned());
        self
    }

    /// Sets the `override` constant with this name or `@id`.
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.constants.retain(|(other, _)| other != name);
        self.constants.push((name.to_owned(), value.into()));
        self
    }

    /// Binds a buffer to the next binding that group 0 declares, used or not, passing over those
    /// that the other methods fill.
    pub fn bind<T, R>(self, buffer: &Buffer<T, R>) -> Self {
        self.with(None, Resource::Buffer(Arc::clone(&buffer.slot)))
    }

    /// Binds a buffer to `@group(group) @binding(binding)`, replacing what an earlier call put there.
    pub fn bind_at<T, R>(self, group: u32, binding: u32, buffer: &Buffer<T, R>) -> Self {
        self.with(
            Some(Place { group, binding }),
            Resource::Buffer(Arc::clone(&buffer.slot)),
        )
    }

    /// Gives a value to the next `var<uniform>` of group 0.
    pub fn uniform<T: bytemuck::NoUninit>(self, value: &T) -> Self {
        self.with(None, Resource::Uniform(bytemuck::bytes_of(value).to_vec()))
    }

    /// Gives a value to the uniform at `@group(group) @binding(binding)`.
    pub fn uniform_at<T: bytemuck::NoUninit>(self, group: u32, binding: u32, value: &T) -> Self {
        let bytes = bytemuck::bytes_of(value).to_vec();
        self.with(Some(Place { group, binding }), Resource::Uniform(bytes))
    }

    fn with(mut self, place: Option<Place>, resource: Resource) -> Self {
        self.given.push((place, resource));
        self
    }

    /// Submits that many workgroups in x, y and z, and returns without waiting for them.
    ///
    /// The counts may be of any integer type. One over the device's limit fails the case.
    #[track_caller]
    pub fn dispatch(&self, workgroups: [impl TryInto<u32> + Copy + fmt::Debug; 3]) {
        let (context, at) = (&self.scope.context, Location::caller());
        let limit = context.limits.max_compute_workgroups_per_dimension;
        let submitted = match workgroups.map(|count| count.try_into().ok().filter(|&n| n <= limit))
        {
            [Some(x), Some(y), Some(z)] => self.submit([x, y, z], at),
            _ => Err(too_many_workgroups(&workgroups, limit)),
        };
        context.or_fail(submitted, Some(at));
    }

    fn submit(&self, workgroups: [u32; 3], at: Caller) -> Result<(), Failure> {
        let OpenDevice {
            context,
            compiler,
            variants,
            watched_pipelines,
        } = &*self.scope.start.device;
        context.healthy()?;
        let pipeline =
            compiler.pipeline(&self.shader, self.entry_point.as_deref(), &self.constants)?;
        let bound = bindings::resolve(&pipeline.variables, &self.given)?;
        let buffers = bound
            .iter()
            .map(|&(variable, resource)| self.buffer(variable, resource));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;

        let group = |(group, layout): &(u32, wgpu::BindGroupLayout)| {
            let entries: Vec<_> = (bound.iter().zip(&buffers))
                .filter(|((variable, _), _)| variable.place.group == *group)
                .map(|((variable, _), buffer)| wgpu::BindGroupEntry {
                    binding: variable.place.binding,
                    resource: buffer.as_entire_binding(),
                })
                .collect();
            let descriptor = wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            };
            (*group, context.device.create_bind_group(&descriptor))
        };
        for (variable, resource) in &bound {
            if let Resource::Buffer(slot) = resource
                && variable.written
            {
                self.scope.before_write(slot, at)?;
            }
        }
        self.scope
            .ran_a_loop
            .fetch_or(self.shader.has_loop, Relaxed);

        let request = Request {
            context,
            shader: &self.shader,
            constants: &self.constants,
            pipeline: &pipeline,
            bound: &bound,
            buffers: &buffers,
            workgroups,
            at,
        };
        let instrumented = if let Some(watch) = &self.scope.start.loop_watch {
            watch.submit(&request, watched_pipelines)?
        } else if let Some(sanitizer) = &self.scope.start.sanitizer {
            sanitizer.submit(&request, variants)?
        } else {
            false
        };
        if !instrumented {
            context.catching_errors(|| {
                let groups = pipeline.layouts.iter().map(group).collect();
                let dispatch = Dispatch {
                    pipeline: pipeline.pipeline.clone(),
                    groups,
                    workgroups,
                };
                context
                    .queue
                    .submit([dispatch::encode(context, [&dispatch], None)]);
                lock(&self.scope.stopwatch).submitted(dispatch);
            });
        }

        let slots = bound
            .iter()
            .filter_map(|&(variable, resource)| match resource {
                Resource::Buffer(slot) => Some((variable, slot)),
                Resource::Uniform(_) => None,
            });
        let writer = Arc::new(Writer {
            entry_point: pipeline.entry_point.clone(),
            workgroups,
            workgroup_size: pipeline.workgroup_size,
            shares_memory: pipeline.variables.iter().any(|it| it.read && it.written)
                || self
                    .shader
                    .ir
                    .global_variables
                    .iter()
                    .any(|(_, it)| it.space == wgpu::naga::AddressSpace::WorkGroup),
            bound: slots.clone().map(|(_, slot)| slot.id).collect(),
            remarks: bound
                .iter()
                .filter_map(|(variable, given)| variable.remark(given))
                .collect(),
        });
        let sizes: Vec<_> = buffers.iter().map(wgpu::Buffer::size).collect();
        for (variable, slot) in slots {
            if variable.read && slot.host.is_none() && lock(&slot.state).writer.is_none() {
                self.scope.read_poison.get_or_init(|| variable.name.clone());
            }
            let mut state = lock(&slot.state);
            state.bound(&variable.name, variable.writable.then_some(&writer));
            if variable.written {
                let origin = (
                    self.shader.hash,
                    &pipeline.entry_point,
                    &variable.name,
                    &sizes,
                );
                state.origin = BuildHasherDefault::<DefaultHasher>::new().hash_one(origin);
            }
            if variable.writable && slot.layout.opaque {
                let members = members::of(&self.shader.ir, variable.ty, slot.layout.size());
                state.members = members.map(Arc::from);
            }
        }
        Ok(())
    }

    fn buffer(&self, variable: &Variable, resource: &Resource) -> Result<wgpu::Buffer, Failure> {
        let context = &self.scope.context;
        match resource {
            Resource::Buffer(slot) => {
                let (size, limit) = (
                    slot.buffer.size(),
                    context.limits.max_storage_buffer_binding_size,
                );
                let what = format_args!("the buffer bound to `{}`", variable.name);
                check_size(&what, size.into(), "max_storage_buffer_binding_size", limit)?;
                variable.check_buffer(size)?;
                Ok(slot.buffer.clone())
            }
            Resource::Uniform(bytes) => {
                variable.check_uniform(bytes)?;
                context.upload(
                    bytes,
                    bytes.len().max(variable.size as usize).next_multiple_of(16),
                )
            }
        }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("entry_point", &self.entry_point)
            .finish_non_exhaustive()
    }
}

fn too_many_workgroups(workgroups: &dyn fmt::Debug, limit: u32) -> Failure {
    let message = format!(
        "a dispatch of {workgroups:?} workgroups is over the limit of {limit} in each dimension \
         (max_compute_workgroups_per_dimension)\n  \
         help: spread the workgroups over x and y, or give each invocation several elements"
    );
    failure(FailureKind::Validation, message)
}
