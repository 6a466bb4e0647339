//! Bringing results back, with one wait for all that a small case needs.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::lock;
use super::scope::Scope;
use super::slot::{Purpose, Slot};
use crate::diagnose;

/// An output up to this size comes back with any other, since a wait costs more than its copy.
const PREFETCHED: usize = 256 << 10;

type Sink<'a> = &'a mut dyn FnMut(usize, &[u8]);

impl Scope {
    /// Fails if any input that could have been written has changed.
    pub fn verify_inputs(&self) -> Result<(), Failure> {
        self.fetch(None, &mut |_, _| ())
    }

    /// Streams `wanted` to `sink` as `(offset, bytes)`, and takes along whatever else is due.
    pub fn fetch(&self, wanted: Option<&Slot>, sink: Sink<'_>) -> Result<(), Failure> {
        if let Some(part) = wanted.and_then(|slot| slot.part.as_ref()) {
            sink(0, &part.contents);
            return Ok(());
        }
        if let Some(bytes) = wanted.and_then(|slot| lock(&slot.state).fetched.take()) {
            sink(0, &bytes);
            return Ok(());
        }
        let others = self.due(wanted);
        let all = others.iter().map(|slot| &**slot).chain(wanted);
        let sources: Vec<_> = all.map(|slot| (&slot.buffer, 0..slot.bytes())).collect();
        let (mut copies, mut changed) = (vec![Vec::new(); others.len()], None);
        if sources.iter().any(|(_, bytes)| !bytes.is_empty()) {
            self.unflushed.store(false, Relaxed);
        }
        // Anything may write a buffer that a library has had, so the audit needs a copy of it.
        let exposed = wanted.filter(|slot| lock(&slot.state).exposed);
        let mut seen = Vec::new();
        self.context.read(
            &sources,
            &mut |source, offset, bytes| match others.get(source) {
                None => {
                    if exposed.is_some() {
                        seen.extend_from_slice(bytes);
                    }
                    sink(offset, bytes);
                }
                Some(slot) => match slot.uploaded().filter(|_| slot.purpose == Purpose::Input) {
                    Some(before) if before.bytes[offset..].starts_with(bytes) => {}
                    Some(before) => changed = changed.or(Some((slot, before))),
                    None => copies[source].extend_from_slice(bytes),
                },
            },
        )?;
        if let Some(slot) = exposed {
            lock(&slot.history).seen = Some(seen);
        }
        if let Some((slot, before)) = changed {
            let after = self.contents(slot)?;
            self.save(slot, "found", slot.values(&after))?;
            let message = diagnose::changed_input(&slot.subject(), before, slot.values(&after));
            return Err(Failure::of(FailureKind::WrongValue, message));
        }
        for (slot, copy) in others
            .iter()
            .zip(copies)
            .filter(|(_, copy)| !copy.is_empty())
        {
            let mut state = lock(&slot.state);
            // Another thread may have dispatched meanwhile.
            state.fetched = (!state.dirty && !state.exposed).then_some(copy);
        }
        Ok(())
    }

    /// The inputs to verify and the small outputs to bring along with `wanted`, or at the end.
    fn due(&self, wanted: Option<&Slot>) -> Vec<Arc<Slot>> {
        let slots = lock(&self.slots);
        let due = slots.iter().filter(|&slot| {
            let mut state = lock(&slot.state);
            let is_wanted = wanted.is_some_and(|wanted| std::ptr::eq(wanted, &**slot));
            let due = match slot.purpose {
                Purpose::Input => {
                    // Once the test has let go of an exposed input, this look at it is the last.
                    let last = wanted.is_none() || Arc::strong_count(slot) == 1;
                    (last && std::mem::take(&mut state.exposed)) || state.dirty
                }
                Purpose::Scratch => false,
                _ => {
                    wanted.is_some() && state.dirty && !state.exposed && slot.bytes() <= PREFETCHED
                }
            };
            state.dirty &= !(due || is_wanted);
            due && !is_wanted
        });
        due.cloned().collect()
    }

    /// Waits for the queue, and gives all that a buffer holds, poison included.
    pub fn snapshot(&self, slot: &Slot) -> Result<Vec<u8>, Failure> {
        let mut all = Vec::with_capacity(slot.bytes());
        self.fetch(Some(slot), &mut |_, bytes| all.extend_from_slice(bytes))?;
        Ok(all)
    }

    /// Like [`Self::snapshot`], for some `bytes` of a buffer. Many calls cost no more than their
    /// bytes and one whole read.
    pub fn fetch_range(&self, slot: &Slot, bytes: Range<usize>) -> Result<Vec<u8>, Failure> {
        let state = lock(&slot.state);
        if let Some(all) = &state.fetched {
            return Ok(all[bytes].to_vec());
        }
        let is_exposed = state.exposed;
        drop(state);
        if is_exposed {
            // It can change at any time, so no copy can stand in for it. The audit's copy is
            // renewed only when that has happened.
            let wanted = self.context.read_range(&slot.buffer, bytes.clone())?;
            let is_known = lock(&slot.history)
                .seen
                .as_ref()
                .is_some_and(|all| all[bytes] == wanted);
            if !is_known {
                let seen = self.contents(slot)?;
                lock(&slot.history).seen = Some(seen);
            }
            return Ok(wanted);
        }
        let all = self.snapshot(slot)?;
        let wanted = all[bytes].to_vec();
        let mut state = lock(&slot.state);
        // Another thread may have dispatched meanwhile.
        state.fetched = (!state.dirty && !state.exposed).then_some(all);
        Ok(wanted)
    }

    /// Like [`Self::snapshot`], for a report: it verifies no input.
    pub fn contents(&self, slot: &Slot) -> Result<Vec<u8>, Failure> {
        if let Some(part) = &slot.part {
            return Ok(part.contents.clone());
        }
        self.context.read_range(&slot.buffer, 0..slot.bytes())
    }
}
