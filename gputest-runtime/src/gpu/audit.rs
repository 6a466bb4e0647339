//! Following each buffer's writes and checks, and warning where the checks prove too little.

use std::sync::Arc;

use gputest_metadata::outcome::Failure;

use super::context::{Caller, lock};
use super::history::{History, Host, Weakness};
use super::scope::Scope;
use super::slot::{Purpose, Slot};
use super::warning::Warning;
use crate::check::strength::{Strength, TOO_MANY_FOR_CHANCE};
use crate::check::{Values, nan};

#[derive(PartialEq)]
pub(super) enum Check {
    Read,
    Comparison,
}

impl Scope {
    /// To be called before anything gets the chance to write `slot`.
    pub fn before_write(&self, slot: &Slot, at: Caller) -> Result<(), Failure> {
        if lock(&slot.history).checked_at.is_some() {
            self.end_round(slot);
            let seen = lock(&slot.history).seen.take();
            let is_exposed = lock(&slot.state).exposed;
            let earlier = match seen {
                Some(seen) => Some(seen),
                // Only a slice was checked, and the rest may have changed since.
                None if is_exposed => None,
                None => Some(self.contents(slot)?),
            };
            let mut history = lock(&slot.history);
            history.earlier = earlier.map(|bytes| Arc::new(bytes) as Arc<dyn Host>);
            history.rewritten_at = Some(at);
        }
        lock(&slot.history).written = true;
        Ok(())
    }

    /// To be called before `slot` is read or compared.
    pub fn before_check(&self, slot: &Slot, check: Check, at: Caller) -> Result<(), Failure> {
        if slot.len == 0 {
            return Ok(());
        }
        // A library's work is not seen, so a second comparison of a whole buffer is taken to mean
        // that the library has run again.
        let is_exposed = slot.part.is_none() && lock(&slot.state).exposed;
        let history = lock(&slot.history);
        let was_compared_whole = history.seen.is_some() && !history.strengths.is_empty();
        drop(history);
        if check == Check::Comparison && is_exposed && was_compared_whole {
            self.before_write(slot, at)?;
        }
        let mut history = lock(&slot.history);
        history.checked_at.get_or_insert(at);
        history.ever_checked = true;
        history.seen = None;
        Ok(())
    }

    /// Warns if what `read` gave has NaN that the test did not put in.
    pub fn audit_read(&self, slot: &Slot, contents: &[u8], has_nan: bool, at: Caller) {
        let members = lock(&slot.state).members.clone();
        let in_a_member = members.iter().flat_map(|all| all.iter()).any(|member| {
            let bytes = &member.gather(contents, slot.layout.size());
            nan::is_among(Values { kind: member.kind, bytes })
        });
        if slot.purpose == Purpose::Scratch || !(has_nan || in_a_member) {
            return;
        }
        let slots = lock(&self.slots).clone();
        if slots.iter().filter_map(|slot| slot.uploaded()).any(nan::is_among) {
            return;
        }
        let message = format!(
            "`read()` of {} gave NaN, which `max` and comparisons such as `error > limit` let \
             through\n  help: unless NaN is a right result, the kernel reads or leaves something \
             unwritten, or divides 0 by 0\n  at {at}",
            slot.subject()
        );
        self.warn(Warning::NanInRead, message);
    }

    /// Lets go of the buffers that the test has dropped, so that a loop does not hold them all.
    pub fn release_unused(&self) -> Result<(), Failure> {
        let is_unused =
            |slot: &mut Arc<Slot>| Arc::strong_count(slot) == 1 && !self.still_needs(slot);
        let unused: Vec<_> = lock(&self.slots).extract_if(.., is_unused).collect();
        unused.iter().try_for_each(|slot| self.audit_last_round(slot))
    }

    /// To be called once the test's body has returned.
    pub fn audit_all(&self) -> Result<(), Failure> {
        let slots = lock(&self.slots).clone();
        slots.iter().try_for_each(|slot| self.audit_last_round(slot))?;
        self.audit_sums();
        Ok(())
    }

    /// Judges what is left of a buffer's history, once the test can no longer check it.
    fn audit_last_round(&self, slot: &Slot) -> Result<(), Failure> {
        let was_checked = lock(&slot.history).checked_at.is_some();
        self.end_round(slot);
        if !matches!(slot.purpose, Purpose::Output | Purpose::InOut) || slot.len == 0 {
            return Ok(());
        }
        let history = std::mem::take(&mut *lock(&slot.history));
        if !history.ever_checked {
            // A short buffer can rightly end up with no results, as when a filter keeps none.
            if !history.written || slot.len >= TOO_MANY_FOR_CHANCE {
                let message = format!(
                    "only an empty slice of {} was checked\n  help: use data that gives some \
                     results\n  at {}",
                    slot.subject(),
                    slot.created
                );
                self.warn(Warning::UncheckedResult, message);
            }
            return Ok(());
        }
        let History { seen, earlier, rewritten_at, .. } = &history;
        let (last_seen, at) = if was_checked {
            (seen.as_deref(), slot.created)
        } else {
            (earlier.as_deref().map(Host::bytes), rewritten_at.unwrap_or(slot.created))
        };
        let Some(last_seen) = last_seen else { return Ok(()) };
        self.context.healthy()?;
        // A test may destroy a buffer that it has done with, and then there is nothing to see.
        if self.contents(slot).is_ok_and(|now| now != last_seen) {
            let message = format!(
                "{} changed after its last check\n  help: check it again, or make it with \
                 `gpu.scratch` or `gpu.scratch_from` if what it ends with does not matter\n  at {at}",
                slot.subject()
            );
            self.warn(Warning::UncheckedResult, message);
        }
        Ok(())
    }

    /// Warns of sums that would pass without a term, unless the same variable was also checked
    /// exactly. That is the sound way: the tolerance then judges only the rounding.
    fn audit_sums(&self) {
        let sums = std::mem::take(&mut *lock(&self.sums));
        for (label, message) in sums.loosely_checked {
            if !sums.exactly_checked.contains(&label) {
                self.warn(Warning::WeakCheck, message);
            }
        }
    }

    fn end_round(&self, slot: &Slot) {
        let promises_poison = slot.host.is_none();
        let mut history = lock(&slot.history);
        let Some(at) = history.checked_at.take() else { return };
        let weakness = history.weakness(promises_poison);
        let strengths = std::mem::take(&mut history.strengths);
        drop(history);

        let is_exact = !strengths.is_empty() && strengths.values().all(Strength::is_exact);
        let label = lock(&slot.state).label.clone();
        match weakness {
            Some(weakness) => {
                let message = weakness.describe(&slot.subject(), promises_poison, at);
                if matches!(weakness, Weakness::HiddenTerm) {
                    lock(&self.sums).loosely_checked.insert((label, message));
                } else {
                    self.warn(Warning::WeakCheck, message);
                }
            }
            None if is_exact => {
                lock(&self.sums).exactly_checked.insert(label);
            }
            None => {}
        }
    }
}
