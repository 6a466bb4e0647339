//! Decides whether each element is right.

use super::derived::DerivedBounds;
use super::lanes::{self, JUST_UNDER_HALF};
use super::number::Number;
use super::poison;
use super::scalar_type::{ScalarType, Spacing, with_type};
use super::tolerance::Tolerance;
use super::values::{Layout, Values};

/// How many scalars are judged at a time: few enough to stay in the first cache.
pub(crate) const BLOCK: usize = 256;

/// An `f64` holds every integer up to this, which is a little under 2^53.
const EXACT_IN_F64: f64 = 9e15;

/// An `i128` holds every magnitude up to this, with room to subtract any 64-bit integer.
const FITS_I128: f64 = 1e30;

/// One tolerance, or one for each element.
#[derive(Clone, Copy)]
pub(crate) enum Bounds<'a> {
    Same(Tolerance),
    /// Fills a slice with the tolerances from an element on, since a call for each would be slow.
    Each(&'a dyn Fn(usize, &mut [Tolerance])),
    Derived(&'a DerivedBounds<'a>),
}

/// What a buffer, or part of one, should hold. Indices count scalars.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub layout: Layout,
    /// The expected values, in the buffer's own type or in `f64`.
    pub expected: Values<'a>,
    pub bounds: Bounds<'a>,
    /// Where in the buffer `expected` starts.
    pub origin: usize,
}

