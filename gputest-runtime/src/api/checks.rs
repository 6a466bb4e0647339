//! Turning a test's typed expectations into the bytes that the ledger judges.

use std::marker::PhantomData;

use crate::check::comparison::Expected;
use crate::check::{Bounds, Comparable, Element, Layout, Tolerance};
use crate::ledger::{self, Record, Source};
use crate::run::Run;
use crate::support::{Caller, pages};

/// Bytes of expected values drawn at a time. A longer copy is several times slower on some CPUs.
const BLOCK_BYTES: usize = 2048;

/// One read or comparison of elements of type `T`, be they a whole buffer or a slice.
pub(super) struct Check<'a, T> {
    run: &'a Run,
    record: &'a Record,
    source: &'a dyn Source,
    caller: Caller,
    element: PhantomData<T>,
}

impl<'a, T: Element> Check<'a, T> {
    pub fn new(run: &'a Run, record: &'a Record, source: &'a dyn Source, caller: Caller) -> Self {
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
        self.before_comparing(layout, expected.size_hint());

        // Expected values are drawn as the results arrive, so that neither is ever held whole.
        let mut block: Vec<T::Owned> = bytemuck::zeroed_vec(BLOCK_BYTES.div_ceil(layout.size()));
        let mut undrawn = Some(expected);
        let draw = &mut |window: &mut Vec<u8>| {
            let Some(items) = undrawn.take() else { return };
            let (filled, rest) = fill(&mut block, items, T::owned);
            undrawn = rest;
            window.extend_from_slice(bytemuck::cast_slice(&block[..filled]));
        };
        let expected = Expected {
            scalar: layout.scalar,
            draw,
        };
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

    /// Fails at once where that needs no results: on an earlier error, or on expected values that
    /// have another layout or number.
    fn before_comparing(&self, expected: Layout, (fewest, most): (usize, Option<usize>)) {
        let found = self.record.layout;
        let fits = if expected.lanes != found.lanes || expected.opaque != found.opaque {
            Err(self
                .record
                .misuse("holds arrays too long to be compared with `f64`: flatten it"))
        } else if most == Some(fewest) {
            self.record.check_length(most)
        } else {
            Ok(())
        };
        self.run.or_fail(fits, self.caller);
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
