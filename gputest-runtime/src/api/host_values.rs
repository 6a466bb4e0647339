//! Results that are on the host, and not in a buffer of the test.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::panic::Location;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::checks::Check;
use super::npy::Npy;
use super::slice::resolve;
use crate::check::{Bounds, Comparable, Element, Layout, Tolerance};
use crate::ledger::Record;
use crate::run::{AnyRun, Run, download};

/// Results on the host, with the checks and the reports of an [`Output`](crate::Output). The case
/// fails if they are never checked.
///
/// [`Gpu::host`](crate::Gpu::host) and [`Host::values`](crate::Host::values) make them of what a
/// library has returned, and
/// [`Gpu::download`](crate::Gpu::download) and [`Gpu::download_texture`](crate::Gpu::download_texture)
/// of what it has allocated.
///
/// ```no_run
/// # use gputest_runtime::prelude::*;
/// # fn case(gpu: &Gpu, product: Vec<f32>, expected: Vec<f64>) {
/// let product = gpu.host(&product).label("product").shape([19, 27]);
/// product.assert_close(expected, Tolerance::relative(1e-5));
/// # }
/// ```
#[must_use = "the case fails unless these values are compared or read"]
pub struct HostValues<T> {
    run: Arc<dyn AnyRun>,
    record: Arc<Record>,
    bytes: Vec<u8>,
    element: PhantomData<T>,
}

impl<T: Element> HostValues<T> {
    /// Takes `bytes` as whole elements.
    #[track_caller]
    pub(super) fn new(run: &Arc<impl AnyRun + 'static>, bytes: Vec<u8>) -> Self {
        let run: Arc<dyn AnyRun> = Arc::clone(run) as _;
        let caller = Location::caller();
        let record = run
            .ledger()
            .add_host_values(Layout::of::<T>(), bytes.len(), caller);
        Self {
            record: run.or_fail(record, caller),
            run,
            bytes,
            element: PhantomData,
        }
    }

    /// Downloads some `bytes` of a buffer.
    #[track_caller]
    pub(super) fn of_buffer(
        run: &Arc<Run>,
        buffer: &wgpu::Buffer,
        bytes: impl RangeBounds<u64>,
    ) -> Self {
        let caller = Location::caller();
        let to_index = |offset: &u64| usize::try_from(*offset).unwrap_or(usize::MAX);
        let bounds = (
            bytes.start_bound().map(to_index),
            bytes.end_bound().map(to_index),
        );
        let size = buffer.size();
        let Some(bytes) = resolve(&bounds, size as usize) else {
            let headline =
                format!("the buffer has {size} bytes, and the range does not lie within them");
            let failure = Failure::new(FailureKind::Test, headline)
                .help("give the range in bytes, and not in elements");
            run.fail(failure, caller);
        };
        let contents = download::buffer(run.device(), buffer, bytes.clone(), size_of::<T>());
        let values = Self::new(run, run.or_fail(contents, caller));
        let (real, _) = download::behind(buffer);
        run.downloads
            .add(values.record.id, real.clone(), bytes.start);
        values
    }

    /// Downloads the first mip level of a texture.
    #[track_caller]
    pub(super) fn of_texture(run: &Arc<Run>, texture: &wgpu::Texture) -> Self {
        let texels = download::texture(run.device(), texture, size_of::<T>());
        let texels = run.or_fail(texels, Location::caller());
        let extents = [
            texture.depth_or_array_layers(),
            texture.height(),
            texture.width(),
        ];
        Self::new(run, texels).shape(extents.map(|extent| extent as usize))
    }

    /// Names them in reports and saved files.
    pub fn label(self, label: &str) -> Self {
        self.record.set_label(label);
        self
    }

    /// Gives them a row-major shape, such as `[rows, columns]`, for coordinates and maps in reports.
    #[track_caller]
    pub fn shape(self, shape: impl AsRef<[usize]>) -> Self {
        if let Err(failure) = self.record.set_shape(shape.as_ref()) {
            self.run.fail(failure, Location::caller());
        }
        self
    }

    /// Fails the case unless every element equals its expected value, as
    /// [`Buffer::assert_eq`](crate::Buffer::assert_eq) does.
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
        self.check()
            .compare(expected.into_iter(), Bounds::Same(tolerance));
    }

    /// Like [`assert_close`](Self::assert_close), with a tolerance for each element's index.
    #[track_caller]
    pub fn assert_close_each<E>(
        &self,
        expected: impl IntoIterator<Item = E>,
        tolerance: impl Fn(usize) -> Tolerance,
    ) where
        T: Comparable<E>,
    {
        self.check().compare_each(expected.into_iter(), tolerance);
    }

    /// This checks as [`Buffer::assert_eq_unordered`](crate::Buffer::assert_eq_unordered) does.
    #[track_caller]
    pub fn assert_eq_unordered<E>(&self, expected: impl IntoIterator<Item = E>)
    where
        T: Comparable<E>,
    {
        self.assert_close_unordered(expected, Tolerance::exact());
    }

    /// This checks as [`Buffer::assert_close_unordered`](crate::Buffer::assert_close_unordered) does.
    #[track_caller]
    pub fn assert_close_unordered<E>(
        &self,
        expected: impl IntoIterator<Item = E>,
        tolerance: Tolerance,
    ) where
        T: Comparable<E>,
    {
        self.check()
            .compare_unordered(expected.into_iter(), tolerance);
    }

    /// This checks as [`Buffer::assert_eq_npy`](crate::Buffer::assert_eq_npy) does.
    #[track_caller]
    pub fn assert_eq_npy(&self, expected: &Npy) {
        self.assert_close_npy(expected, Tolerance::exact());
    }

    /// This checks as [`Buffer::assert_close_npy`](crate::Buffer::assert_close_npy) does.
    #[track_caller]
    pub fn assert_close_npy(&self, expected: &Npy, tolerance: Tolerance) {
        self.check().compare_with_file(&expected.file, tolerance);
    }

    /// Gives the values, for an oracle that ends in [`Gpu::check`](crate::Gpu::check).
    #[must_use]
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        self.check().read()
    }

    #[track_caller]
    pub(super) fn check(&self) -> Check<'_, T> {
        Check::new(&*self.run, &self.record, &self.bytes, Location::caller())
    }
}

impl<T> fmt::Debug for HostValues<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let record = &self.record;
        write!(f, "{} of {} elements", record.subject(), record.len)
    }
}
