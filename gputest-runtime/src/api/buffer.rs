//! The typed buffers that tests hold, and the textures that those become.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::panic::Location;
use std::sync::Arc;

use super::checks::Check;
use super::npy::Npy;
use super::slice::Slice;
use crate::check::{Bounds, Comparable, Element, Layout, Tolerance};
use crate::ledger::{HostCopy, Purpose};
use crate::run::{Run, TestBuffer, TextureSize, rearrange};

/// What a [`Buffer`] is for, which decides its methods.
pub mod role {
    /// The role of an [`Input`](crate::Input).
    #[derive(Debug)]
    pub enum Input {}
    /// The role of an [`Output`](crate::Output).
    #[derive(Debug)]
    pub enum Output {}
    /// The role of an [`InOut`](crate::InOut).
    #[derive(Debug)]
    pub enum InOut {}

    mod sealed {
        pub trait Role {}
        impl Role for super::Input {}
        impl Role for super::Output {}
        impl Role for super::InOut {}
    }

    /// The roles that start with the test's data.
    pub trait Uploaded: sealed::Role {}
    impl Uploaded for Input {}
    impl Uploaded for InOut {}

    /// The roles that hold results.
    #[diagnostic::on_unimplemented(note = "a kernel that works in place needs `gpu.in_out`")]
    pub trait Written: sealed::Role {}
    impl Written for Output {}
    impl Written for InOut {}
}

/// Data for a kernel to read. The case fails if it changes.
pub type Input<T> = Buffer<T, role::Input>;

/// Room for results, filled with poison. The case fails if it is never checked.
pub type Output<T> = Buffer<T, role::Output>;

/// Data for a kernel to change. The case fails if it is never checked.
pub type InOut<T> = Buffer<T, role::InOut>;

/// Elements of type `T` on the device, for one case: an [`Input`], an [`Output`] or an [`InOut`].
///
/// It has exactly the length asked for, so `arrayLength` is true, except that it is padded to a
/// multiple of 4 bytes and an empty one has room for one element. Padding is never checked.
pub struct Buffer<T, R> {
    pub(super) run: Arc<Run>,
    pub(super) untyped: Arc<TestBuffer>,
    /// What was uploaded. It is empty for a buffer that starts as poison.
    host: Arc<Vec<T>>,
    role: PhantomData<R>,
}

impl<T: Element, R> Buffer<T, R> {
    #[track_caller]
    pub(super) fn uploaded(run: &Arc<Run>, purpose: Purpose, data: Vec<T>) -> Self {
        Self::new(run, purpose, data.len(), Some(Arc::new(data)))
    }

    #[track_caller]
    pub(super) fn poisoned(run: &Arc<Run>, purpose: Purpose, len: usize) -> Self {
        Self::new(run, purpose, len, None)
    }

    #[track_caller]
    fn new(run: &Arc<Run>, purpose: Purpose, len: usize, data: Option<Arc<Vec<T>>>) -> Self {
        let caller = Location::caller();
        let bytes = data.clone().map(|data| data as Arc<dyn HostCopy>);
        let created = run
            .buffers
            .create(purpose, Layout::of::<T>(), len, bytes, caller);
        Self {
            run: Arc::clone(run),
            untyped: run.or_fail(created, caller),
            host: data.unwrap_or_default(),
            role: PhantomData,
        }
    }
}

impl<T, R> Buffer<T, R> {
    /// Names it in reports and saved files, in place of the WGSL variable that it is first bound to.
    #[must_use]
    pub fn label(self, label: &str) -> Self {
        self.untyped.record.set_label(label);
        self
    }

    /// Gives it a row-major shape, such as `[rows, columns]`, for coordinates and maps in reports.
    #[must_use]
    #[track_caller]
    pub fn shape(self, shape: impl AsRef<[usize]>) -> Self {
        if let Err(failure) = self.untyped.record.set_shape(shape.as_ref()) {
            self.run.fail(failure, Location::caller());
        }
        self
    }

