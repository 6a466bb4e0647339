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
            let was_only_read = lock(&slot.history).strengths.is_empty();
            self.end_round(slot);
            let seen = lock(&slot.history).seen.take();
            let earlier = match seen {
                Some(seen) => seen,
                None => self.contents(slot)?,
            };
            let is_exposed = lock(&slot.state).exposed;
            let mut history = lock(&slot.history);
            history.earlier = Some(Arc::new(earlier));
            history.was_only_read = was_only_read && is_exposed;
            history.rewritten_at = Some(at);
        }
        lock(&slot.history).writes += 1;
        Ok(())
    }

    /// To be called before `slot` is read or compared.
    pub fn before_check(&self, slot: &Slot, check: Check, at: Caller) -> Result<(), Failure> {
        if slot.len == 0 {
            return Ok(());
        }
        // A library's work is not seen, so a second comparison of a whole buffer is taken to mean
        // that the library has run again.
        let compares_whole = check == Check::Comparison && slot.part.is_none();
        let is_exposed = lock(&slot.state).exposed;
        if compares_whole && is_exposed && lock(&slot.history).was_compared_whole {
            self.before_write(slot, at)?;
        }
        let mut history = lock(&slot.history);
        history.checked_at.get_or_insert(at);
        history.ever_checked = true;
        history.was_compared_whole |= compares_whole;
        Ok(())
    }

    /// Notes what `read` gave, and warns if it has NaN that the test did not put in.
    pub fn audit_read(&self, slot: &Slot, contents: &[u8], has_nan: bool, at: Caller) {
        // Scratch may hold anything, and is read to be looked at as often as to be judged.
        if slot.purpose == Purpose::Scratch {
            return;
        }
        let is_changed = slot
            .earlier()
            .is_none_or(|earlier| earlier.bytes() != contents);
        let mut history = lock(&slot.history);
        history.scalars_read += slot.values(contents).len();
        history.read_a_change |= is_changed && !contents.is_empty();
        drop(history);

        let members = lock(&slot.state).members.clone();
        let in_a_member = members.iter().flat_map(|all| all.iter()).any(|member| {
            let bytes = &member.gather(contents, slot.layout.size());
            nan::is_among(Values {
                scalar: member.scalar,
                bytes,
            })
        });
        if !has_nan && !in_a_member {
            return;
        }
        let slots = lock(&self.slots).clone();
        if slots
            .iter()
            .filter_map(|slot| slot.uploaded())
            .any(nan::is_among)
        {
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
        unused
            .iter()
            .try_for_each(|slot| self.audit_last_round(slot))
    }

    /// To be called once the test's body has returned.
    pub fn audit_all(&self) -> Result<(), Failure> {
        let slots = lock(&self.slots).clone();
        slots
            .iter()
            .try_for_each(|slot| self.audit_last_round(slot))?;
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
            if history.writes == 0 || slot.len >= TOO_MANY_FOR_CHANCE {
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
        let History {
            seen,
            earlier,
            rewritten_at,
            ..
        } = &history;
        let (last_seen, at) = if was_checked {
            (seen.as_deref(), slot.created)
        } else {
            (
                earlier.as_deref().map(Host::bytes),
                rewritten_at.unwrap_or(slot.created),
            )
        };
        let Some(last_seen) = last_seen else {
            return Ok(());
        };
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

    /// Warns of sums that would pass without a term, unless the same kernel was also checked
    /// exactly at that size. That is the sound way: the tolerance then judges only the rounding.
    fn audit_sums(&self) {
        let sums = std::mem::take(&mut *lock(&self.sums));
        for (origin, message) in sums.loosely_checked {
            if !sums.exactly_checked.contains(&origin) {
                self.warn(Warning::WeakCheck, message);
            }
        }
    }

    fn end_round(&self, slot: &Slot) {
        let promises_poison = slot.host.is_none();
        let mut history = lock(&slot.history);
        let Some(at) = history.checked_at.take() else {
            return;
        };
        let weakness = history.weakness(promises_poison);
        let is_few = history.scalars_checked() < TOO_MANY_FOR_CHANCE;
        let strengths = std::mem::take(&mut history.strengths);
        history.was_compared_whole = false;
        history.scalars_read = 0;
        history.read_a_change = false;
        drop(history);

        let is_exact = !strengths.is_empty() && strengths.values().all(Strength::is_exact);
        let origin = (slot.len, lock(&slot.state).origin);
        match weakness {
            Some(weakness) => {
                let message = weakness.describe(&slot.subject(), promises_poison, at);
                match weakness {
                    Weakness::HiddenTerm => {
                        lock(&self.sums).loosely_checked.insert((origin, message));
                    }
                    Weakness::Tolerance(..) | Weakness::Unchanged if is_few => {
                        lock(&self.warnings).raise_unless_chance(message);
                    }
                    _ => self.warn(Warning::WeakCheck, message),
                }
            }
            None if is_exact => {
                lock(&self.sums).exactly_checked.insert(origin);
            }
            None => {}
        }
    }
}
