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
        }
    }
}

/// The warnings and waivers of one run of a test's body.
#[derive(Default)]
pub(super) struct Warnings {
    raised: Vec<(Warning, String)>,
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

    pub fn waive(&mut self, kind: Warning, reason: &str) {
        if !self.is_waived(kind) {
            self.waived.push((kind, reason.to_owned()));
        }
    }

    pub fn is_waived(&self, kind: Warning) -> bool {
        self.waived.iter().any(|(waived, _)| *waived == kind)
    }

    /// Gives those that stand, and adds a note for each waiver that was needed.
    pub fn into_records(self, notes: &mut Vec<String>) -> Vec<Recorded> {
        for (kind, reason) in &self.waived {
            if self.raised.iter().any(|(raised, _)| raised == kind) {
                notes.push(format!("waived {}: {reason}", kind.name()));
            }
        }
        let standing = self.raised.iter().filter(|(kind, _)| !self.is_waived(*kind));
        standing.map(|(kind, message)| Recorded::new(kind.name(), message)).collect()
    }
}
