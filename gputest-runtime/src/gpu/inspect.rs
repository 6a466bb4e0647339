//! Reading and judging results.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::audit::Check;
use super::context::{Caller, failure, lock};
use super::members;
use super::scope::{Attempt, Scope};
use super::slot::{PartName, Purpose, Slot};
use crate::check::comparison::{Comparison, Expected};
use crate::check::{Bounds, Judge, Layout, Tolerance, Values, nan, poison};
use crate::diagnose::{Input, WrongBuffer};

const VACUOUS: &str = "the tolerance is refused: a buffer of zeros would pass\n  help: use data \
    whose results are larger than their error; or, if all should be near 0, expect zeros";

impl Scope {
    fn poison_of(&self, slot: &Slot) -> Option<u64> {
        let poisoned = slot.host.is_none() && !matches!(self.attempt, Attempt::Cleared);
        poisoned.then(|| {
            slot.values(&self.poison().fill(slot.whole_layout().scalar, 8))
                .bits(0)
        })
    }

    /// Counts an inspection, and gives its number and the prefix of its files.
    fn begin_inspection(slot: &Slot) -> (usize, String) {
        let number = slot.inspections.fetch_add(1, Relaxed) + 1;
        (
            number,
            if number == 1 {
                String::new()
            } else {
                format!("{number}.")
            },
        )
    }

    /// Of the scalars that hold poison now, those that did in the run before: they were not written.
    /// In a first run that is none, and all are kept for the second.
    fn convict(&self, slot: &Slot, inspection: usize, mut suspects: Vec<usize>) -> Vec<usize> {
        let key = (slot.id, inspection, slot.path().to_owned());
        match &self.attempt {
            Attempt::Confirming(earlier) => {
                let earlier = earlier.get(&key).map_or(&[][..], Vec::as_slice);
                suspects.retain(|index| earlier.binary_search(index).is_ok());
            }
            _ if suspects.is_empty() => {}
            _ => drop(lock(&self.suspects).insert(key, std::mem::take(&mut suspects))),
        }
        suspects
    }

    /// Copies a buffer into `into`, and fails if part of an output was never written.
    pub fn read(&self, slot: &Slot, into: &mut [u8], at: Caller) -> Result<(), Failure> {
        self.before_check(slot, Check::Read, at)?;
        let (inspection, prefix) = Self::begin_inspection(slot);
        let poison = self
            .poison_of(slot)
            .filter(|_| slot.purpose == Purpose::Output);
        let mut suspects = Vec::new();
        let mut has_nan = false;
        self.fetch(Some(slot), &mut |offset, bytes| {
            into[offset..][..bytes.len()].copy_from_slice(bytes);
            has_nan =
                has_nan || (slot.purpose != Purpose::Scratch && nan::is_among(slot.values(bytes)));
            if let Some(poison) = poison {
                let first = offset / slot.layout.scalar.size();
                poison::find(slot.values(bytes), poison, first, &mut suspects);
            }
        })?;
        self.save(slot, &format!("{prefix}found"), slot.values(into))?;
        self.audit_read(slot, into, has_nan, at);
        if slot.layout.opaque {
            // A shader does not write a struct's padding, so only whole elements count.
            let lanes = slot.layout.lanes;
            let elements = suspects.chunk_by(|a, b| a / lanes == b / lanes);
            suspects = elements
                .filter(|words| words.len() == lanes)
                .flatten()
                .copied()
                .collect();
        }
        match self.convict(slot, inspection, suspects) {
            unwritten if unwritten.is_empty() => Ok(()),
            unwritten => Err(self.report(slot, into, None, &unwritten)),
        }
    }

