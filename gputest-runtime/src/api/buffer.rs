//! The typed buffers that tests hold.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::panic::Location;
use std::sync::Arc;

use super::checks::Check;
use super::slice::Slice;
use crate::check::{Bounds, Comparable, Element, Layout, Tolerance};
use crate::ledger::{HostCopy, Purpose};
use crate::run::{Run, TestBuffer};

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
    run: Arc<Run>,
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

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.untyped.record.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The buffer itself, for a library's own pipelines. All the checks still apply.
    ///
    /// Its usages are `STORAGE`, `UNIFORM`, `COPY_SRC` and `COPY_DST`.
    #[track_caller]
    pub fn buffer(&self) -> &wgpu::Buffer {
        let caller = Location::caller();
        if let Err(failure) = self.run.buffers.expose(&self.untyped, caller) {
            self.run.fail(failure, caller);
        }
        &self.untyped.raw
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
    fn with_check<V>(&self, make: impl FnOnce(Check<'_, T>) -> V) -> V {
        let source = self.run.buffers.source(&self.untyped);
        make(Check::new(
            &self.run,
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
