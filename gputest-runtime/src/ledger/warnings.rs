//! Reasons why a pass proves less than it seems to, and a test's waivers of them.

use gputest_metadata::diagnostic::Diagnostic;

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
    pub(crate) fn name(self) -> &'static str {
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

/// One warning with its report.
pub(crate) struct Raised {
    pub kind: Warning,
    pub diagnostic: Diagnostic,
}

struct Waiver {
    kind: Warning,
    reason: String,
}

/// The warnings and waivers of one run of a test's body.
#[derive(Default)]
pub(crate) struct Warnings {
    raised: Vec<Raised>,
    /// Weak checks of so few values that other random data may well give strong ones.
    perhaps_chance: Vec<Diagnostic>,
    waivers: Vec<Waiver>,
}

impl Warnings {
    pub fn raise(&mut self, kind: Warning, diagnostic: Diagnostic) {
        // Counted by kind, so that many of a waived kind cannot crowd out another.
        let is_full = self.of_kind(kind).count() >= MOST_KEPT;
        let is_known = self
            .of_kind(kind)
            .any(|known| known.diagnostic == diagnostic);
        if !is_full && !is_known {
            self.raised.push(Raised { kind, diagnostic });
        }
    }

    /// Raises a weak check that [`Self::rule_out_chance`] can take back.
    pub fn raise_unless_chance(&mut self, diagnostic: Diagnostic) {
        if self.perhaps_chance.len() < MOST_KEPT && !self.perhaps_chance.contains(&diagnostic) {
            self.perhaps_chance.push(diagnostic);
        }
    }

    /// Whether a weak check stands that may be due to chance.
    pub fn may_be_chance(&self) -> bool {
        !self.perhaps_chance.is_empty() && !self.is_waived(Warning::WeakCheck)
    }

    /// Takes back the weak checks that were due to chance, unless `other`, a run on other data that
    /// passed too, has weak checks of its own.
    pub fn rule_out_chance(&mut self, other: &Self) {
        if !other.has(Warning::WeakCheck) && other.perhaps_chance.is_empty() {
            self.perhaps_chance.clear();
        }
    }

    pub fn waive(&mut self, kind: Warning, reason: &str) {
        if !self.is_waived(kind) {
            self.waivers.push(Waiver {
                kind,
                reason: reason.to_owned(),
            });
        }
    }

    /// Takes back all warnings of one kind.
    pub fn dismiss(&mut self, kind: Warning) {
        self.raised.retain(|raised| raised.kind != kind);
        if kind == Warning::WeakCheck {
            self.perhaps_chance.clear();
        }
    }

    pub fn is_waived(&self, kind: Warning) -> bool {
        self.waivers.iter().any(|waiver| waiver.kind == kind)
    }

    /// Gives those that stand, and adds a note for each waiver that was needed.
    pub fn into_standing(mut self, notes: &mut Vec<String>) -> Vec<Raised> {
        for diagnostic in std::mem::take(&mut self.perhaps_chance) {
            self.raise(Warning::WeakCheck, diagnostic);
        }
        for Waiver { kind, reason } in &self.waivers {
            if self.has(*kind) {
                notes.push(format!("waived {}: {reason}", kind.name()));
            }
        }
        let mut standing = std::mem::take(&mut self.raised);
        standing.retain(|raised| !self.is_waived(raised.kind));
        standing
    }

    fn has(&self, kind: Warning) -> bool {
        self.of_kind(kind).next().is_some()
    }

    fn of_kind(&self, kind: Warning) -> impl Iterator<Item = &Raised> {
        self.raised.iter().filter(move |raised| raised.kind == kind)
    }
}
