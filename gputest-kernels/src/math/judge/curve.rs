//! Passes a block of a sweep by holding each result to a parabola through the true values.
//!
//! Over so few neighbouring floats, a smooth function is a parabola to a small part of a ULP. So four
//! calls of the oracle serve the whole block. A block with any result that may be wrong, or the worst
//! so far, is left to be judged in full, and so the findings are the same.

use super::subject::Subject;
use crate::bound::format::{F32, least, most, power_of_two};
use crate::bound::interval::Interval;
use crate::math::word::Word;

/// A block starts at a multiple of this, so its inputs are evenly spaced.
pub const BLOCK_ROWS: usize = 512;

/// The parabola goes through the first, the middle and the last row, and is tested at another.
const MIDDLE: usize = BLOCK_ROWS / 2;
const LAST: usize = BLOCK_ROWS - 1;
const TESTED: usize = BLOCK_ROWS / 4;

/// The parabola's error at the tested row is nearly its largest. So many times that is allowed for.
const SAFETY: f64 = 4.0;

/// This share of the values is allowed for too, for rounding and for terms of a higher order.
const ROUNDING: f64 = power_of_two(-40);

/// Errors under these sizes are not the worst of their sweep.
#[derive(Clone, Copy, Default)]
pub struct KnownErrors {
    pub ulps: f64,
    pub absolute: f64,
}

/// This says why a block needs no further judging.
pub enum Passed {
    Unconstrained,
    Right,
}

/// Judges the results of a [smooth](Subject::is_smooth) subject, from the input `first_bits` on.
pub fn judge(
    subject: &Subject<'_>,
    first_bits: u32,
    results: &[u32],
    known: KnownErrors,
) -> Option<Passed> {
    let results: &[u32; BLOCK_ROWS] = results.try_into().ok()?;
    let first_argument = Word::F32.decode(first_bits);
    let is_subnormal = first_argument.abs() < F32.least_normal;
    if !(first_bits as usize).is_multiple_of(BLOCK_ROWS) || is_subnormal {
        return None;
    }
    let at = |row: usize| {
        let mut allowed = [Interval::of(0.0f32)];
        (subject.oracle)(&[Word::F32.decode(first_bits + row as u32)], &mut allowed);
        allowed[0]
    };
    let first = at(0);
    let last = at(LAST);
    if first.is_free() && last.is_free() {
        return Some(Passed::Unconstrained);
    }
    let nodes = [first, at(MIDDLE), last, at(TESTED)];
    if nodes.iter().any(|node| node.is_free() || node.ends_only) {
        return None;
    }

    let may_flush = |node: &Interval| node.exact.abs() < F32.least_normal && node.contains(0.0);
    let is_right = if nodes.iter().all(may_flush) {
        // A zero in the place of a subnormal has no error to measure.
        results.iter().fold(0, |all, bits| all | bits) << 1 == 0
    } else {
        let parabola = Parabola::through(&nodes);
        parabola.is_near(results, harmless_error(&nodes, known) - parabola.doubt)
    };
    is_right.then_some(Passed::Right)
}

/// An error under this size is allowed in every row between `nodes`, and is no worse than `known`.
fn harmless_error(nodes: &[Interval; 4], known: KnownErrors) -> f64 {
    let mut limit = f64::INFINITY;
    for node in nodes {
        // Where the function changes its sign, a ULP is smaller than at any node.
        if node.exact * nodes[0].exact <= 0.0 {
            return 0.0;
        }
        let ulp = F32.ulp(node.exact);
        // The ends of an interval may have been rounded outwards, further here than in another row.
        let margin = least(node.exact - node.low, node.high - node.exact) - ulp;
        limit = least(limit, least(margin, known.ulps * ulp));
        if node.exact.abs() <= 1.0 {
            limit = least(limit, known.absolute);
        }
    }
    limit
}

/// The true value in a row is `constant + row * (slope + row * bend)`, give or take `doubt`.
struct Parabola {
    constant: f64,
    slope: f64,
    bend: f64,
    doubt: f64,
}

impl Parabola {
    fn through(nodes: &[Interval; 4]) -> Self {
        let [first, middle, last, tested] = nodes.map(|node| node.exact);
        let early_slope = (middle - first) / MIDDLE as f64;
        let whole_slope = (last - first) / LAST as f64;
        let bend = (whole_slope - early_slope) / (LAST - MIDDLE) as f64;
        let mut parabola = Self {
            constant: first,
            slope: early_slope - bend * MIDDLE as f64,
            bend,
            doubt: ROUNDING * most(first.abs(), last.abs()),
        };
        parabola.doubt += SAFETY * (parabola.at(TESTED) - tested).abs();
        parabola
    }

    #[inline(always)]
    fn at(&self, row: usize) -> f64 {
        // A signed integer converts to a float in one instruction.
        let row = f64::from(row as i32);
        self.constant + row * (self.slope + row * self.bend)
    }

    /// Whether every result is nearer to it than `limit`. This loop runs up to 2^32 times.
    fn is_near(&self, results: &[u32; BLOCK_ROWS], limit: f64) -> bool {
        let mut row = 0;
        // A NaN is not near.
        while row < BLOCK_ROWS
            && (f64::from(f32::from_bits(results[row])) - self.at(row)).abs() < limit
        {
            row += 1;
        }
        row == BLOCK_ROWS
    }
}
