//! A shader with its bindings, ready to dispatch.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::buffer::Buffer;
use crate::device::CompiledShader;
use crate::reflect::{Offer, Place};
use crate::run::{Argument, Launch, Run};

/// A compute shader and what is bound to it. Made by [`Gpu::kernel`](crate::Gpu::kernel).
///
/// It can be dispatched many times, and cloned to vary its bindings.
///
/// ```no_run
/// # use gputest_runtime::prelude::*;
/// # fn case(gpu: &Gpu, source: &str) {
/// let x = gpu.random::<f32>(4096, 0.0..1.0);
/// let total = gpu.output::<f32>(1);
/// let partial = gpu.scratch::<f32>(64);
/// let reduce = gpu.kernel(source).entry_point("reduce").constant("WIDTH", 64);
/// reduce.clone().bind(&x).bind(&partial).uniform(&4096u32).dispatch([64, 1, 1]);
/// reduce.bind(&partial).bind(&total).uniform(&64u32).dispatch([1, 1, 1]);
/// # }
/// ```
#[derive(Clone)]
#[must_use = "a kernel does nothing until it is dispatched"]
pub struct Kernel {
    run: Arc<Run>,
    launch: Launch,
}

impl Kernel {
    pub(super) fn new(run: Arc<Run>, shader: Arc<CompiledShader>) -> Self {
        let launch = Launch {
            shader,
            entry_point: None,
            constants: Vec::new(),
            arguments: Vec::new(),
        };
        Self { run, launch }
    }

    /// Chooses the entry point, where the shader has several.
    pub fn entry_point(mut self, name: &str) -> Self {
        self.launch.entry_point = Some(name.to_owned());
        self
    }

    /// Sets the `override` constant with this name or `@id`.
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.launch.constants.retain(|(other, _)| other != name);
        self.launch.constants.push((name.to_owned(), value.into()));
        self
    }

    /// Binds a buffer to the next binding that group 0 declares, used or not, passing over those
    /// that the other methods fill.
    pub fn bind<T, R>(self, buffer: &Buffer<T, R>) -> Self {
        self.with(
            Offer::NextBuffer,
            Argument::Buffer(Arc::clone(&buffer.untyped)),
        )
    }

    /// Binds a buffer to `@group(group) @binding(binding)`, replacing what an earlier call put there.
    pub fn bind_at<T, R>(self, group: u32, binding: u32, buffer: &Buffer<T, R>) -> Self {
        self.with(
            Offer::At(Place { group, binding }),
            Argument::Buffer(Arc::clone(&buffer.untyped)),
        )
    }

    /// Gives a value to the next `var<uniform>` of group 0.
    pub fn uniform<T: bytemuck::NoUninit>(self, value: &T) -> Self {
        self.with(
            Offer::NextUniform,
            Argument::Uniform(bytemuck::bytes_of(value).to_vec()),
        )
    }

    /// Gives a value to the uniform at `@group(group) @binding(binding)`.
    pub fn uniform_at<T: bytemuck::NoUninit>(self, group: u32, binding: u32, value: &T) -> Self {
        let bytes = bytemuck::bytes_of(value).to_vec();
        self.with(
            Offer::At(Place { group, binding }),
            Argument::Uniform(bytes),
        )
    }

    fn with(mut self, offer: Offer, argument: Argument) -> Self {
        self.launch.arguments.push((offer, argument));
        self
    }

    /// Submits that many workgroups in x, y and z, and returns without waiting for them.
    ///
    /// The counts may be of any integer type. One over the device's limit fails the case.
    #[track_caller]
    pub fn dispatch(&self, workgroups: [impl TryInto<u32> + Copy + fmt::Debug; 3]) {
        let caller = Location::caller();
        let limit = self
            .run
            .context()
            .limits
            .max_compute_workgroups_per_dimension;
        let mut counts = [0; 3];
        for (count, given) in counts.iter_mut().zip(workgroups) {
            match given.try_into() {
                Ok(given) if given <= limit => *count = given,
                _ => self
                    .run
                    .fail(too_many_workgroups(&workgroups, limit), caller),
            }
        }
        let submitted = self.launch.submit(&self.run, counts, caller);
        self.run.or_fail(submitted, caller);
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("entry_point", &self.launch.entry_point)
            .finish_non_exhaustive()
    }
}

fn too_many_workgroups(workgroups: &dyn fmt::Debug, limit: u32) -> Failure {
    let headline = format!(
        "a dispatch of {workgroups:?} workgroups is over the limit of {limit} in each dimension \
         (max_compute_workgroups_per_dimension)"
    );
    Failure::new(FailureKind::Validation, headline)
        .help("spread the workgroups over x and y, or give each invocation several elements")
}
