//! What has written a buffer and what has checked it, kept to tell whether the checks mean much.
//!
//! A buffer's life is a series of *rounds*: some writes, and then the checks of what they left.
//! The checks of one round are judged together, so that one row of zeros among many is no warning.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::context::Caller;
use crate::check::Element;
use crate::check::strength::{AlsoPasses, Strength, TOO_MANY_FOR_CHANCE};

/// The host's copy of a buffer's contents.
pub(super) trait Host: Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: Element> Host for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

#[derive(Default)]
pub(super) struct History {
    /// What the buffer held when this round began, unless that was poison or is unknown.
    pub earlier: Option<Arc<dyn Host>>,
    /// What the last check saw. It is kept only while anything may write the buffer unseen.
    pub seen: Option<Vec<u8>>,
    /// How often something has been given the chance to write it.
    pub writes: usize,
    /// Where this round began, unless it is the first.
    pub rewritten_at: Option<Caller>,
    /// The first check of this round that covered any element.
    pub checked_at: Option<Caller>,
    /// Whether that has happened in any round.
    pub ever_checked: bool,
    /// The comparisons of this round, by the member of a struct that they are of.
    pub strengths: BTreeMap<String, Strength>,
    /// Whether one of them was of the whole buffer.
    pub was_compared_whole: bool,
    /// How many scalars this round has read for an oracle of the test's own.
    pub scalars_read: usize,
    /// Whether any of them was other than in `earlier`.
    pub read_a_change: bool,
    /// Whether the round before only read what a library had written. The test may then have
    /// wanted it as the input of a reference, and compare the very same results now.
    pub was_only_read: bool,
}

/// Why the comparisons of one round would have passed a wrong kernel.
pub(super) enum Weakness {
    NeverWritten,
    /// The member's path, and what its tolerance lets pass.
    Tolerance(String, AlsoPasses),
    /// The right results are what the buffer held already.
    Unchanged,
    /// The right results are all this value.
    Constant(String),
    /// A sum would pass without one of its terms.
    HiddenTerm,
}

impl History {
    /// How many scalars the checks of this round have covered.
    pub fn scalars_checked(&self) -> usize {
        self.scalars_read
            + self
                .strengths
                .values()
                .map(Strength::scalars)
                .sum::<usize>()
    }

    /// `promises_poison` says that the buffer is of a kind that starts as poison.
    pub fn weakness(&self, promises_poison: bool) -> Option<Weakness> {
        let strengths = || self.strengths.values();
        let scalars = self.scalars_checked();
        if scalars == 0 {
            return None;
        }
        if self.writes == 0 {
            return Some(Weakness::NeverWritten);
        }
        for (member, strength) in &self.strengths {
            if let Some(swallowed) = strength.also_passes() {
                return Some(Weakness::Tolerance(member.clone(), swallowed));
            }
        }
        // A few values can rightly stay as they were, but an output that is used again has lost its
        // poison however short it is. One member of a struct can rightly stay too, or be constant.
        let is_no_chance = promises_poison || scalars >= TOO_MANY_FOR_CHANCE;
        let is_first_comparison = self.was_only_read && !self.strengths.is_empty();
        let is_unchanged = !self.read_a_change && strengths().all(Strength::passes_unchanged);
        if is_no_chance && is_unchanged && !is_first_comparison {
            return Some(Weakness::Unchanged);
        }
        let constants: Option<Vec<String>> = strengths().map(Strength::constant).collect();
        if let Some(constants) = constants.filter(|all| !all.is_empty()) {
            return Some(Weakness::Constant(constants.join(", ")));
        }
        strengths()
            .any(Strength::hides_a_term)
            .then_some(Weakness::HiddenTerm)
    }
}

impl Weakness {
    /// The warning's text, for the buffer called `subject` and the check at `at`.
    pub fn describe(&self, subject: &str, promises_poison: bool, at: Caller) -> String {
        const SMALLER_ERROR: &str = "use data whose results stand out from their error; for a long \
            sum, draw it with `gpu.rng().summands(..)` and compare exactly";
        let (problem, help) = match self {
            Self::NeverWritten => (
                format!("{subject} is checked, but no kernel could have written it"),
                "dispatch the kernel first, and check the order of its bindings",
            ),
            Self::Tolerance(member, swallowed) => {
                let result = match swallowed {
                    AlsoPasses::Zeros => "zeros".to_owned(),
                    AlsoPasses::EarlierContents => "a kernel that changes nothing".to_owned(),
                    AlsoPasses::Constant(value) => format!("the constant {value}"),
                };
                let of = if member.is_empty() {
                    String::new()
                } else {
                    format!("`{member}` of ")
                };
                (
                    format!("the tolerance of {of}{subject} would also pass {result}"),
                    SMALLER_ERROR,
                )
            }
            Self::Unchanged => (
                format!(
                    "{subject} held the expected values already, so a kernel that writes nothing \
                     would pass"
                ),
                if promises_poison {
                    "an output is poisoned only once, so give each dispatch a new one"
                } else {
                    "use data that the kernel has to change"
                },
            ),
            Self::Constant(value) => (
                format!(
                    "every expected value of {subject} is {value}, so a kernel that writes only \
                     that would pass"
                ),
                "use data that gives varied results, and check the range that it is drawn from",
            ),
            Self::HiddenTerm => (
                format!(
                    "the tolerance of {subject} is as large as a term of its sum, so a kernel \
                     that drops one would pass"
                ),
                "also check the kernel exactly, on terms from `gpu.rng().summands(..)`",
            ),
        };
        format!("{problem}\n  help: {help}\n  at {at}")
    }
}
