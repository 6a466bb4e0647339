//! Judges a buffer as it arrives, against expected values that are drawn as they are needed.
//!
//! Fresh memory is slower to touch than values are to compare, so neither side of a large
//! comparison is held whole unless it fails.

use std::borrow::Cow;

use super::judge::{BLOCK, Bounds, Judge};
use super::poison;
use super::scalar_type::ScalarType;
use super::strength::{Strength, TOO_MANY_FOR_CHANCE};
use super::tolerance::Tolerance;
use super::values::{Layout, Values};

/// Up to this many expected scalars are all kept, so that a report has them exactly.
const ALWAYS_KEPT: usize = 1 << 18;

/// An absolute tolerance is absurd if it is this many times its expected value, and at least 1.
const ABSURD_RATIO: f64 = 1000.0;

/// Appends some whole elements, or none at the end.
pub(crate) type Draw<'a> = &'a mut dyn FnMut(&mut Vec<u8>);

/// Expected values, of the buffer's own type or of `f64`.
pub(crate) enum Expected<'a> {
    /// They are all there already.
    Whole(Values<'a>),
    /// They are drawn as they are needed.
    Undrawn(ScalarType, Draw<'a>),
}

impl Expected<'_> {
    pub fn scalar(&self) -> ScalarType {
        match self {
            Self::Whole(values) => values.scalar,
            Self::Undrawn(scalar, _) => *scalar,
        }
    }

    /// The same values, for a shorter time.
    pub fn reborrow(&mut self) -> Expected<'_> {
        match self {
            Self::Whole(values) => Expected::Whole(*values),
            Self::Undrawn(scalar, draw) => Expected::Undrawn(*scalar, &mut **draw),
        }
    }

    /// Gives them all, unless they take more than `bytes`.
    pub fn at_most(self, bytes: usize) -> Option<Vec<u8>> {
        let draw = match self {
            Self::Whole(all) => return (all.bytes.len() <= bytes).then(|| all.bytes.to_vec()),
            Self::Undrawn(_, draw) => draw,
        };
        let mut all = Vec::new();
        while all.len() <= bytes {
            let before = all.len();
            draw(&mut all);
            if all.len() == before {
                return Some(all);
            }
        }
        None
    }
}

/// The comparison of one buffer with its expected values, while the buffer is being read.
pub(crate) struct Comparison<'a> {
    layout: Layout,
    bounds: Bounds<'a>,
    expected: Expected<'a>,
    /// The buffer's length in scalars, which every index here counts.
    len: usize,
    poison: Option<u64>,
    keep_all: bool,
    /// The expected values from `window_start` on, as far as they have been drawn.
    window: Cow<'a, [u8]>,
    window_start: usize,
    zero_check: ZeroCheck,
    passed: bool,
    /// The values that passed, but have the bits of poison.
    pub poison_matches: Vec<usize>,
    /// What is known of whether wrong results would pass too, from earlier comparisons as well.
    pub strength: Strength,
    /// What the buffer held before the kernel ran, unless that was poison.
    pub earlier: Option<Values<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        layout: Layout,
        elements: usize,
        expected: Expected<'a>,
        bounds: Bounds<'a>,
        poison: Option<u64>,
        keep_all: bool,
    ) -> Self {
        let len = elements * layout.lanes;
        let window = match &expected {
            Expected::Whole(values) => Cow::Borrowed(values.bytes),
            Expected::Undrawn(..) => Cow::Owned(Vec::new()),
        };
        let keep_all = keep_all || len <= ALWAYS_KEPT || matches!(expected, Expected::Whole(_));
        Self {
            layout,
            bounds,
            expected,
            len,
            poison,
            keep_all,
            window,
            window_start: 0,
            zero_check: ZeroCheck::new(bounds, layout.scalar),
            passed: true,
            poison_matches: Vec::new(),
            strength: Strength::new(layout),
            earlier: None,
        }
    }

    /// Judges the next bytes of the buffer, which start at `offset`.
    pub fn feed(&mut self, offset: usize, bytes: &[u8]) {
        let scalar = self.layout.scalar;
        let start = offset / scalar.size();
        let mut first = start;
        for bytes in bytes.chunks(BLOCK * scalar.size()) {
            let found = Values { scalar, bytes };
            let end = first + found.len();
            // There are too few expected values, which the caller learns from `expected_elements`.
            if !self.draw_until(end) {
                return;
            }
            self.judge_block(first, found);
            // From the first wrong value on, a report needs every expected one.
            if self.passed && !self.keep_all {
                self.forget_until(end);
            }
            first = end;
        }
        if self.passed
            && let Some(poison) = self.poison
        {
            let found = Values { scalar, bytes };
            poison::find(found, poison, start, &mut self.poison_matches);
        }
    }

    /// Judges the values `found` from the index `first`, whose expected values have been drawn.
    #[inline]
    fn judge_block(&mut self, first: usize, found: Values<'_>) {
        let window = Values {
            scalar: self.expected.scalar(),
            bytes: &self.window,
        };
        let judge = Judge {
            layout: self.layout,
            expected: window.part(first - self.window_start, found.len()),
            bounds: self.bounds,
            origin: first,
        };
        self.zero_check.observe(&judge);
        self.passed = self.passed && judge.passes(found);
        if self.passed {
            let earlier = self.earlier.map(|earlier| earlier.part(first, found.len()));
            self.strength.observe(&judge, found, earlier);
        }
    }

    /// How many expected scalars have been drawn.
    fn drawn(&self) -> usize {
        self.window_start + self.window.len() / self.expected.scalar().size()
    }

    /// Draws the expected values up to the index `end`, and tells whether there are that many.
    fn draw_until(&mut self, end: usize) -> bool {
        while self.drawn() < end {
            let Expected::Undrawn(_, draw) = &mut self.expected else {
                return false;
            };
            let before = self.window.len();
            draw(self.window.to_mut());
            if self.window.len() == before {
                return false;
            }
        }
        true
    }

    fn forget_until(&mut self, end: usize) {
        let bytes = (end - self.window_start) * self.expected.scalar().size();
        self.window.to_mut().drain(..bytes);
        self.window_start = end;
    }

    /// Once all has been fed: how many elements are expected, or `None` for too many to count.
    pub fn expected_elements(&mut self) -> Option<usize> {
        // The expected values may never end, so only one more than the buffer holds is asked for.
        if self.draw_until(self.len + 1) {
            return None;
        }
        Some(self.drawn() / self.layout.lanes)
    }

    /// Whether all that has been fed is right.
    pub fn passed(&self) -> bool {
        self.passed
    }

    /// Whether the tolerance is as large as the expected values, so that zeros would pass.
    pub fn is_vacuous(&self) -> bool {
        self.zero_check.zeros_would_pass()
    }

    /// The judge of the whole buffer, and the first index that it is exact for. Before that, the
    /// expected values are gone, and the `found` ones that passed stand in for them.
    pub fn whole(&mut self, found: Values<'_>) -> (Judge<'_>, usize) {
        let scalar = self.expected.scalar();
        let forgotten = std::mem::take(&mut self.window_start);
        let stand_ins = if scalar == found.scalar {
            found.part(0, forgotten).bytes.to_vec()
        } else {
            // Expected values of any other type than the buffer's are `f64`.
            (0..forgotten)
                .flat_map(|index| found.get(index).to_le_bytes())
                .collect()
        };
        // Values that came whole are only borrowed, and need not be copied.
        if forgotten > 0 {
            self.window.to_mut().splice(..0, stand_ins);
        }
        let judge = Judge {
            layout: self.layout,
            expected: Values {
                scalar,
                bytes: &self.window,
            },
            bounds: self.bounds,
            origin: 0,
        };
        (judge, forgotten)
    }
}

