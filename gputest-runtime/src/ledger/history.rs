//! What has written a buffer and what has checked it, kept to tell whether the checks mean much.
//!
//! A buffer's life is a series of *rounds*: some writes, and then the checks of what they left.
//! The checks of one round are judged together, so that one row of zeros among many is no warning.

use std::collections::BTreeMap;
use std::sync::Arc;

use gputest_metadata::diagnostic::Diagnostic;

use crate::check::Element;
use crate::check::strength::{AlsoPasses, Strength, TOO_MANY_FOR_CHANCE};
use crate::support::Caller;

/// The host's copy of a buffer's contents, whatever their type.
pub(crate) trait HostCopy: Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: Element> HostCopy for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

/// The writes and checks of one buffer.
#[derive(Default)]
pub(crate) struct History {
    /// What the last check saw. It is kept only while anything may write the buffer unseen.
    pub seen: Option<Vec<u8>>,
    /// How often something has been given the chance to write it.
    pub writes: usize,
    /// What the buffer held when this round began, unless that was poison or is unknown.
    pub(super) earlier: Option<Arc<dyn HostCopy>>,
    /// Where this round began, unless it is the first.
    pub(super) rewritten_at: Option<Caller>,
    /// Whether a check has covered any element, in any round.
    pub(super) ever_checked: bool,
    /// Whether the round before only read what a library had written. The test may then have
    /// wanted it as the input of a reference, and compare the very same results now.
    pub(super) was_only_read: bool,
    pub(super) checks: Checks,
}

/// The checks of one round.
#[derive(Default)]
pub(super) struct Checks {
    /// The first of them that covered any element.
    pub first_at: Option<Caller>,
    /// The comparisons, by the member of a struct that they are of.
    pub strengths: BTreeMap<String, Strength>,
    /// Whether one of those was of the whole buffer.
    pub compared_whole: bool,
    /// How many scalars were read for an oracle of the test's own.
    pub scalars_read: usize,
    /// Whether any of those was other than before the round.
    pub read_a_change: bool,
}

/// Why the checks of one round would have passed a wrong kernel.
pub(super) enum Weakness {
    NeverWritten,
    /// The tolerance of a member, or of the whole element, lets a plainly wrong result pass.
    WideTolerance {
        member: String,
        also_passes: AlsoPasses,
    },
    /// The right results are what the buffer held already.
    Unchanged,
    /// The right results are all this value.
    Constant(String),
    /// A sum would pass without one of its terms.
    HiddenTerm,
}

impl Checks {
    /// How many scalars they have covered.
    pub fn scalars(&self) -> usize {
        let compared: usize = self.strengths.values().map(Strength::scalars).sum();
        self.scalars_read + compared
    }

    /// Whether there were comparisons, and none allowed any error.
    pub fn are_exact(&self) -> bool {
        !self.strengths.is_empty() && self.strengths.values().all(Strength::is_exact)
    }
}

impl History {
    /// How the checks of this round would have passed a wrong kernel, if they would.
    pub(super) fn weakness(&self, starts_as_poison: bool) -> Option<Weakness> {
        let strengths = &self.checks.strengths;
        let scalars = self.checks.scalars();
        if scalars == 0 {
            return None;
        }
        if self.writes == 0 {
            return Some(Weakness::NeverWritten);
        }
        for (member, strength) in strengths {
            if let Some(also_passes) = strength.also_passes() {
                return Some(Weakness::WideTolerance {
                    member: member.clone(),
                    also_passes,
                });
            }
        }

        // A few values can rightly stay as they were, but an output that is used again has lost its
        // poison however short it is. One member of a struct can rightly stay too, or be constant.
        let is_no_chance = starts_as_poison || scalars >= TOO_MANY_FOR_CHANCE;
        let is_first_comparison = self.was_only_read && !strengths.is_empty();
        let is_unchanged =
            !self.checks.read_a_change && strengths.values().all(Strength::passes_unchanged);
        if is_no_chance && is_unchanged && !is_first_comparison {
            return Some(Weakness::Unchanged);
        }

        let constants: Option<Vec<String>> = strengths.values().map(Strength::constant).collect();
        if let Some(constants) = constants
            && !constants.is_empty()
        {
            return Some(Weakness::Constant(constants.join(", ")));
        }
        if strengths.values().any(Strength::hides_a_term) {
            return Some(Weakness::HiddenTerm);
        }
        None
    }
}

impl Weakness {
    /// The warning for the buffer called `subject`.
    pub fn describe(&self, subject: &str, starts_as_poison: bool) -> Diagnostic {
        match self {
            Self::NeverWritten => Diagnostic::new(format!(
                "{subject} is checked, but no kernel could have written it"
            ))
            .help("dispatch the kernel first, and check the order of its bindings"),
            Self::WideTolerance {
                member,
                also_passes,
            } => {
                let result = match also_passes {
                    AlsoPasses::Zeros => "zeros".to_owned(),
                    AlsoPasses::EarlierContents => "a kernel that changes nothing".to_owned(),
                    AlsoPasses::Constant(value) => format!("the constant {value}"),
                };
                let checked = if member.is_empty() {
                    subject.to_owned()
                } else {
                    format!("`{member}` of {subject}")
                };
                Diagnostic::new(format!(
                    "the tolerance of {checked} would also pass {result}"
                ))
                .help(
                    "use data whose results stand out from their error; for a long sum, draw it \
                     with `gpu.rng().summands(..)` and compare exactly",
                )
            }
            Self::Unchanged => {
                let help = if starts_as_poison {
                    "an output is poisoned only once, so give each dispatch a new one"
                } else {
                    "use data that the kernel has to change"
                };
                let headline = format!(
                    "{subject} held the expected values already, so a kernel that writes nothing \
                     would pass"
                );
                Diagnostic::new(headline).help(help)
            }
            Self::Constant(value) => {
                let headline = format!(
                    "every expected value of {subject} is {value}, so a kernel that writes only \
                     that would pass"
                );
                Diagnostic::new(headline).help(
                    "use data that gives varied results, and check the range that it is drawn from",
                )
            }
            Self::HiddenTerm => {
                let headline = format!(
                    "the tolerance of {subject} is as large as a term of its sum, so a kernel \
                     that drops one would pass"
                );
                Diagnostic::new(headline)
                    .help("also check the kernel exactly, on terms from `gpu.rng().summands(..)`")
            }
        }
    }
}
