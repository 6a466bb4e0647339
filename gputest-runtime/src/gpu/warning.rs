//! Reasons why a pass proves less than it seems to, and a test's waivers of them.

use gputest_metadata::warning::Warning as Recorded;

/// How many warnings a case keeps. A test that warns in a loop says the same again and again.
const MOST_KEPT: usize = 16;

/// A reason why a pass proves less than it seems to. It fails the case only under `--strict`.
///
/// A test that means to do what a warning describes can [`waive`](crate::Gpu::waive) it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Warning {
    /// A comparison would also have passed zeros, what the buffer held before, a constant, or a sum
    /// that lacks a term.
    WeakCheck,
    /// Results changed after their last check, or only an empty slice of them was checked.
    UncheckedResult,
    /// `read()` gave NaN, which `f32::max` and comparisons such as `error > limit` let through.
    NanInRead,
    /// Something that could have failed the case escaped it: an error scope that is still open, a
    /// buffer or kernel that is still in use, or a panic on another thread.
    Escaped,
    /// Under `--sanitize`, the driver ended a loop early that may never end on a GPU.
    LoopCut,
    /// Under `--sanitize` and `--strict`, a dispatch was not checked for every kind of fault.
    NotSanitized,
    /// Under `perf`, the results came only after the timed work had ended, so the case gets no time.
    UntimedResults,
}

impl Warning {
    /// Its `kind` in a results file.
    fn name(self) -> &'static str {
        match self {
            Self::WeakCheck => "weak-check",
            Self::UncheckedResult => "unchecked-result",
            Self::NanInRead => "nan-in-read",
            Self::Escaped => "escaped",
            Self::LoopCut => "loop-cut",
            Self::NotSanitized => "not-sanitized",
            Self::UntimedResults => "untimed-results",
        }
    }
}

/// The warnings and waivers of one run of a test's body.
#[derive(Default)]
pub(super) struct Warnings {
    raised: Vec<(Warning, String)>,
    /// Weak checks of so few values that other random data may well give strong ones.
    perhaps_chance: Vec<String>,
    /// Each with its reason.
    waived: Vec<(Warning, String)>,
}

impl Warnings {
    pub fn raise(&mut self, kind: Warning, message: String) {
        let of_this_kind = || self.raised.iter().filter(|(other, _)| *other == kind);
        // Counted by kind, so that many of a waived kind cannot crowd out another.
        if of_this_kind().count() < MOST_KEPT && of_this_kind().all(|(_, known)| *known != message)
        {
            self.raised.push((kind, message));
        }
    }

    /// Raises a weak check that [`Self::settle_chance`] can take back.
    pub fn raise_unless_chance(&mut self, message: String) {
        if self.perhaps_chance.len() < MOST_KEPT && !self.perhaps_chance.contains(&message) {
            self.perhaps_chance.push(message);
        }
    }

    /// The weak checks that stand, and that may be due to chance.
    pub fn perhaps_chance(&self) -> &[String] {
        if self.is_waived(Warning::WeakCheck) {
            &[]
        } else {
            &self.perhaps_chance
        }
    }

    /// Takes back the weak checks that were due to chance, unless `other`, a run on other data that
    /// passed too, has weak checks of its own.
    pub fn settle_chance(&mut self, other: &Self) {
        let is_weak = other
            .raised
            .iter()
            .any(|(kind, _)| *kind == Warning::WeakCheck);
        if !is_weak && other.perhaps_chance.is_empty() {
            self.perhaps_chance.clear();
        }
    }

    pub fn waive(&mut self, kind: Warning, reason: &str) {
        if !self.is_waived(kind) {
            self.waived.push((kind, reason.to_owned()));
        }
    }

    pub fn is_waived(&self, kind: Warning) -> bool {
        self.waived.iter().any(|(waived, _)| *waived == kind)
    }

    /// Gives those that stand, and adds a note for each waiver that was needed.
    pub fn into_records(mut self, notes: &mut Vec<String>) -> Vec<Recorded> {
        for message in std::mem::take(&mut self.perhaps_chance) {
            self.raise(Warning::WeakCheck, message);
        }
        for (kind, reason) in &self.waived {
            if self.raised.iter().any(|(raised, _)| raised == kind) {
                notes.push(format!("waived {}: {reason}", kind.name()));
            }
        }
        let standing = self
            .raised
            .iter()
            .filter(|(kind, _)| !self.is_waived(*kind));
        standing
            .map(|(kind, message)| Recorded::new(kind.name(), message))
            .collect()
    }
}
