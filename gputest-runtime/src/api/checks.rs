//! Turning a test's typed expectations into the bytes that the ledger judges.

use std::marker::PhantomData;

use crate::check::comparison::Expected;
use crate::check::{Bounds, Comparable, DerivedBounds, Element, Layout, Tolerance, Values};
use crate::ledger::{self, NpyFile, Record, Source};
use crate::run::AnyRun;
use crate::support::{Caller, pages, slices};

/// Bytes of expected values drawn at a time. A longer copy is several times slower on some CPUs.
const BLOCK_BYTES: usize = 2048;

/// One read or comparison of elements of type `T`, be they a buffer, a slice or host values.
pub(super) struct Check<'a, T> {
    run: &'a (dyn AnyRun + 'static),
    record: &'a Record,
    source: &'a dyn Source,
    caller: Caller,
    element: PhantomData<T>,
}

impl<'a, T: Element> Check<'a, T> {
    pub fn new(
        run: &'a (dyn AnyRun + 'static),
        record: &'a Record,
        source: &'a dyn Source,
        caller: Caller,
    ) -> Self {
        Self {
            run,
            record,
            source,
            caller,
            element: PhantomData,
        }
    }

    pub fn read(&self) -> Vec<T> {
        let mut elements = pages::zeroed(self.record.len);
        let bytes = bytemuck::cast_slice_mut(&mut elements);
        let read = ledger::read(
            self.run.ledger(),
            self.record,
            self.source,
            bytes,
            self.caller,
        );
        self.run.or_fail(read, self.caller);
        elements
    }

    pub fn compare<E>(&self, expected: impl Iterator<Item = E>, bounds: Bounds<'_>)
    where
        T: Comparable<E>,
    {
        let layout = Layout::of::<T::Owned>();
        self.check_layout(layout);
        let (fewest, most) = expected.size_hint();
        if most == Some(fewest) {
            // This needs no results, so it need not wait for them.
            let fits = self.record.check_length(most);
            self.run.or_fail(fits, self.caller);
        }
        if let Some(whole) = slices::remaining::<T::Owned, _>(&expected) {
            self.compare_untyped(Expected::Whole(Values::of(whole)), bounds);
        } else {
            let draw = &mut draw_blocks::<T, E>(expected);
            self.compare_untyped(Expected::Undrawn(layout.scalar, draw), bounds);
        }
    }

    /// Like [`Self::compare`], for scalars under bounds that were derived with their values.
    pub fn compare_derived(&self, expected: &[f64], bounds: &DerivedBounds<'_>) {
        assert_eq!(expected.len(), bounds.errors.len());
        self.check_layout(Layout::of::<f64>());
        let fits = self.record.check_length(Some(expected.len()));
        self.run.or_fail(fits, self.caller);
        let expected = Expected::Whole(Values::of(expected));
        self.compare_untyped(expected, Bounds::Derived(bounds));
    }

    fn compare_untyped<'e>(&self, expected: Expected<'e>, bounds: Bounds<'e>) {
        let compared = ledger::compare(
            self.run.ledger(),
            self.record,
            self.source,
            expected,
            bounds,
            self.caller,
        );
        self.run.or_fail(compared, self.caller);
    }

    /// Like [`Self::compare`], for results in any order.
    pub fn compare_unordered<E>(&self, expected: impl Iterator<Item = E>, tolerance: Tolerance)
    where
        T: Comparable<E>,
    {
        let layout = Layout::of::<T::Owned>();
        self.check_layout(layout);
        let draw = &mut draw_blocks::<T, E>(expected);
        let expected = Expected::Undrawn(layout.scalar, draw);
        let compared = ledger::compare_unordered(
            self.run.ledger(),
            self.record,
            self.source,
            expected,
            tolerance,
            self.caller,
        );
        self.run.or_fail(compared, self.caller);
    }

    /// Like [`Self::compare`], with the values of a file.
    pub fn compare_with_file(&self, expected: &NpyFile, tolerance: Tolerance) {
        let compared = ledger::compare_with_file(
            self.run.ledger(),
            self.record,
            self.source,
            expected,
            tolerance,
            self.caller,
        );
        self.run.or_fail(compared, self.caller);
    }

    /// Like [`Self::compare`], with a tolerance for each element's index.
    pub fn compare_each<E>(
        &self,
        expected: impl Iterator<Item = E>,
        tolerance: impl Fn(usize) -> Tolerance,
    ) where
        T: Comparable<E>,
    {
        let fill_tolerances = |first: usize, tolerances: &mut [Tolerance]| {
            for (offset, own) in tolerances.iter_mut().enumerate() {
                *own = tolerance(first + offset);
            }
        };
        self.compare(expected, Bounds::Each(&fill_tolerances));
    }

    /// Fails at once on an earlier error, or on expected values that have another layout.
    fn check_layout(&self, expected: Layout) {
        let found = self.record.layout;
        let fits = if expected.lanes != found.lanes || expected.opaque != found.opaque {
            Err(self
                .record
                .misuse("holds arrays too long to be compared with `f64`: flatten it"))
        } else {
            Ok(())
        };
        self.run.or_fail(fits, self.caller);
    }
}

/// Draws expected values as the results arrive, so that neither need be held whole.
fn draw_blocks<T: Comparable<E>, E>(expected: impl Iterator<Item = E>) -> impl FnMut(&mut Vec<u8>) {
    let mut block: Vec<T::Owned> =
        bytemuck::zeroed_vec(BLOCK_BYTES.div_ceil(size_of::<T::Owned>()));
    let mut undrawn = Some(expected);
    move |window| {
        let Some(items) = undrawn.take() else { return };
        let (filled, rest) = fill(&mut block, items, T::owned);
        undrawn = rest;
        window.extend_from_slice(bytemuck::cast_slice(&block[..filled]));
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
