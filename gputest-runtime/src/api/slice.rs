//! Checking only some of a buffer.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::panic::Location;
use std::sync::Arc;

use super::checks::Check;
use super::npy::Npy;
use crate::check::{Bounds, Comparable, Element, Tolerance};
use crate::ledger::PartName;
use crate::run::{Run, TestBuffer};

/// Some of a buffer's elements, to be checked without the others. Made by [`Buffer::slice`](crate::Buffer::slice).
///
/// Its methods are those of [`Buffer`](crate::Buffer), and count elements from the start of the slice.
#[must_use = "a slice checks nothing until it is compared or read"]
pub struct Slice<T> {
    run: Arc<Run>,
    whole: Arc<TestBuffer>,
    range: Range<usize>,
    /// It is `Send` and `Sync` exactly when the buffer is.
    element: PhantomData<Arc<Vec<T>>>,
}

impl<T: Element> Slice<T> {
    #[track_caller]
    pub(super) fn new(
        run: &Arc<Run>,
        whole: &Arc<TestBuffer>,
        range: impl RangeBounds<usize>,
    ) -> Self {
        let len = whole.record.len;
        let Some(range) = resolve(&range, len) else {
            let problem = format!("has {len} elements, and the slice does not lie within them");
            run.fail(whole.record.misuse(&problem), Location::caller());
        };
        Self {
            run: Arc::clone(run),
            whole: Arc::clone(whole),
            range,
            element: PhantomData,
        }
    }

    /// This checks as [`Buffer::assert_eq`](crate::Buffer::assert_eq) does.
    #[track_caller]
    pub fn assert_eq<E>(&self, expected: impl IntoIterator<Item = E>)
    where
        T: Comparable<E>,
    {
        self.assert_close(expected, Tolerance::exact());
    }

    /// This checks as [`Buffer::assert_close`](crate::Buffer::assert_close) does.
    #[track_caller]
    pub fn assert_close<E>(&self, expected: impl IntoIterator<Item = E>, tolerance: Tolerance)
    where
        T: Comparable<E>,
    {
        self.with_check(|check| check.compare(expected.into_iter(), Bounds::Same(tolerance)));
    }

    /// This checks as [`Buffer::assert_close_each`](crate::Buffer::assert_close_each) does.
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
        self.with_check(|check| check.compare_unordered(expected.into_iter(), tolerance));
    }

    /// This checks as [`Buffer::assert_eq_npy`](crate::Buffer::assert_eq_npy) does.
    #[track_caller]
    pub fn assert_eq_npy(&self, expected: &Npy) {
        self.assert_close_npy(expected, Tolerance::exact());
    }

    /// This checks as [`Buffer::assert_close_npy`](crate::Buffer::assert_close_npy) does.
    #[track_caller]
    pub fn assert_close_npy(&self, expected: &Npy, tolerance: Tolerance) {
        self.with_check(|check| check.compare_with_file(&expected.file, tolerance));
    }

    /// This gives the elements as [`Buffer::read`](crate::Buffer::read) does.
    #[must_use]
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        self.with_check(|check| check.read())
    }

    /// Reads the elements back, and has them judged like a buffer of their own.
    #[track_caller]
    fn with_check<V>(&self, make: impl FnOnce(Check<'_, T>) -> V) -> V {
        let caller = Location::caller();
        let bytes = self.range.start * size_of::<T>()..self.range.end * size_of::<T>();
        let contents = self.run.buffers.source(&self.whole).range(bytes.clone());
        let contents = self.run.or_fail(contents, caller);

        let whole = &self.whole.record;
        let pick = |all: &[u8]| all[bytes.clone()].to_vec();
        let part = whole.part(
            PartName::Elements(self.range.clone()),
            whole.layout,
            self.range.len(),
            &pick,
        );
        make(Check::new(&*self.run, &part, &contents, caller))
    }
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = &self.whole.record;
        write!(
            f,
            "elements {:?} of {} of {} elements",
            self.range,
            whole.subject(),
            whole.len
        )
    }
}

/// The indices that `range` stands for, if they lie within `0..len`.
pub(super) fn resolve(range: &impl RangeBounds<usize>, len: usize) -> Option<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&first) => first,
        Bound::Excluded(&before) => before.checked_add(1)?,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.checked_add(1)?,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start <= end && end <= len {
        Some(start..end)
    } else {
        None
    }
}
