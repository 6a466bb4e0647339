//! Decides whether each element is right.

use super::kind::{Kind, Layout, Values};
use super::poison;
use super::tolerance::Tolerance;

/// Scalars judged at a time: few enough that their widened copies stay in the first cache.
const BLOCK: usize = 512;

/// With fewer values than this, all may lie within a sound tolerance of zero by chance.
const TOO_MANY_FOR_CHANCE: usize = 16;

/// One tolerance, or one for each element.
#[derive(Clone, Copy)]
pub(crate) enum Bounds<'a> {
    Same(Tolerance),
    Each(&'a dyn Fn(usize) -> Tolerance),
}

/// What a buffer should hold. Indices count scalars.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub layout: Layout,
    /// Of the buffer's own kind, or `f64`.
    pub expected: Values<'a>,
    pub bounds: Bounds<'a>,
}

impl Judge<'_> {
    pub fn tolerance(&self, index: usize) -> Tolerance {
        match self.bounds {
            Bounds::Same(tolerance) => tolerance,
            Bounds::Each(each) => each(index / self.layout.lanes),
        }
    }

    /// How far `found` lies from the expected value, and the size of a ULP on that side of it.
    pub(super) fn error(&self, index: usize, found: u64) -> (f64, f64) {
        let (kind, expected) = (self.layout.kind, self.expected.get(index));
        if let Some(found) = kind.integer(found) {
            // In integers, because an f64 cannot tell large 64-bit values apart.
            let error = match self.expected.kind.integer(self.expected.bits(index)) {
                Some(expected) => (found - expected) as f64,
                None if expected.abs() < 1e30 => {
                    (found - expected as i128) as f64 - expected.fract()
                }
                None => expected,
            };
            return (error.abs(), 1.0);
        }
        let (found, spacing) = (kind.value(found), kind.spacing());
        let outward = (found > expected) == (expected > 0.0);
        let gap = if outward { spacing.outward(expected) } else { spacing.inward(expected) };
        ((found - expected).abs(), gap)
    }

    /// Whether the value with the bits `found` is right at `index`. This is the rule itself.
    pub fn accepts(&self, index: usize, found: u64) -> bool {
        let (kind, tolerance) = (self.layout.kind, self.tolerance(index));
        let (expected, value) = (self.expected.get(index), kind.value(found));
        if !expected.is_finite() {
            return value == expected || (value.is_nan() && expected.is_nan());
        }
        if tolerance.flaw(kind.spacing()).is_some() {
            return false;
        }
        let (error, gap) = self.error(index, found);
        let allowance = tolerance.allowance(expected, gap);
        if !kind.is_float() {
            return error <= allowance || (error <= 0.5 && found == kind.nearest(expected));
        }
        if tolerance.signed_zeros && expected == 0.0 && value == 0.0 {
            return expected.to_bits() == value.to_bits();
        }
        let flushed = tolerance.flushing
            && value == 0.0
            && expected.abs() - allowance < kind.spacing().least_normal();
        (value.is_finite() && error <= allowance)
            || flushed
            || value == kind.value(kind.nearest(expected))
    }

    /// Whether all of `found`, which starts at scalar `first`, is right.
    ///
    /// Values that would pass but have the bits `poison` are added to `suspects`.
    pub fn passes(
        &self,
        first: usize,
        found: &[u8],
        poison: Option<u64>,
        suspects: &mut Vec<usize>,
    ) -> bool {
        let kind = self.layout.kind;
        let mut wide = [[0.0; BLOCK]; 2];
        found.chunks(BLOCK * kind.size()).zip((first..).step_by(BLOCK)).all(|(bytes, first)| {
            let found = Values { kind, bytes };
            if let Some(poison) = poison {
                poison::find(found, poison, first, suspects);
            }
            self.block_passes(first, found, &mut wide)
        })
    }

    /// Lets through quickly what is plainly right, and leaves the rest to [`Self::accepts`].
    fn block_passes(&self, first: usize, found: Values<'_>, wide: &mut [[f64; BLOCK]; 2]) -> bool {
        let (len, spacing) = (found.len(), found.kind.spacing());
        let expected = self.expected.part(first, len);
        let in_full = |index| self.accepts(first + index, found.bits(index));
        let sound = matches!(self.bounds, Bounds::Same(same) if same.flaw(spacing).is_none());
        if sound && expected.kind == found.kind && expected.bytes == found.bytes {
            return true;
        }
        if matches!(found.kind, Kind::I64 | Kind::U64) {
            return (0..len).all(in_full);
        }
        let [wanted, got] = wide;
        expected.widen_into(wanted);
        found.widen_into(got);
        // Under half a gap, the result is the expected value rounded. NaN and infinity fail both.
        let plainly_right = |tolerance: &Tolerance, expected: f64, found: f64| {
            let (error, gap) = ((found - expected).abs(), spacing.inward(expected));
            let close = (error < tolerance.allowance(expected, gap)) | (error + error < gap);
            close & !tolerance.signed_zeros
        };
        let mut pairs = wanted[..len].iter().zip(&got[..len]).enumerate();
        match self.bounds {
            Bounds::Same(same) => pairs
                .all(|(index, (&e, &f))| (sound && plainly_right(&same, e, f)) || in_full(index)),
            Bounds::Each(_) => pairs.all(|(index, (&e, &f))| {
                let own = self.tolerance(first + index);
                (own.flaw(spacing).is_none() && plainly_right(&own, e, f)) || in_full(index)
            }),
        }
    }

    /// Every scalar that is wrong or holds `poison`.
    pub fn wrong(&self, found: Values<'_>, poison: Option<u64>) -> Vec<usize> {
        let (mut wrong, mut wide) = (Vec::new(), [[0.0; BLOCK]; 2]);
        for first in (0..found.len()).step_by(BLOCK) {
            let block = found.part(first, BLOCK.min(found.len() - first));
            if !self.block_passes(first, block, &mut wide) {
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
        let spacing = self.layout.kind.spacing();
        let describe = |tolerance: Tolerance, place: &dyn Fn() -> String| {
            let flaw = tolerance.flaw(spacing)?;
            Some(format!("the tolerance{} ({tolerance}) is refused: {flaw}", place()))
        };
        if let Bounds::Same(tolerance) = self.bounds {
            return describe(tolerance, &String::new);
        }
        (0..self.expected.len()).filter(|&index| self.expected.get(index).is_finite()).find_map(
            |i| describe(self.tolerance(i), &|| format!(" of element {}", i / self.layout.lanes)),
        )
    }

    /// Whether the tolerance swallows the expected values, so that a buffer of zeros would pass.
    pub fn is_vacuous(&self) -> bool {
        let (mut swallowed, mut dwarfed) = (0, true);
        for index in 0..self.expected.len() {
            let expected = self.expected.get(index).abs();
            if expected == 0.0 {
                continue;
            }
            let absolute = self.tolerance(index).absolute;
            if !(expected..f64::INFINITY).contains(&absolute) {
                return false;
            }
            swallowed += 1;
            dwarfed &= absolute >= (1000.0 * expected).max(1.0);
        }
        swallowed >= TOO_MANY_FOR_CHANCE || (swallowed > 0 && dwarfed)
    }
}