    /// Gives it more usages than [`buffer`](Self::buffer) lists. Call this before it is used.
    ///
    /// wgpu lets a `MAP_READ` buffer be nothing else but the destination of copies, so such a one has
    /// only `MAP_READ` and `COPY_DST`, unless the case requires `MAPPABLE_PRIMARY_BUFFERS`.
    /// `MAP_WRITE` always needs that feature.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu) {
    /// let vertices = gpu.output::<[f32; 4]>(36).usage(wgpu::BufferUsages::VERTEX);
    /// # }
    /// ```
    #[must_use]
    #[track_caller]
    pub fn usage(mut self, usages: wgpu::BufferUsages) -> Self {
        let replacement = self.run.buffers.add_usages(&self.untyped, usages);
        self.untyped = self.run.or_fail(replacement, Location::caller());
        self
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.untyped.record.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Spreads its elements over a larger buffer: the first is at index `offset`, and `strides` has
    /// the step, in elements, for each axis of its [`shape`](Self::shape).
    ///
    /// All other elements of that buffer are guards. The case fails if one changes, and a kernel that
    /// reads one gets an extreme value. Kernels and [`buffer`](Self::buffer) get the larger buffer,
    /// while `host`, `len` and the checks see only the tensor, in row-major order.
    ///
    /// A case with guards runs twice: once with high values in them, and once with low ones.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, transpose: &str) {
    /// // Rows of 5 that start 8 elements apart, from element 16 on.
    /// let x = gpu.random::<f32>(15, 1.0..2.0).shape([3, 5]).strided(16, [8, 1]);
    /// // The same shape, stored column by column.
    /// let y = gpu.output::<f32>(15).shape([3, 5]).strided(0, [1, 3]);
    /// gpu.kernel(transpose).bind(&x).bind(&y).dispatch([1, 1, 1]);
    /// y.assert_eq(x.host());
    /// # }
    /// ```
    #[must_use]
    #[track_caller]
    pub fn strided(mut self, offset: usize, strides: impl AsRef<[usize]>) -> Self {
        let moved = rearrange::with_strides(&self.run, &self.untyped, offset, strides.as_ref());
        self.untyped = self.run.or_fail(moved, Location::caller());
        self
    }

    /// Moves its elements into a [`Texture`] with one mip level, in row-major order.
    ///
    /// `T` is a texel as the format stores it, such as `f32` for `R32Float`, `[f16; 4]` for
    /// `Rgba16Float`, `[u8; 4]` for `Rgba8Unorm`, or `u32` for a packed format.
    #[must_use]
    #[track_caller]
    pub fn into_texture(mut self, format: wgpu::TextureFormat, size: TextureSize) -> Texture<T, R> {
        let moved = rearrange::into_texture(&self.run, &self.untyped, format, size);
        let (untyped, mut raw) = self.run.or_fail(moved, Location::caller());
        self.untyped = untyped;
        if let Some(proxy) = self.run.stand_in() {
            raw = proxy.lend_texture(&raw);
        }
        Texture { texels: self, raw }
    }

    /// The buffer itself, for a library's own pipelines. All the checks still apply.
    ///
    /// Its usages are `STORAGE`, `UNIFORM`, `COPY_SRC` and `COPY_DST`, `INDIRECT` if the adapter has
    /// indirect dispatches, and those from [`usage`](Self::usage).
    #[track_caller]
    pub fn buffer(&self) -> &wgpu::Buffer {
        let caller = Location::caller();
        if let Err(failure) = self.run.buffers.expose(&self.untyped, caller) {
            self.run.fail(failure, caller);
        }
        self.untyped.handle(self.run.stand_in())
    }
}

impl<T, R: role::Uploaded> Buffer<T, R> {
    /// What was uploaded, to compute a reference from.
    pub fn host(&self) -> &[T] {
        &self.host
    }
}

impl<T: Element, R: role::Written> Buffer<T, R> {
    /// Waits for the queue, and fails the case unless every element equals its expected value.
    ///
    /// `expected` is a slice, a vector or any iterator, of `T` or of `f64`. NaN matches NaN, and
    /// +0 matches -0: see [`Tolerance`].
    #[track_caller]
    pub fn assert_eq<E>(&self, expected: impl IntoIterator<Item = E>)
    where
        T: Comparable<E>,
    {
        self.assert_close(expected, Tolerance::exact());
    }