impl Judge<'_> {
    /// The judge of `len` of its values, from the index `first`.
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
            Bounds::Derived(derived) => derived.at(self.origin + index),
        }
    }

    /// How far `found` lies from the expected value, and the size of a ULP on that side of it.
    pub(crate) fn error(&self, index: usize, found: u64) -> (f64, f64) {
        let scalar = self.layout.scalar;
        if let Some(found) = scalar.integer(found) {
            return (self.integer_error(index, found), 1.0);
        }
        let expected = self.expected.get(index);
        let found = scalar.value(found);
        let is_further_from_zero = (found > expected) == (expected > 0.0);
        let gap = if is_further_from_zero {
            scalar.spacing().outward(expected)
        } else {
            scalar.spacing().inward(expected)
        };
        ((found - expected).abs(), gap)
    }

    /// How far the integer `found` lies from the expected value. It subtracts in integers, because
    /// an `f64` cannot tell large 64-bit values apart.
    fn integer_error(&self, index: usize, found: i128) -> f64 {
        if let Some(expected) = self.expected.scalar.integer(self.expected.bits(index)) {
            return (found - expected).abs() as f64;
        }
        let expected = self.expected.get(index);
        if expected.abs() < FITS_I128 {
            ((found - expected as i128) as f64 - expected.fract()).abs()
        } else {
            // Beside so large a value, any 64-bit integer is as good as zero.
            expected.abs()
        }
    }

    /// Whether the value with the bits `found` is right at `index`. This is the rule itself.
    pub fn accepts(&self, index: usize, found: u64) -> bool {
        let scalar = self.layout.scalar;
        let tolerance = self.tolerance(index);
        let expected = self.expected.get(index);
        let value = scalar.value(found);
        if !expected.is_finite() {
            return value == expected || (value.is_nan() && expected.is_nan());
        }
        if tolerance.flaw(scalar.spacing()).is_some() {
            return false;
        }
        let (error, gap) = self.error(index, found);
        let allowance = tolerance.allowance(expected, gap);
        if !scalar.is_float() {
            // `nearest` saturates, and a saturated value is more than a half away.
            let is_rounded = error <= 0.5 && found == scalar.nearest(expected);
            return error <= allowance || is_rounded;
        }
        if tolerance.tells_zeros_apart() && expected == 0.0 && value == 0.0 {
            return expected.to_bits() == value.to_bits();
        }
        // An allowance can overflow to infinity, and must still not pass an infinite value.
        let is_near = value.is_finite() && error <= allowance;
        let is_flushed = tolerance.may_flush()
            && value == 0.0
            && expected.abs() - allowance < scalar.spacing().least_normal();
        is_near || is_flushed || value == scalar.value(scalar.nearest(expected))
    }

    /// Whether a block of values is right. What is plainly so is let through quickly, and the rest
    /// is left to [`Self::accepts`].
    pub(crate) fn passes(&self, found: Values<'_>) -> bool {
        let spacing = found.scalar.spacing();
        let mut plainly_right = [false; BLOCK];
        let all_plainly_right = match self.bounds {
            Bounds::Same(same) if same.flaw(spacing).is_some() => false,
            Bounds::Same(_) if self.has_the_bytes_of(found) => true,
            // The quick rule looks only at the size of an error, and not at the signs of zeros.
            Bounds::Same(same) if same.tells_zeros_apart() => false,
            Bounds::Same(same) if lanes::all_pass(self.expected, found, same) => true,
            Bounds::Same(same) => {
                self.mark_plainly_right(found, &mut plainly_right, |_| (same, true))
            }
            Bounds::Each(each) => {
                let mut tolerances = [Tolerance::exact(); BLOCK];
                self.fill_for_each_scalar(each, found.len(), &mut tolerances);
                self.mark_plainly_right(found, &mut plainly_right, |index| {
                    (tolerances[index], tolerances[index].is_plain(spacing))
                })
            }
            Bounds::Derived(derived) => {
                lanes::all_within(self.expected, found, derived, self.origin)
                    || self.mark_plainly_right(found, &mut plainly_right, |index| {
                        let tolerance = derived.at(self.origin + index);
                        (tolerance, tolerance.is_plain(spacing))
                    })
            }
        };
        all_plainly_right
            || (0..found.len())
                .all(|index| plainly_right[index] || self.accepts(index, found.bits(index)))
    }

    #[inline]
    fn has_the_bytes_of(&self, found: Values<'_>) -> bool {
        self.expected.scalar == found.scalar && self.expected.bytes == found.bytes
    }

    /// Gives each of the `len` scalars of a block the tolerance of its element.
    #[inline]
    fn fill_for_each_scalar(
        &self,
        each: &dyn Fn(usize, &mut [Tolerance]),
        len: usize,
        tolerances: &mut [Tolerance; BLOCK],
    ) {
        let lanes = self.layout.lanes;
        // A block can start and end within an element.
        let skipped_lanes = self.origin % lanes;
        let elements = (skipped_lanes + len).div_ceil(lanes);
        each(self.origin / lanes, &mut tolerances[..elements]);
        if lanes > 1 {
            // Backwards, so that no element's tolerance is overwritten before it has been spread.
            for index in (0..len).rev() {
                tolerances[index] = tolerances[(skipped_lanes + index) / lanes];
            }
        }
    }

    /// Marks the values that are plainly right, and tells whether all are. `tolerance_at` gives a
    /// value's tolerance, and whether that [is plain](Tolerance::is_plain).
    fn mark_plainly_right(
        &self,
        found: Values<'_>,
        marks: &mut [bool; BLOCK],
        tolerance_at: impl Fn(usize) -> (Tolerance, bool),
    ) -> bool {
        let expected = self.expected.bytes;
        let marks = &mut marks[..found.len()];
        // The loop is compiled for each type, so that the type's spacing is a constant in it.
        with_type!(found.scalar, T => {
            let spacing = const { T::SCALAR_TYPE.spacing() };
            let found = found.bytes.as_chunks().0;
            let widen = |bytes| T::from_le_bytes(bytes).widen();
            let rule = |index, expected, found| {
                let (tolerance, is_plain) = tolerance_at(index);
                // An f64 cannot tell large 64-bit integers apart.
                let is_exact = !matches!(T::SCALAR_TYPE, ScalarType::I64 | ScalarType::U64)
                    || f64::abs(expected) + f64::abs(found) < EXACT_IN_F64;
                // `&` and not `&&`, which would branch.
                is_plain & is_exact & is_plainly_right(&tolerance, spacing, expected, found)
            };
            if self.expected.scalar == T::SCALAR_TYPE {
                mark_each(expected.as_chunks().0, widen, found, widen, marks, rule)
            } else {
                mark_each(expected.as_chunks().0, f64::from_le_bytes, found, widen, marks, rule)
            }
        })
    }

    /// Every scalar from `first` on that is wrong, or that is poison where poison is no result.
    pub fn wrong(&self, first: usize, found: Values<'_>, poison: Option<u64>) -> Vec<usize> {
        // Any integer can be a result, but this NaN is one that no arithmetic makes.
        let poison = if found.scalar.is_float() {
            poison
        } else {
            None
        };
        let mut wrong = Vec::new();
        for start in (first..found.len()).step_by(BLOCK) {
            let len = BLOCK.min(found.len() - start);
            let block = found.part(start, len);
            if self.part(start, len).passes(block) {
                // Poison passes where NaN is expected.
                if let Some(poison) = poison {
                    poison::find(block, poison, start, &mut wrong);
                }
                continue;
            }
            for index in start..start + len {
                let bits = found.bits(index);
                if Some(bits) == poison || !self.accepts(index, bits) {
                    wrong.push(index);
                }
            }
        }
        wrong
    }

    /// The first tolerance that can judge nothing, and why.
    pub fn flawed_tolerance(&self) -> Option<String> {
        let spacing = self.layout.scalar.spacing();
        if let Bounds::Same(tolerance) = self.bounds {
            let flaw = tolerance.flaw(spacing)?;
            return Some(format!("the tolerance ({tolerance}) is refused: {flaw}"));
        }
        for index in 0..self.expected.len() {
            // NaN and infinity are judged without a tolerance, and one derived from them is often NaN.
            if !self.expected.get(index).is_finite() {
                continue;
            }
            let tolerance = self.tolerance(index);
            if let Some(flaw) = tolerance.flaw(spacing) {
                let element = index / self.layout.lanes;
                return Some(format!(
                    "the tolerance of element {element} ({tolerance}) is refused: {flaw}"
                ));
            }
        }
        None
    }
}

/// The quick rule, which passes nothing that [`Judge::accepts`] fails. It passes no NaN or infinity.
#[inline(always)]
fn is_plainly_right(tolerance: &Tolerance, spacing: Spacing, expected: f64, found: f64) -> bool {
    let error = (found - expected).abs();
    let gap = spacing.inward(expected);
    let allowance = tolerance.allowance(expected, gap);
    let rounding = JUST_UNDER_HALF * gap;
    let limit = if allowance > rounding {
        allowance
    } else {
        rounding
    };
    // A difference, since infinity would be no greater than itself.
    limit - error >= 0.0
}

/// Sets each mark to what `rule` says of that index and its two values, and tells whether all are set.
///
/// This is the inner loop of every comparison. It has no branch, so that it can be vectorised, and
/// no iterator, which the lower levels of optimisation would not remove.
#[inline(always)]
fn mark_each<E: Copy, F: Copy>(
    expected: &[E],
    widen_expected: impl Fn(E) -> f64,
    found: &[F],
    widen_found: impl Fn(F) -> f64,
    marks: &mut [bool],
    rule: impl Fn(usize, f64, f64) -> bool,
) -> bool {
    // With slices of one length, the loop needs no bounds checks.
    let expected = &expected[..marks.len()];
    let found = &found[..marks.len()];
    let mut all = true;
    let mut index = 0;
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
