//! A shader with its bindings, ready to dispatch.

use std::fmt;
use std::ops::RangeBounds;
use std::panic::Location;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::buffer::{Buffer, Texture, role};
use crate::check::{Element, Layout};
use crate::device::CompiledShader;
use crate::reflect::{GivenMember, Offer, Place};
use crate::run::{Argument, Call, Counts, Launch, Run};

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
    call: Call,
}

impl Kernel {
    pub(super) fn new(run: Arc<Run>, shader: Arc<CompiledShader>) -> Self {
        let launch = Launch::new(shader);
        Self {
            run,
            launch,
            call: Call::default(),
        }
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

    /// Binds some of a buffer's elements to the variable called `name`, in any group.
    ///
    /// The range must start at a multiple of 256 bytes, unless the case declares a smaller
    /// `min_storage_buffer_offset_alignment`. For a [`strided`](Buffer::strided) buffer, it counts
    /// the guards too.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, relu: Kernel, y: Output<f32>) {
    /// let pool = gpu.random::<f32>(1024, -4.0..4.0);
    /// relu.bind_range("x", &pool, 64..100).bind(&y).dispatch([1, 1, 1]);
    /// # }
    /// ```
    pub fn bind_range<T, R>(
        self,
        name: &str,
        buffer: &Buffer<T, R>,
        elements: impl RangeBounds<usize>,
    ) -> Self {
        let ends = (
            elements.start_bound().cloned(),
            elements.end_bound().cloned(),
        );
        self.with_named(name, Argument::Range(Arc::clone(&buffer.untyped), ends))
    }

    /// Binds a [`Texture`] to the sampled or storage texture called `name`, in any group.
    pub fn texture<T, R>(self, name: &str, texture: &Texture<T, R>) -> Self {
        self.with_named(name, Argument::Texture(Arc::clone(&texture.texels.untyped)))
    }

    /// Binds a view of your own to the texture called `name`: for mip levels, depth, compressed
    /// formats, or a texture that a library has made. What a kernel writes to it is not followed.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(occlude: Kernel, depth: wgpu::Texture) {
    /// let occlude = occlude.texture_view("depth", &depth.create_view(&Default::default()));
    /// # }
    /// ```
    pub fn texture_view(self, name: &str, view: &wgpu::TextureView) -> Self {
        self.with_named(name, Argument::TextureView(view.clone()))
    }

    /// Makes a sampler, and binds it to the variable called `name`, in any group.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(resize: Kernel) {
    /// let bilinear = wgpu::SamplerDescriptor {
    ///     mag_filter: wgpu::FilterMode::Linear,
    ///     min_filter: wgpu::FilterMode::Linear,
    ///     ..Default::default()
    /// };
    /// let resize = resize.sampler("smooth_sampler", &bilinear);
    /// # }
    /// ```
    #[track_caller]
    pub fn sampler(self, name: &str, descriptor: &wgpu::SamplerDescriptor<'_>) -> Self {
        let context = self.run.context();
        let made = context.checked(|| context.device.create_sampler(descriptor));
        let sampler = self.run.or_fail(made, Location::caller());
        self.with_named(name, Argument::Sampler(sampler))
    }

    /// Gives a value to the next `var<uniform>` of group 0.
    pub fn uniform<T: bytemuck::NoUninit>(self, value: &T) -> Self {
        self.with(
            Offer::NextUniform,
            Argument::Uniform(bytemuck::bytes_of(value).into()),
        )
    }

    /// Gives a value to the uniform at `@group(group) @binding(binding)`.
    pub fn uniform_at<T: bytemuck::NoUninit>(self, group: u32, binding: u32, value: &T) -> Self {
        let bytes = bytemuck::bytes_of(value).into();
        self.with(
            Offer::At(Place { group, binding }),
            Argument::Uniform(bytes),
        )
    }

    /// Gives a value to the shader's `var<immediate>`. The case must declare `requires(IMMEDIATES)`
    /// and a `max_immediate_size`.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(fill: Kernel) {
    /// fill.immediates(&[16u32, 37]).dispatch([1, 1, 1]);
    /// # }
    /// ```
    pub fn immediates<T: bytemuck::NoUninit>(mut self, value: &T) -> Self {
        self.launch.immediates = Some(bytemuck::bytes_of(value).into());
        self
    }

    /// Gives a value to one member of a uniform or of the immediates, wherever the shader lays it out.
    ///
    /// `path` is written as in the shader. `value` is a number of the member's own type, or an array
    /// for a vector, a matrix or a short array, without padding. Every member of the variable must
    /// get a value, and a later one replaces an earlier.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(shade: Kernel) {
    /// shade
    ///     .member("params.count", 40u32)
    ///     .member("params.lights[0].colour", [1.0f32, 0.5, 0.0])
    ///     .dispatch([1, 1, 1]);
    /// # }
    /// ```
    pub fn member<T: Element>(mut self, path: &str, value: T) -> Self {
        self.launch.add_member(GivenMember {
            path: path.to_owned(),
            layout: Layout::of::<T>(),
            bytes: bytemuck::bytes_of(&value).to_vec(),
        });
        self
    }

    /// Gives the next parameter of the function that is [called](Self::call) its values: one for each
    /// call, or a single one for them all.
    ///
    /// What the function leaves in a `ptr<function>` is written back, so that takes an
    /// [`in_out`](crate::Gpu::in_out).
    pub fn argument<T, R>(mut self, values: &Buffer<T, R>) -> Self {
        self.call.arguments.push(Arc::clone(&values.untyped));
        self
    }

    /// Gives the function that is [called](Self::call) room for one result of each call.
    pub fn result<T, R: role::Written>(mut self, results: &Buffer<T, R>) -> Self {
        self.call.result = Some(Arc::clone(&results.untyped));
        self
    }

    /// Calls a function of the shader once for each element of its [arguments](Self::argument) and
    /// its [result](Self::result), and returns without waiting. The shader needs no entry point.
    ///
    /// A vector is an array, a matrix an array of its columns, and a `bool` a `u32`, all without
    /// padding. A struct may be laid out as `#[repr(C)]` does that, or as WGSL does. Constants, and
    /// the variables that the function uses, are given as for a dispatch.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu) {
    /// let source = "fn scaled(v: vec3f, by: f32) -> vec3f { return v * by; }";
    /// let v = gpu.random::<[f32; 3]>(100, -1.0..1.0);
    /// let scaled = gpu.output::<[f32; 3]>(100);
    /// let kernel = gpu.kernel(source).argument(&v).argument(&gpu.input(&[2f32]));
    /// kernel.result(&scaled).call("scaled");
    /// scaled.assert_eq(v.host().iter().map(|v| v.map(|x| x * 2.0)));
    /// # }
    /// ```
    #[track_caller]
    pub fn call(&self, function: &str) {
        let caller = Location::caller();
        let submitted = self.call.submit(&self.run, &self.launch, function, caller);
        self.run.or_fail(submitted, caller);
    }

    fn with_named(self, name: &str, argument: Argument) -> Self {
        self.with(Offer::Named(name.to_owned()), argument)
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
        let submitted = self.launch.submit(&self.run, Counts::Given(counts), caller);
        self.run.or_fail(submitted, caller);
    }

    /// Dispatches indirectly, with the three `u32` that start at element `index` of `counts`.
    ///
    /// It first waits for the queue and looks at them, since a count over the device's limit fails
    /// the case. That wait is never part of what `perf` times.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, count: Kernel, process: Kernel) {
    /// let workgroups = gpu.scratch::<u32>(3);
    /// count.bind(&workgroups).dispatch([1, 1, 1]);
    /// process.dispatch_indirect(&workgroups, 0);
    /// # }
    /// ```
    #[track_caller]
    pub fn dispatch_indirect<T, R>(&self, counts: &Buffer<T, R>, index: usize) {
        let caller = Location::caller();
        let counts = Counts::InBuffer(&counts.untyped, index);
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