    /// Like [`assert_eq`](Self::assert_eq), but each element may be off by `tolerance`.
    #[track_caller]
    pub fn assert_close<E>(&self, expected: impl IntoIterator<Item = E>, tolerance: Tolerance)
    where
        T: Comparable<E>,
    {
        self.with_check(|check| check.compare(expected.into_iter(), Bounds::Same(tolerance)));
    }

    /// Like [`assert_close`](Self::assert_close), with a tolerance for each element's index.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(sums: Output<f32>, rows: Vec<Vec<f64>>) {
    /// sums.assert_close_each(rows.iter().map(|row| row.iter().sum::<f64>()), |i| {
    ///     Tolerance::sum::<f32>(rows[i].len(), rows[i].iter().map(|x| x.abs()).sum())
    /// });
    /// # }
    /// ```
    #[track_caller]
    pub fn assert_close_each<E>(
        &self,
        expected: impl IntoIterator<Item = E>,
        tolerance: impl Fn(usize) -> Tolerance,
    ) where
        T: Comparable<E>,
    {
        self.with_check(|check| check.compare_each(expected.into_iter(), tolerance));
    }

    /// Like [`assert_eq`](Self::assert_eq), for results in no fixed order. Each element must be there
    /// as often as it is expected, and a report names those that are missing, doubled or extra.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(x: Input<f32>, kept: Output<f32>, count: InOut<u32>) {
    /// let positive = x.host().iter().filter(|&&value| value > 0.0);
    /// kept.slice(..count.read()[0] as usize).assert_eq_unordered(positive);
    /// # }
    /// ```
    #[track_caller]
    pub fn assert_eq_unordered<E>(&self, expected: impl IntoIterator<Item = E>)
    where
        T: Comparable<E>,
    {
        self.assert_close_unordered(expected, Tolerance::exact());
    }

    /// Like [`assert_eq_unordered`](Self::assert_eq_unordered), but it passes if there is any way to
    /// pair the elements one to one with expected ones, so that each is within `tolerance`.
    #[track_caller]
    pub fn assert_close_unordered<E>(
        &self,
        expected: impl IntoIterator<Item = E>,
        tolerance: Tolerance,
    ) where
        T: Comparable<E>,
    {
        self.with_check(|check| check.compare_unordered(expected.into_iter(), tolerance));
    }

    /// Like [`assert_eq`](Self::assert_eq), with the values of a NumPy file: see [`Npy`].
    ///
    /// The file must hold the elements' own scalar type or `f64`, or for 16-bit floats, `f32`. It must
    /// have their [`shape`](Self::shape), apart from axes of extent 1. If they were given none, it
    /// must have as many elements.
    #[track_caller]
    pub fn assert_eq_npy(&self, expected: &Npy) {
        self.assert_close_npy(expected, Tolerance::exact());
    }

    /// Like [`assert_eq_npy`](Self::assert_eq_npy), but each element may be off by `tolerance`.
    #[track_caller]
    pub fn assert_close_npy(&self, expected: &Npy, tolerance: Tolerance) {
        self.with_check(|check| check.compare_with_file(&expected.file, tolerance));
    }

    /// Waits for the queue and gives the contents, for an oracle that ends in
    /// [`Gpu::check`](crate::Gpu::check). The case fails if part of an output was never written.
    #[must_use]
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        self.with_check(|check| check.read())
    }

