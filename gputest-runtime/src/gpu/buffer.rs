//! The typed buffers that tests hold.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

use gputest_metadata::outcome::FailureKind;

use super::context::{failure, lock};
use super::history::Host;
use super::pages;
use super::scope::Scope;
use super::slot::{Purpose, Slot};
use crate::check::comparison::Expected;
use crate::check::{Bounds, Comparable, Element, Layout, Tolerance};

/// Bytes of expected values drawn at a time. A longer copy is several times slower on some CPUs.
const DRAWN: usize = 2048;

/// What a [`Buffer`] is for, which decides its methods.
pub mod role {
    /// Of an [`Input`](crate::Input).
    #[derive(Debug)]
    pub enum Input {}
    /// Of an [`Output`](crate::Output).
    #[derive(Debug)]
    pub enum Output {}
    /// Of an [`InOut`](crate::InOut).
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
    pub(super) scope: Arc<Scope>,
    pub(super) slot: Arc<Slot>,
    host: Arc<Vec<T>>,
    role: PhantomData<R>,
}

impl<T: Element, R> Buffer<T, R> {
    #[track_caller]
    pub(super) fn uploaded(scope: &Arc<Scope>, purpose: Purpose, data: Vec<T>) -> Self {
        Self::new(scope, purpose, data.len(), Some(Arc::new(data)))
    }

    #[track_caller]
    pub(super) fn new(
        scope: &Arc<Scope>,
        purpose: Purpose,
        len: usize,
        host: Option<Arc<Vec<T>>>,
    ) -> Self {
        let at = Some(Location::caller());
        scope.context.or_fail(scope.release_unused(), at);
        let erased = host.clone().map(|host| host as Arc<dyn Host>);
        let slot = scope.create(purpose, Layout::of::<T>(), len, erased, Location::caller());
        Self {
            scope: Arc::clone(scope),
            slot,
            host: host.unwrap_or_default(),
            role: PhantomData,
        }
    }
}

impl<T> Output<T> {
    /// Another handle to a slot, through which it can be checked whatever its role.
    pub(super) fn checking(scope: &Arc<Scope>, slot: Arc<Slot>) -> Self {
        Self {
            scope: Arc::clone(scope),
            slot,
            host: Arc::default(),
            role: PhantomData,
        }
    }
}

impl<T, R> Buffer<T, R> {
    /// Names it in reports and saved files, in place of the WGSL variable that it is first bound to.
    #[must_use]
    pub fn label(self, label: &str) -> Self {
        lock(&self.slot.state).label = Some(label.to_owned());
        self
    }

    /// Gives it a row-major shape, such as `[rows, columns]`, for coordinates and maps in reports.
    #[must_use]
    #[track_caller]
    pub fn shape(self, shape: impl AsRef<[usize]>) -> Self {
        let (shape, len) = (shape.as_ref(), self.len());
        if shape
            .iter()
            .try_fold(1usize, |all, &extent| all.checked_mul(extent))
            != Some(len)
        {
            self.misuse(format_args!(
                "has {len} elements, which do not make the shape {shape:?}"
            ));
        }
        lock(&self.slot.state).shape = Some(shape.to_vec());
        self
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.slot.len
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
        if let Err(failure) = self.scope.before_write(&self.slot, Location::caller()) {
            self.scope.context.fail(failure, Some(Location::caller()));
        }
        let mut state = lock(&self.slot.state);
        (state.exposed, state.fetched) = (true, None);
        &self.slot.buffer
    }

    #[track_caller]
    pub(super) fn misuse(&self, problem: fmt::Arguments<'_>) -> ! {
        let message = format!("{} {problem}", self.slot.subject());
        self.scope.context.fail(
            failure(FailureKind::Test, message),
            Some(Location::caller()),
        )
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
        self.compare(expected.into_iter(), Bounds::Same(Tolerance::exact()));
    }

    /// Like [`assert_eq`](Self::assert_eq), but each element may be off by `tolerance`.
    #[track_caller]
    pub fn assert_close<E>(&self, expected: impl IntoIterator<Item = E>, tolerance: Tolerance)
    where
        T: Comparable<E>,
    {
        self.compare(expected.into_iter(), Bounds::Same(tolerance));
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
        let each = |first: usize, tolerances: &mut [Tolerance]| {
            for (offset, own) in tolerances.iter_mut().enumerate() {
                *own = tolerance(first + offset);
            }
        };
        self.compare(expected.into_iter(), Bounds::Each(&each));
    }

    /// Waits for the queue and gives the contents, for an oracle that ends in
    /// [`Gpu::check`](crate::Gpu::check). The case fails if part of an output was never written.
    #[must_use]
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        let mut all = pages::zeroed(self.len());
        let at = Location::caller();
        let read = self
            .scope
            .read(&self.slot, bytemuck::cast_slice_mut(&mut all), at);
        self.scope.context.or_fail(read, Some(at));
        all
    }

    #[track_caller]
    fn compare<E>(&self, expected: impl Iterator<Item = E>, bounds: Bounds<'_>)
    where
        T: Comparable<E>,
    {
        let layout = Layout::of::<T::Owned>();
        if layout.lanes != self.slot.layout.lanes || layout.opaque != self.slot.layout.opaque {
            self.misuse(format_args!(
                "holds arrays too long to be compared with `f64`: flatten it"
            ));
        }
        if let (least, Some(most)) = expected.size_hint()
            && least == most
        {
            let equal = self.slot.check_length(Some(most));
            self.scope.context.or_fail(equal, Some(Location::caller()));
        }
        let mut block: Vec<T::Owned> = bytemuck::zeroed_vec(DRAWN.div_ceil(layout.size()));
        let mut rest = Some(expected);
        let draw = &mut |window: &mut Vec<u8>| {
            let Some(items) = rest.take() else { return };
            let drawn;
            (drawn, rest) = fill(&mut block, items, T::owned);
            window.extend_from_slice(bytemuck::cast_slice(&block[..drawn]));
        };
        let at = Location::caller();
        let expected = Expected {
            scalar: layout.scalar,
            draw,
        };
        self.scope.context.or_fail(
            self.scope.compare(&self.slot, expected, bounds, at),
            Some(at),
        );
    }
}

/// Fills as much of `block` as there are items for. Tells how much, and gives back any rest.
// The iterator is taken by value so that it stays in registers.
#[inline(always)]
fn fill<T, I: Iterator>(
    block: &mut [T],
    mut items: I,
    owned: impl Fn(I::Item) -> T,
) -> (usize, Option<I>) {
    let mut filled = 0;
    while filled < block.len() {
        let Some(item) = items.next() else {
            return (filled, None);
        };
        block[filled] = owned(item);
        filled += 1;
    }
    (filled, Some(items))
}

impl<T, R> fmt::Debug for Buffer<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} elements", self.slot.subject(), self.len())
    }
}
