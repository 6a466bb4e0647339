//! Whether a comparison that passed would also have passed a kernel that is plainly wrong.
//!
//! Three such results are tried: zeros, what the buffer held before, and one constant. Sound data
//! rules each out within its first few values, so a strong check costs next to nothing more.

use super::judge::{BLOCK, Bounds, Judge};
use super::scalar_type::ScalarType;
use super::text::exact;
use super::tolerance::Tolerance;
use super::values::{Layout, Values};

/// Fewer values than this can all be equal, or all stay as they were, by chance.
pub(crate) const TOO_MANY_FOR_CHANCE: usize = 16;

/// What is known so far about the expected values of one buffer, or of one member of its structs.
#[derive(Clone)]
pub(crate) struct Strength {
    layout: Layout,
    /// How many scalars have been compared.
    scalars: usize,
    zeros: WrongResult,
    earlier: WrongResult,
    /// For each component of an element, the constants that pass. `None` once one has none.
    constants: Option<Vec<Constants>>,
    hides_a_term: bool,
    is_exact: bool,
}

/// A result that no kernel had to compute.
#[derive(Clone, Copy)]
struct WrongResult {
    passes: bool,
    /// Whether it is other than the expected values, so that only the tolerance lets it pass.
    differs: bool,
}

/// The values that would pass for every expected value of one component.
#[derive(Clone)]
struct Constants {
    /// The bits of the first expected value, in the buffer's type.
    first: Option<u64>,
    /// Whether some expected value differs from the first, and only its tolerance hides that.
    varies: bool,
    /// The least and the greatest constant that has passed everywhere so far.
    low: f64,
    high: f64,
}

/// A wrong result that the tolerance lets pass, although the expected values are not that.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum AlsoPasses {
    Zeros,
    EarlierContents,
    Constant(String),
}

impl Strength {
    pub fn new(layout: Layout) -> Self {
        let not_ruled_out = WrongResult {
            passes: true,
            differs: false,
        };
        let any = Constants {
            first: None,
            varies: false,
            low: -f64::INFINITY,
            high: f64::INFINITY,
        };
        Self {
            layout,
            scalars: 0,
            zeros: not_ruled_out,
            earlier: not_ruled_out,
            constants: Some(vec![any; layout.lanes]),
            hides_a_term: false,
            is_exact: true,
        }
    }

    /// Starts from what other comparisons of the same values have shown.
    pub fn continue_from(&mut self, so_far: &Self) {
        // Two kernels may declare different members under one name.
        if self.layout == so_far.layout {
            self.clone_from(so_far);
        }
    }

    /// Takes in one block of a comparison, in which `found` has passed. `earlier` is what the same
    /// scalars held before the kernel ran, unless that was poison.
    pub(crate) fn observe(
        &mut self,
        judge: &Judge<'_>,
        found: Values<'_>,
        earlier: Option<Values<'_>>,
    ) {
        let len = judge.expected.len();
        self.scalars += len;
        self.is_exact &= matches!(judge.bounds, Bounds::Same(same) if same.allows_no_error());

        let zeros = Values {
            scalar: self.layout.scalar,
            bytes: &[0; BLOCK * size_of::<u64>()],
        };
        self.zeros.observe(judge, found, zeros.part(0, len));
        match earlier {
            Some(earlier) => self.earlier.observe(judge, found, earlier),
            None => self.earlier.passes = false,
        }
        self.observe_constants(judge);
    }

    fn observe_constants(&mut self, judge: &Judge<'_>) {
        let Some(constants) = &mut self.constants else {
            return;
        };
        let lanes = self.layout.lanes;
        let mut len = judge.expected.len();
        // A block that repeats its first element, under one tolerance, says no more than that does.
        if len > lanes && matches!(judge.bounds, Bounds::Same(_)) {
            let rest = len - lanes;
            let shifted_by_an_element = judge.expected.part(lanes, rest);
            if shifted_by_an_element.bytes == judge.expected.part(0, rest).bytes {
                len = lanes;
            }
        }
        for index in 0..len {
            let lane = (judge.origin + index) % lanes;
            if !constants[lane].narrow(judge, index) {
                self.constants = None;
                return;
            }
        }
    }

