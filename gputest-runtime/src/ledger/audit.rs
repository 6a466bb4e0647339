//! Following each buffer's writes and checks, and warning where the checks prove too little.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::outcome::Failure;

use super::history::Weakness;
use super::record::Record;
use super::source::Source;
use super::warnings::{Warning, Warnings};
use crate::check::strength::TOO_MANY_FOR_CHANCE;
use crate::support::{Caller, lock};

/// The two ways in which a test looks at a buffer.
#[derive(PartialEq)]
pub(super) enum CheckKind {
    Read,
    Comparison,
}

/// Judges the checks of one run, and keeps its warnings.
#[derive(Default)]
pub(crate) struct Audit {
    warnings: Mutex<Warnings>,
    /// The sums whose tolerance hides a term, each with the warning that this deserves.
    loose_sums: Mutex<Vec<(Computation, Diagnostic)>>,
    exactly_checked: Mutex<BTreeSet<Computation>>,
    accepts_empty_results: AtomicBool,
}

/// The same for two buffers if one kernel wrote both, at the same sizes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Computation {
    len: usize,
    origin: u64,
}

impl Audit {
    pub fn warnings(&self) -> MutexGuard<'_, Warnings> {
        lock(&self.warnings)
    }

    pub fn warn(&self, kind: Warning, diagnostic: Diagnostic) {
        self.warnings().raise(kind, diagnostic);
    }

    /// Takes the test's word that a buffer of any length may rightly end up with no results.
    pub fn accept_empty_results(&self) {
        self.accepts_empty_results.store(true, Relaxed);
    }

    /// To be called before anything gets the chance to write a buffer.
    pub fn before_write(
        &self,
        record: &Record,
        source: &dyn Source,
        caller: Caller,
    ) -> Result<(), Failure> {
        let was_checked = record.history().checks.first_at.is_some();
        if was_checked {
            let was_only_read = record.history().checks.strengths.is_empty();
            self.end_round(record);
            // A library may have written it since the check, so what that saw is what counts.
            let seen = record.history().seen.take();
            let earlier = match seen {
                Some(seen) => seen,
                None => source.contents()?,
            };
            let mut history = record.history();
            history.earlier = Some(Arc::new(earlier));
            history.was_only_read = was_only_read && record.is_exposed();
            history.rewritten_at = Some(caller);
        }
        record.history().writes += 1;
        Ok(())
    }

    /// To be called before a buffer is read or compared.
    pub(super) fn before_check(
        &self,
        record: &Record,
        source: &dyn Source,
        check: CheckKind,
        caller: Caller,
    ) -> Result<(), Failure> {
        if record.len == 0 {
            return Ok(());
        }
        // A library's work is not seen, so a second comparison of a whole buffer is taken to mean
        // that the library has run again.
        let compares_whole = check == CheckKind::Comparison && record.is_whole();
        let was_compared_whole = record.history().checks.compared_whole;
        if compares_whole && was_compared_whole && record.is_exposed() {
            self.before_write(record, source, caller)?;
        }
        let mut history = record.history();
        history.ever_checked = true;
        history.checks.first_at.get_or_insert(caller);
        history.checks.compared_whole |= compares_whole;
        Ok(())
    }

    /// Judges what is left of a buffer's history, once the test can no longer check it.
    pub fn close(&self, record: &Record, source: &dyn Source) -> Result<(), Failure> {
        let ends_with_a_check = record.history().checks.first_at.is_some();
        self.end_round(record);
        if !record.holds_results() || record.len == 0 {
            return Ok(());
        }
        let history = std::mem::take(&mut *record.history());
        if !history.ever_checked {
            // A short buffer can rightly end up with no results, as when a filter keeps none.
            let may_be_empty =
                record.len < TOO_MANY_FOR_CHANCE || self.accepts_empty_results.load(Relaxed);
            if history.writes == 0 || !may_be_empty {
                let warning = Diagnostic::new(format!(
                    "only an empty slice of {} was checked",
                    record.subject()
                ))
                .help("use data that gives some results")
                .at(record.created);
                self.warn(Warning::UncheckedResult, warning);
            }
            return Ok(());
        }

        let mut last_seen = history.seen.as_deref();
        let mut location = record.created;
        if !ends_with_a_check {
            last_seen = history.earlier.as_ref().map(|earlier| earlier.bytes());
            location = history.rewritten_at.unwrap_or(location);
        }
        if let Some(last_seen) = last_seen
            && let Some(contents) = source.contents_unless_destroyed()?
            && contents != last_seen
        {
            let warning = Diagnostic::new(format!(
                "{} changed after its last check",
                record.subject()
            ))
            .help(
                "check it again, or make it with `gpu.scratch` or `gpu.scratch_from` if what \
                     it ends with does not matter",
            )
            .at(location);
            self.warn(Warning::UncheckedResult, warning);
        }
        Ok(())
    }

    /// Warns of sums that would pass without a term, unless the same kernel was also checked
    /// exactly at that size. That is the sound way: the tolerance then judges only the rounding.
    ///
    /// To be called once every buffer has been [closed](Self::close).
    pub fn warn_of_loose_sums(&self) {
        let loose_sums = std::mem::take(&mut *lock(&self.loose_sums));
        for (computation, warning) in loose_sums {
            if !lock(&self.exactly_checked).contains(&computation) {
                self.warn(Warning::WeakCheck, warning);
            }
        }
    }

    /// Judges the checks of the present round together, if there are any.
    fn end_round(&self, record: &Record) {
        let mut history = record.history();
        let Some(first_check) = history.checks.first_at else {
            return;
        };
        let weakness = history.weakness(record.starts_as_poison());
        let checks = std::mem::take(&mut history.checks);
        drop(history);

        let computation = Computation {
            len: record.len,
            origin: record.origin(),
        };
        let Some(weakness) = weakness else {
            if checks.are_exact() {
                lock(&self.exactly_checked).insert(computation);
            }
            return;
        };
        let warning = weakness
            .describe(&record.subject(), record.starts_as_poison())
            .at(first_check);
        let are_few = checks.scalars() < TOO_MANY_FOR_CHANCE;
        match weakness {
            Weakness::HiddenTerm => {
                let sum = (computation, warning);
                let mut loose_sums = lock(&self.loose_sums);
                // A check in a loop gives the same one in every round.
                if !loose_sums.contains(&sum) {
                    loose_sums.push(sum);
                }
            }
            Weakness::WideTolerance { .. } | Weakness::Unchanged if are_few => {
                self.warnings().raise_unless_chance(warning);
            }
            _ => self.warn(Warning::WeakCheck, warning),
        }
    }
}