/// What is known so far of whether the tolerance alone would let a buffer of zeros pass.
#[derive(Clone, Copy)]
struct ZeroCheck {
    /// Whether zero is known to be wrong somewhere, which settles the question.
    zero_fails: bool,
    /// How many expected values are not zero, but within their tolerance of it.
    near_zero: usize,
    /// Whether each of their tolerances is absurd on its own.
    all_absurd: bool,
}

impl ZeroCheck {
    fn new(bounds: Bounds<'_>, scalar: ScalarType) -> Self {
        // A tolerance that shrinks with the expected value never reaches zero, or else it is
        // refused for being as large as that value.
        let zero_fails = match bounds {
            Bounds::Same(tolerance) => fixed_part(tolerance, scalar) == 0.0,
            Bounds::Each(_) | Bounds::Derived(_) => false,
        };
        Self {
            zero_fails,
            near_zero: 0,
            all_absurd: true,
        }
    }

    fn observe(&mut self, judge: &Judge<'_>) {
        for index in 0..judge.expected.len() {
            if self.zero_fails {
                return;
            }
            let magnitude = judge.expected.get(index).abs();
            // An expected zero says nothing about its tolerance.
            if magnitude == 0.0 {
                continue;
            }
            let tolerance = judge.tolerance(index);
            let fixed = fixed_part(tolerance, judge.layout.scalar);
            let allowed = fixed + tolerance.relative * magnitude;
            // The range is empty for an expected NaN or infinity, for which zero never passes.
            let reaches_zero = (magnitude..f64::INFINITY).contains(&allowed);
            self.zero_fails = fixed == 0.0 || !reaches_zero;
            self.near_zero += 1;
            self.all_absurd &= fixed >= (ABSURD_RATIO * magnitude).max(1.0);
        }
    }

    fn zeros_would_pass(&self) -> bool {
        if self.zero_fails {
            return false;
        }
        // A few values can be small by chance, under a tolerance that suits their usual size.
        self.near_zero >= TOO_MANY_FOR_CHANCE || (self.near_zero > 0 && self.all_absurd)
    }
}

/// The part of a tolerance that does not shrink with the expected value.
fn fixed_part(tolerance: Tolerance, scalar: ScalarType) -> f64 {
    if scalar.is_float() {
        tolerance.absolute
    } else {
        // An integer's ULP is always 1.
        tolerance.absolute + tolerance.ulps
    }
}