    /// For a buffer with more room than results. Checking the slice counts as checking the buffer,
    /// whose other elements may then hold anything.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(kept: Output<u32>, expected: Vec<u32>) {
    /// kept.slice(..expected.len()).assert_eq(&expected);
    /// # }
    /// ```
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<T> {
        Slice::new(&self.run, &self.untyped, range)
    }

    #[track_caller]
    pub(super) fn with_check<V>(&self, make: impl FnOnce(Check<'_, T>) -> V) -> V {
        let source = self.run.buffers.source(&self.untyped);
        make(Check::new(
            &*self.run,
            &self.untyped.record,
            &source,
            Location::caller(),
        ))
    }
}

impl<T, R> fmt::Debug for Buffer<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of {} elements",
            self.untyped.record.subject(),
            self.len()
        )
    }
}

/// Texels of type `T` on the device, for one case. It is made by [`Buffer::into_texture`], and keeps
/// that buffer's role and checks.
///
/// Texels are in row-major order, so a report's coordinates are `[layer or z, y, x, channel]`.
///
/// ```no_run
/// # use gputest_runtime::prelude::*;
/// # fn case(gpu: &Gpu, invert: &str) {
/// let format = wgpu::TextureFormat::Rgba8Unorm;
/// let size = gputest_runtime::TextureSize::D2(20, 10);
/// let image = gpu.random::<[u8; 4]>(200, 0..256).into_texture(format, size);
/// let negative = gpu.output::<[u8; 4]>(200).into_texture(format, size);
/// gpu.kernel(invert)
///     .texture("image", &image)
///     .texture("negative", &negative)
///     .dispatch([3, 2, 1]);
/// negative.assert_eq(image.host().iter().map(|texel| texel.map(|channel| 255 - channel)));
/// # }
/// ```
pub struct Texture<T, R> {
    pub(super) texels: Buffer<T, R>,
    raw: wgpu::Texture,
}

impl<T, R> Texture<T, R> {
    /// The texture itself, for a library's own pipelines. All the checks still apply.
    ///
    /// It can be sampled and copied. Where its format allows, it can also be a storage texture and,
    /// if it is 2D, a render target.
    #[track_caller]
    pub fn texture(&self) -> &wgpu::Texture {
        let caller = Location::caller();
        let run = &self.texels.run;
        if let Err(failure) = run.buffers.expose(&self.texels.untyped, caller) {
            run.fail(failure, caller);
        }
        &self.raw
    }
}

impl<T, R: role::Uploaded> Texture<T, R> {
    /// The texels that were uploaded, to compute a reference from.
    pub fn host(&self) -> &[T] {
        self.texels.host()
    }
}

impl<T: Element, R: role::Written> Texture<T, R> {
    /// Checks every texel, as [`Buffer::assert_eq`] checks every element.
    #[track_caller]
    pub fn assert_eq<E>(&self, expected: impl IntoIterator<Item = E>)
    where
        T: Comparable<E>,
    {
        self.texels.assert_eq(expected);
    }

    /// Lets each channel be off by `tolerance`. For a normalized format, that counts stored steps.
    #[track_caller]
    pub fn assert_close<E>(&self, expected: impl IntoIterator<Item = E>, tolerance: Tolerance)
    where
        T: Comparable<E>,
    {
        self.texels.assert_close(expected, tolerance);
    }

    /// Like [`assert_close`](Self::assert_close), with a tolerance for each texel's index.
    #[track_caller]
    pub fn assert_close_each<E>(
        &self,
        expected: impl IntoIterator<Item = E>,
        tolerance: impl Fn(usize) -> Tolerance,
    ) where
        T: Comparable<E>,
    {
        self.texels.assert_close_each(expected, tolerance);
    }

    /// Gives the texels, as [`Buffer::read`] gives the elements.
    #[must_use]
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        self.texels.read()
    }
}

impl<T, R> fmt::Debug for Texture<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} in {:?}", self.texels, self.raw.format())
    }
}