    /// Judges every element of a buffer. Structs go a member at a time: floats under `bounds`, and
    /// integers exactly.
    pub fn compare<'a>(
        &self,
        slot: &Slot,
        expected: Expected<'a>,
        bounds: Bounds<'a>,
        at: Caller,
    ) -> Result<(), Failure> {
        self.context.healthy()?;
        self.before_check(slot, Check::Comparison, at)?;
        let (inspection, prefix) = Self::begin_inspection(slot);
        let Some(members) = lock(&slot.state).members.clone() else {
            return self.judge(slot, inspection, Some(&prefix), expected, bounds);
        };
        let (stride, expected) = (slot.layout.size(), expected.at_most(slot.bytes()));
        slot.check_length(expected.as_ref().map(|bytes| bytes.len() / stride))?;
        let (expected, found) = (expected.unwrap_or_default(), self.snapshot(slot)?);
        self.save(slot, &format!("{prefix}expected"), slot.values(&expected))?;
        self.save(slot, &format!("{prefix}found"), slot.values(&found))?;
        let uploaded = slot.uploaded().map_or(&[][..], |values| values.bytes);
        for member in members::to_judge(&members, stride, &expected, uploaded) {
            let gather = |elements: &[u8]| member.gather(elements, stride);
            let name = PartName::Member(&member.path);
            let part = slot.part(name, member.layout(), gather(&found), &gather);
            let mut own = gather(&expected);
            let draw = &mut |window: &mut Vec<u8>| window.append(&mut own);
            let bounds = if member.scalar.is_float() {
                bounds
            } else {
                Bounds::Same(Tolerance::exact())
            };
            self.judge(
                &part,
                inspection,
                None,
                Expected {
                    scalar: member.scalar,
                    draw,
                },
                bounds,
            )?;
            if member.hides_integers {
                // As floats they are within any tolerance, but they have been compared exactly.
                lock(&slot.history).strengths.remove(&member.path);
            }
        }
        Ok(())
    }

    /// Judges scalars of one type. With a `prefix` for their files, it saves them if the run asks.
    fn judge<'a>(
        &self,
        slot: &Slot,
        inspection: usize,
        prefix: Option<&str>,
        expected: Expected<'a>,
        bounds: Bounds<'a>,
    ) -> Result<(), Failure> {
        let misuse = |why| failure(FailureKind::Test, format!("{}: {why}", slot.subject()));
        objection(slot.layout, bounds)
            .map(misuse)
            .map_or(Ok(()), Err)?;
        let prefix = prefix.filter(|_| self.start.save_buffers.is_some());
        let (poison, saving) = (self.poison_of(slot), prefix.is_some());
        let keep_all = saving || matches!(self.attempt, Attempt::Confirming(_));
        let earlier = slot.earlier();
        // Looked for as the tolerances go by, since asking for them again would double their cost.
        let hides_a_term = Cell::new(matches!(bounds, Bounds::Same(same) if same.hides_a_term()));
        let noting = |first: usize, tolerances: &mut [Tolerance]| {
            if let Bounds::Each(each) = bounds {
                each(first, tolerances);
                hides_a_term
                    .set(hides_a_term.get() || tolerances.iter().any(Tolerance::hides_a_term));
            }
        };
        let bounds = match bounds {
            Bounds::Same(same) => Bounds::Same(same),
            Bounds::Each(_) => Bounds::Each(&noting),
        };
        // Borrowed anew, so that the comparison need not outlive `earlier`.
        let expected = Expected {
            scalar: expected.scalar,
            draw: &mut *expected.draw,
        };
        let mut comparison =
            Comparison::new(slot.layout, slot.len, expected, bounds, poison, keep_all);
        comparison.earlier = earlier.as_ref().map(|earlier| slot.values(earlier.bytes()));
        if let Some(so_far) = lock(&slot.history).strengths.get(slot.member()) {
            comparison.strength.continue_from(so_far);
        }
        self.fetch(Some(slot), &mut |offset, bytes| {
            comparison.feed(offset, bytes)
        })?;
        slot.check_length(comparison.expected_elements())?;
        if comparison.is_vacuous() {
            return Err(misuse(VACUOUS.to_owned()));
        }
        let (passed, suspects) = (
            comparison.passed(),
            std::mem::take(&mut comparison.poison_matches),
        );
        let unwritten = if passed {
            self.convict(slot, inspection, suspects)
        } else {
            Vec::new()
        };
        let right = passed && unwritten.is_empty();
        if right && slot.len > 0 {
            self.checked.store(true, Relaxed);
            let mut strength = comparison.strength.clone();
            if hides_a_term.get() {
                strength.note_hidden_term();
            }
            lock(&slot.history)
                .strengths
                .insert(slot.member().to_owned(), strength);
        }
        if right && !saving {
            return Ok(());
        }
        let bytes = self.contents(slot)?;
        let found = slot.values(&bytes);
        let (judge, first) = comparison.whole(found);
        if let Some(prefix) = prefix {
            self.save(slot, &format!("{prefix}expected"), judge.expected)?;
            self.save(slot, &format!("{prefix}found"), found)?;
        }
        if right {
            return Ok(());
        }
        judge.flawed_tolerance().map(misuse).map_or(Ok(()), Err)?;
        let wrong = if passed {
            unwritten
        } else {
            judge.wrong(first, found, poison)
        };
        if wrong.is_empty() {
            return Err(misuse(
                "it, or its tolerance, changed while it was being compared".into(),
            ));
        }
        Err(self.report(slot, &bytes, Some(judge), &wrong))
    }

    fn report(
        &self,
        slot: &Slot,
        bytes: &[u8],
        judge: Option<Judge<'_>>,
        wrong: &[usize],
    ) -> Failure {
        let (found, slots) = (slot.values(bytes), lock(&self.slots).clone());
        let inputs = slots.iter().filter(|other| other.purpose == Purpose::Input);
        // The words of a struct are no numbers to find a pattern in.
        let inputs = inputs.filter(|input| slot.layout.opaque || !input.layout.opaque);
        let inputs: Vec<_> = inputs
            .filter_map(|input| {
                let name = lock(&input.state).label.clone();
                Some(Input {
                    id: input.id,
                    subject: input.subject(),
                    name,
                    shape: input.shape(),
                    values: input.uploaded()?,
                })
            })
            .collect();
        let state = lock(&slot.state);
        let (writer, exposed) = (state.writer.clone(), state.exposed);
        drop(state);
        let mismatch = WrongBuffer {
            subject: &slot.subject(),
            shape: &slot.shape(),
            layout: slot.layout,
            found,
            judge,
            wrong,
            poison: self.poison_of(slot),
            initial: slot.uploaded(),
            inputs: &inputs,
            writer: writer.as_deref(),
            exposed,
            is_sanitized: self.start.sanitizer.is_some(),
        };
        Failure::of(FailureKind::WrongValue, mismatch.diagnose())
    }
}

/// Why a comparison would mean nothing, whatever is expected and found.
fn objection(layout: Layout, bounds: Bounds<'_>) -> Option<String> {
    match bounds {
        Bounds::Same(same) if same == Tolerance::exact() => None,
        _ if layout.opaque => Some(
            "its elements are not numbers, and no kernel wrote it as elements of their size, so they \
             have no tolerance\n  \
             help: give the Rust struct the size of the WGSL one, or use `read` and `gpu.check`"
                .to_owned(),
        ),
        Bounds::Same(_) => {
            let expected = Values { scalar: layout.scalar, bytes: &[] };
            Judge { layout, expected, bounds, origin: 0 }.flawed_tolerance()
        }
        Bounds::Each(_) => None,
    }
}
