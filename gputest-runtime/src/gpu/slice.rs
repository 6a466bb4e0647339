//! Checking only some of a buffer.

use std::fmt;
use std::ops::{Bound::Unbounded, Range, RangeBounds};
use std::panic::Location;
use std::sync::Arc;

use super::buffer::{Buffer, Output, role};
use super::slot::PartName;
use crate::check::{Comparable, Element, Tolerance};

/// Some of a buffer's elements, to be checked without the others. Made by [`Buffer::slice`].
///
/// Its methods are those of [`Buffer`], and count elements from the start of the slice.
#[must_use = "a slice checks nothing until it is compared or read"]
pub struct Slice<T> {
    whole: Output<T>,
    range: Range<usize>,
}

impl<T: Element, R: role::Written> Buffer<T, R> {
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
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        // Units take no memory, and a slice of them knows every kind of range.
        let units = vec![(); self.len()];
        let (Some(inside), Some(before_end)) =
            (units.get(bounds), units.get((Unbounded, bounds.1)))
        else {
            self.misuse(format_args!(
                "has {} elements, and the slice does not lie within them",
                self.len()
            ));
        };
        let range = before_end.len() - inside.len()..before_end.len();
        Slice {
            whole: Output::checking(&self.scope, Arc::clone(&self.slot)),
            range,
        }
    }
}

impl<T: Element> Slice<T> {
    /// As [`Buffer::assert_eq`].
    #[track_caller]
    pub fn assert_eq<E>(&self, expected: impl IntoIterator<Item = E>)
    where
        T: Comparable<E>,
    {
        self.fetched().assert_eq(expected);
    }

    /// As [`Buffer::assert_close`].
    #[track_caller]
    pub fn assert_close<E>(&self, expected: impl IntoIterator<Item = E>, tolerance: Tolerance)
    where
        T: Comparable<E>,
    {
        self.fetched().assert_close(expected, tolerance);
    }

    /// As [`Buffer::assert_close_each`].
    #[track_caller]
    pub fn assert_close_each<E>(
        &self,
        expected: impl IntoIterator<Item = E>,
        tolerance: impl Fn(usize) -> Tolerance,
    ) where
        T: Comparable<E>,
    {
        self.fetched().assert_close_each(expected, tolerance);
    }

    /// As [`Buffer::read`].
    #[must_use]
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        self.fetched().read()
    }

    #[track_caller]
    fn fetched(&self) -> Output<T> {
        let Buffer { scope, slot, .. } = &self.whole;
        let bytes = self.range.start * size_of::<T>()..self.range.end * size_of::<T>();
        let contents = scope.fetch_range(slot, bytes.clone());
        let contents = scope.context.or_fail(contents, Some(Location::caller()));
        let pick = |all: &[u8]| all[bytes.clone()].to_vec();
        let part = slot.part(
            PartName::Elements(self.range.clone()),
            slot.layout,
            contents,
            &pick,
        );
        Output::checking(scope, Arc::new(part))
    }
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "elements {:?} of {:?}", self.range, self.whole)
    }
}
