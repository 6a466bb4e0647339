//! Decides whether each element is right.

use super::number::Number;
use super::poison;
use super::scalar_type::{ScalarType, Spacing};
use super::tolerance::Tolerance;
use super::values::{Layout, Values, with_type};

/// Scalars judged at a time: few enough to stay in the first cache.
pub(crate) const BLOCK: usize = 256;

/// One tolerance, or one for each element.
#[derive(Clone, Copy)]
pub(crate) enum Bounds<'a> {
    Same(Tolerance),
    /// Fills a slice with the tolerances from an element on, since a call for each would be slow.
    Each(&'a dyn Fn(usize, &mut [Tolerance])),
}

/// What a buffer, or part of one, should hold. Indices count scalars.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub layout: Layout,
    /// Of the buffer's own scalar, or `f64`.
    pub expected: Values<'a>,
    pub bounds: Bounds<'a>,
    /// Where in the buffer `expected` starts.
    pub origin: usize,
}

impl Judge<'_> {
    pub(crate) fn part(self, first: usize, len: usize) -> Self {
        Self {
            expected: self.expected.part(first, len),
            origin: self.origin + first,
            ..self
        }
    }

    pub fn tolerance(&self, index: usize) -> Tolerance {
        match self.bounds {
            Bounds::Same(tolerance) => tolerance,
            Bounds::Each(each) => {
                let mut one = [Tolerance::exact()];
                each((self.origin + index) / self.layout.lanes, &mut one);
                one[0]
            }
        }
    }

    /// How far `found` lies from the expected value, and the size of a ULP on that side of it.
    pub(crate) fn error(&self, index: usize, found: u64) -> (f64, f64) {
        let (scalar, expected) = (self.layout.scalar, self.expected.get(index));
        if let Some(found) = scalar.integer(found) {
            // In integers, because an f64 cannot tell large 64-bit values apart.
            let error = match self.expected.scalar.integer(self.expected.bits(index)) {
                Some(expected) => (found - expected) as f64,
                None if expected.abs() < 1e30 => {
                    (found - expected as i128) as f64 - expected.fract()
                }
                None => expected,
            };
            return (error.abs(), 1.0);
        }
        let (found, spacing) = (scalar.value(found), scalar.spacing());
        let outward = (found > expected) == (expected > 0.0);
        let gap = if outward {
            spacing.outward(expected)
        } else {
            spacing.inward(expected)
        };
        ((found - expected).abs(), gap)
    }

    /// Whether the value with the bits `found` is right at `index`. This is the rule itself.
    pub fn accepts(&self, index: usize, found: u64) -> bool {
        let (scalar, tolerance) = (self.layout.scalar, self.tolerance(index));
        let (expected, value) = (self.expected.get(index), scalar.value(found));
        if !expected.is_finite() {
            return value == expected || (value.is_nan() && expected.is_nan());
        }
        if tolerance.flaw(scalar.spacing()).is_some() {
            return false;
        }
        let (error, gap) = self.error(index, found);
        let allowance = tolerance.allowance(expected, gap);
        if !scalar.is_float() {
            return error <= allowance || (error <= 0.5 && found == scalar.nearest(expected));
        }
        if tolerance.tells_zeros_apart() && expected == 0.0 && value == 0.0 {
            return expected.to_bits() == value.to_bits();
        }
        let flushed = tolerance.may_flush()
            && value == 0.0
            && expected.abs() - allowance < scalar.spacing().least_normal();
        (value.is_finite() && error <= allowance)
            || flushed
            || value == scalar.value(scalar.nearest(expected))
    }

    /// Whether a block of values is right. What is plainly so is let through quickly, and the rest
    /// is left to [`Self::accepts`].
    pub(crate) fn passes(&self, found: Values<'_>) -> bool {
        let (len, spacing, lanes) = (found.len(), found.scalar.spacing(), self.layout.lanes);
        let mut plain = [false; BLOCK];
        let all_plain = match self.bounds {
            Bounds::Same(same) if same.flaw(spacing).is_some() => false,
            Bounds::Same(_)
                if (self.expected.scalar, self.expected.bytes) == (found.scalar, found.bytes) =>
            {
                true
            }
            Bounds::Same(same) => {
                !same.tells_zeros_apart() && self.sift(found, &mut plain, |_| (same, true))
            }
            Bounds::Each(each) => {
                let mut own = [Tolerance::exact(); BLOCK];
                let (first, skipped) = (self.origin / lanes, self.origin % lanes);
                each(first, &mut own[..(skipped + len).div_ceil(lanes)]);
                if lanes > 1 {
                    (0..len)
                        .rev()
                        .for_each(|index| own[index] = own[(skipped + index) / lanes]);
                }
                self.sift(found, &mut plain, |index| {
                    (own[index], own[index].is_plain(spacing))
                })
            }
        };
        all_plain || (0..len).all(|index| plain[index] || self.accepts(index, found.bits(index)))
    }

    /// Marks the values that are plainly right, given each one's tolerance and whether that is a
    /// plain one, and tells whether all are.
    fn sift(
        &self,
        found: Values<'_>,
        plain: &mut [bool; BLOCK],
        tolerance: impl Fn(usize) -> (Tolerance, bool),
    ) -> bool {
        let (expected, plain) = (self.expected.bytes, &mut plain[..found.len()]);
        with_type!(found.scalar, T => {
            let spacing = const { T::SCALAR_TYPE.spacing() };
            let found = found.bytes.as_chunks().0;
            let widen = |bytes| T::from_le_bytes(bytes).widen();
            let rule = |index, expected, found| {
                let (tolerance, usable) = tolerance(index);
                // An f64 cannot tell large 64-bit integers apart.
                let exact = !matches!(T::SCALAR_TYPE, ScalarType::I64 | ScalarType::U64)
                    || f64::abs(expected) + f64::abs(found) < 9e15;
                usable & exact & is_plainly_right(&tolerance, spacing, expected, found)
            };
            if self.expected.scalar == T::SCALAR_TYPE {
                mark((expected.as_chunks().0, widen), (found, widen), plain, rule)
            } else {
                mark((expected.as_chunks().0, f64::from_le_bytes), (found, widen), plain, rule)
            }
        })
    }

    /// Every scalar from `first` on that is wrong, or that is poison where poison is no result.
    pub fn wrong(&self, first: usize, found: Values<'_>, poison: Option<u64>) -> Vec<usize> {
        // Any integer can be a result, but this NaN is one that no arithmetic makes.
        let poison = poison.filter(|_| found.scalar.is_float());
        let mut wrong = Vec::new();
        for first in (first..found.len()).step_by(BLOCK) {
            let block = found.part(first, BLOCK.min(found.len() - first));
            if !self.part(first, block.len()).passes(block) {
                wrong.extend((first..first + block.len()).filter(|&index| {
                    Some(found.bits(index)) == poison || !self.accepts(index, found.bits(index))
                }));
            } else if let Some(poison) = poison {
                poison::find(block, poison, first, &mut wrong);
            }
        }
        wrong
    }

    /// The first tolerance that can judge nothing, and why.
    pub fn flawed_tolerance(&self) -> Option<String> {
        let spacing = self.layout.scalar.spacing();
        let describe = |tolerance: Tolerance, place: &dyn Fn() -> String| {
            let flaw = tolerance.flaw(spacing)?;
            Some(format!(
                "the tolerance{} ({tolerance}) is refused: {flaw}",
                place()
            ))
        };
        if let Bounds::Same(tolerance) = self.bounds {
            return describe(tolerance, &String::new);
        }
        (0..self.expected.len())
            .filter(|&index| self.expected.get(index).is_finite())
            .find_map(|i| {
                describe(self.tolerance(i), &|| {
                    format!(" of element {}", i / self.layout.lanes)
                })
            })
    }
}

/// Under half a gap, the result is the expected value rounded. NaN and infinity are never plain.
#[inline(always)]
fn is_plainly_right(tolerance: &Tolerance, spacing: Spacing, expected: f64, found: f64) -> bool {
    let (error, gap) = ((found - expected).abs(), spacing.inward(expected));
    let (allowance, rounding) = (tolerance.allowance(expected, gap), 0.4999 * gap);
    // A difference, since infinity would be no greater than itself.
    (if allowance > rounding {
        allowance
    } else {
        rounding
    }) - error
        >= 0.0
}

/// The inner loop, free of branches so that it can be vectorised.
#[inline(always)]
fn mark<E: Copy, F: Copy>(
    (expected, widen_expected): (&[E], impl Fn(E) -> f64),
    (found, widen_found): (&[F], impl Fn(F) -> f64),
    marks: &mut [bool],
    rule: impl Fn(usize, f64, f64) -> bool,
) -> bool {
    let (expected, found) = (&expected[..marks.len()], &found[..marks.len()]);
    let (mut index, mut all) = (0, true);
    while index < marks.len() {
        marks[index] = rule(
            index,
            widen_expected(expected[index]),
            widen_found(found[index]),
        );
        all &= marks[index];
        index += 1;
    }
    all
}