    /// How many scalars have been compared.
    pub fn scalars(&self) -> usize {
        self.scalars
    }

    /// The wrong result that only the width of the tolerance lets pass, if there is one.
    pub fn also_passes(&self) -> Option<AlsoPasses> {
        if self.zeros.passes && self.zeros.differs {
            return Some(AlsoPasses::Zeros);
        }
        if self.earlier.passes && self.earlier.differs {
            return Some(AlsoPasses::EarlierContents);
        }
        // A constant that is the expected value everywhere owes nothing to the tolerance.
        let varies = self.constants.iter().flatten().any(|lane| lane.varies);
        if varies {
            self.constant().map(AlsoPasses::Constant)
        } else {
            None
        }
    }

    /// Whether what the buffer held before would pass.
    pub fn passes_unchanged(&self) -> bool {
        self.earlier.passes
    }

    /// One element that would pass in every place, if there are too many places for chance.
    pub fn constant(&self) -> Option<String> {
        let scalar = self.layout.scalar;
        let mut lanes = Vec::new();
        for constants in self.constants.as_ref()? {
            lanes.push(constants.example(scalar)?);
        }
        let texts: Vec<String> = lanes.iter().map(|&bits| exact(scalar, bits)).collect();
        // If all the components are equal, each scalar is evidence, and otherwise each element.
        let are_all_equal = lanes.iter().all(|&bits| bits == lanes[0]);
        if are_all_equal && self.scalars >= TOO_MANY_FOR_CHANCE {
            Some(texts[0].clone())
        } else if self.scalars / self.layout.lanes >= TOO_MANY_FOR_CHANCE {
            Some(format!("[{}]", texts.join(", ")))
        } else {
            None
        }
    }

    /// Notes that some tolerance is that of a sum, and as large as an average term of it.
    pub fn note_hidden_term(&mut self) {
        self.hides_a_term = true;
    }

    /// Whether [`note_hidden_term`](Self::note_hidden_term) was called.
    pub fn hides_a_term(&self) -> bool {
        self.hides_a_term
    }

    /// Whether no error at all was allowed.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }
}

impl WrongResult {
    fn observe(&mut self, judge: &Judge<'_>, found: Values<'_>, result: Values<'_>) {
        // What was found has passed, so the same bytes need not be judged again.
        self.passes = self.passes && (result.bytes == found.bytes || judge.passes(result));
        if self.passes && !self.differs {
            let exact = Judge {
                bounds: Bounds::Same(Tolerance::exact()),
                ..*judge
            };
            self.differs = !exact.passes(result);
        }
    }
}

impl Constants {
    /// Keeps those that also pass at `index`, and tells whether any is left.
    fn narrow(&mut self, judge: &Judge<'_>, index: usize) -> bool {
        let scalar = judge.layout.scalar;
        let expected = judge.expected.get(index);
        let bits = if judge.expected.scalar == scalar {
            judge.expected.bits(index)
        } else {
            scalar.nearest(expected)
        };
        let first = *self.first.get_or_insert(bits);
        let rounded = scalar.value(bits);
        let tolerance = judge.tolerance(index);

        // No range describes NaN, the sign of a zero or the last bits of a 64-bit integer.
        if tolerance.allows_no_error() || !rounded.is_finite() || !scalar.value(first).is_finite() {
            self.low = self.low.max(rounded);
            self.high = self.high.min(rounded);
            return judge.accepts(index, first);
        }
        self.varies |= rounded != scalar.value(first);
        let allowance = tolerance.allowance(expected, scalar.ulp(expected));
        // The expected value rounded passes under any tolerance, however small.
        self.low = self.low.max(rounded.min(expected - allowance));
        self.high = self.high.min(rounded.max(expected + allowance));
        self.low <= self.high
    }

    /// The bits of one of them, unless the range lies between two values of the type.
    fn example(&self, scalar: ScalarType) -> Option<u64> {
        if !self.varies {
            return self.first;
        }
        let middle = scalar.nearest(self.low.midpoint(self.high));
        if (self.low..=self.high).contains(&scalar.value(middle)) {
            Some(middle)
        } else {
            None
        }
    }
}
