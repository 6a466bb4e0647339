//! Judges a buffer as it arrives, against expected values that are drawn as they are needed.
//!
//! Fresh memory is slower to touch than values are to compare, so neither side of a large
//! comparison is held whole unless it fails.

use super::judge::{BLOCK, Bounds, Judge};
use super::poison;
use super::scalar_type::ScalarType;
use super::strength::{Strength, TOO_MANY_FOR_CHANCE};
use super::tolerance::Tolerance;
use super::values::{Layout, Values};

/// Up to this many expected scalars are all kept, so that a report has them exactly.
const ALWAYS_KEPT: usize = 1 << 18;

/// Expected values that have not been drawn yet.
pub(crate) struct Expected<'a> {
    /// The buffer's own scalar, or `f64`.
    pub scalar: ScalarType,
    /// Appends some whole elements, or none at the end.
    pub draw: &'a mut dyn FnMut(&mut Vec<u8>),
}

impl Expected<'_> {
    /// Draws them all, unless they take more than `bytes`.
    pub fn at_most(self, bytes: usize) -> Option<Vec<u8>> {
        let mut all = Vec::new();
        while all.len() <= bytes {
            let before = all.len();
            (self.draw)(&mut all);
            if all.len() == before {
                return Some(all);
            }
        }
        None
    }
}

pub(crate) struct Comparison<'a> {
    layout: Layout,
    bounds: Bounds<'a>,
    expected: Expected<'a>,
    /// The buffer's length in scalars, which every index here counts.
    len: usize,
    poison: Option<u64>,
    keep_all: bool,
    /// The expected values from `origin` on, as far as they have been drawn.
    window: Vec<u8>,
    origin: usize,
    vacuity: Vacuity,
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
        let refuted = matches!(bounds, Bounds::Same(same) if floor(same, layout.scalar) == 0.0);
        Self {
            layout,
            bounds,
            expected,
            len,
            poison,
            keep_all: keep_all || len <= ALWAYS_KEPT,
            window: Vec::new(),
            origin: 0,
            vacuity: Vacuity {
                refuted,
                swallowed: 0,
                dwarfed: true,
            },
            passed: true,
            poison_matches: Vec::new(),
            strength: Strength::new(layout),
            earlier: None,
        }
    }

    /// Judges the next bytes of the buffer, which start at `offset`.
    pub fn feed(&mut self, offset: usize, bytes: &[u8]) {
        let scalar = self.layout.scalar;
        let blocks = bytes
            .chunks(BLOCK * scalar.size())
            .map(|bytes| Values { scalar, bytes });
        for (found, first) in blocks.zip((offset / scalar.size()..).step_by(BLOCK)) {
            let end = first + found.len();
            if !self.draw_until(end) {
                return;
            }
            let expected = Values {
                scalar: self.expected.scalar,
                bytes: &self.window,
            };
            let judge = Judge {
                layout: self.layout,
                expected,
                bounds: self.bounds,
                origin: 0,
            };
            let judge = Judge {
                origin: first,
                ..judge.part(first - self.origin, found.len())
            };
            self.vacuity.observe(&judge);
            self.passed = self.passed && judge.passes(found);
            if self.passed {
                let earlier = self.earlier.map(|earlier| earlier.part(first, found.len()));
                self.strength.observe(&judge, found, earlier);
            }
            if self.passed && !self.keep_all {
                self.window
                    .drain(..(end - self.origin) * self.expected.scalar.size());
                self.origin = end;
            }
        }
        if let Some(poison) = self.poison.filter(|_| self.passed) {
            poison::find(
                Values { scalar, bytes },
                poison,
                offset / scalar.size(),
                &mut self.poison_matches,
            );
        }
    }

    fn drawn(&self) -> usize {
        self.origin + self.window.len() / self.expected.scalar.size()
    }

    fn draw_until(&mut self, end: usize) -> bool {
        while self.drawn() < end {
            let before = self.window.len();
            (self.expected.draw)(&mut self.window);
            if self.window.len() == before {
                return false;
            }
        }
        true
    }

    /// Once all has been fed: how many elements are expected, or `None` for too many to count.
    pub fn expected_elements(&mut self) -> Option<usize> {
        (!self.draw_until(self.len + 1)).then(|| self.drawn() / self.layout.lanes)
    }

    /// Whether all that has been fed is right.
    pub fn passed(&self) -> bool {
        self.passed
    }

    /// Whether the tolerance swallows the expected values, so that a buffer of zeros would pass.
    pub fn is_vacuous(&self) -> bool {
        let Vacuity {
            refuted,
            swallowed,
            dwarfed,
        } = self.vacuity;
        !refuted && (swallowed >= TOO_MANY_FOR_CHANCE || (swallowed > 0 && dwarfed))
    }

    /// The judge of the whole buffer, and the first index that it is exact for. Before that, the
    /// expected values are gone, and the `found` ones that passed stand in for them.
    pub fn whole(&mut self, found: Values<'_>) -> (Judge<'_>, usize) {
        let (scalar, gone) = (self.expected.scalar, std::mem::take(&mut self.origin));
        let stand_ins = match scalar == found.scalar {
            true => found.part(0, gone).bytes.to_vec(),
            false => (0..gone)
                .flat_map(|index| found.get(index).to_le_bytes())
                .collect(),
        };
        self.window.splice(..0, stand_ins);
        let expected = Values {
            scalar,
            bytes: &self.window,
        };
        (
            Judge {
                layout: self.layout,
                expected,
                bounds: self.bounds,
                origin: 0,
            },
            gone,
        )
    }
}

/// What is known so far of whether zeros would pass.
#[derive(Clone, Copy)]
struct Vacuity {
    refuted: bool,
    /// How many expected values are not zero, but within their tolerance of it.
    swallowed: usize,
    /// Whether each of their tolerances is absurd on its own.
    dwarfed: bool,
}

impl Vacuity {
    fn observe(&mut self, judge: &Judge<'_>) {
        for index in 0..judge.expected.len() {
            if self.refuted {
                return;
            }
            let expected = judge.expected.get(index).abs();
            if expected != 0.0 {
                let tolerance = judge.tolerance(index);
                let absolute = floor(tolerance, judge.layout.scalar);
                let allowed = absolute + tolerance.relative * expected;
                self.refuted = absolute == 0.0 || !(expected..f64::INFINITY).contains(&allowed);
                self.swallowed += 1;
                self.dwarfed &= absolute >= (1000.0 * expected).max(1.0);
            }
        }
    }
}

/// The part of a tolerance that does not shrink with the expected value. An integer's ULP is 1.
fn floor(tolerance: Tolerance, scalar: ScalarType) -> f64 {
    tolerance.absolute
        + if scalar.is_float() {
            0.0
        } else {
            tolerance.ulps
        }
}
