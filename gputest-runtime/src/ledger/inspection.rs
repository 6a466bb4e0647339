//! The verdict on one buffer, when a test reads it or compares it.

use std::cell::Cell;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::audit::CheckKind;
use super::members::{self, JudgedMember, Member};
use super::nan_reads;
use super::record::{PartName, Purpose, Record};
use super::source::Source;
use super::state::{Ledger, WrongScalar};
use crate::check::comparison::{Comparison, Expected};
use crate::check::{Bounds, Judge, Tolerance, Values, miss, nan, poison};
use crate::diagnose::{Input, WrongBuffer};
use crate::support::Caller;

/// Copies a buffer into `into`, and fails if part of an output was never written.
pub(crate) fn read(
    ledger: &Ledger,
    record: &Record,
    source: &dyn Source,
    into: &mut [u8],
    caller: Caller,
) -> Result<(), Failure> {
    ledger
        .audit
        .before_check(record, source, CheckKind::Read, caller)?;
    Inspection::begin(ledger, record, source).read(into, caller)
}

/// Judges every element of a buffer. Structs go a member at a time: floats under `bounds`, and
/// integers exactly.
pub(crate) fn compare<'a>(
    ledger: &Ledger,
    record: &Record,
    source: &dyn Source,
    expected: Expected<'a>,
    bounds: Bounds<'a>,
    caller: Caller,
) -> Result<(), Failure> {
    ledger
        .audit
        .before_check(record, source, CheckKind::Comparison, caller)?;
    Inspection::begin(ledger, record, source).compare(expected, bounds)
}

/// One read or comparison.
#[derive(Clone, Copy)]
pub(super) struct Inspection<'a> {
    ledger: &'a Ledger,
    record: &'a Record,
    source: &'a dyn Source,
    /// Counts the inspections of a buffer and its parts, from 1.
    number: usize,
    /// Whether what it expects and finds goes into files.
    is_saved: bool,
}

impl<'a> Inspection<'a> {
    pub fn begin(ledger: &'a Ledger, record: &'a Record, source: &'a dyn Source) -> Self {
        ledger.note_inspected(record.bytes());
        Self {
            ledger,
            record,
            source,
            number: record.count_inspection(),
            is_saved: ledger.saver.is_on(),
        }
    }

    /// The same inspection, with another record of the same buffer.
    pub fn of(self, record: &'a Record) -> Self {
        Self { record, ..self }
    }

    pub fn compare(&self, expected: Expected<'_>, bounds: Bounds<'_>) -> Result<(), Failure> {
        match self.record.members() {
            Some(members) => self.compare_members(&members, expected, bounds),
            None => self.compare_scalars(expected, bounds),
        }
    }

    fn read(&self, into: &mut [u8], caller: Caller) -> Result<(), Failure> {
        let record = self.record;
        // Scratch may hold anything, and is read to be looked at as often as to be judged.
        let is_judged = record.purpose != Purpose::Scratch;
        let poison = if is_judged { self.poison() } else { None };
        let mut poison_matches = Vec::new();
        let mut has_nan = false;
        // Each piece is searched while it is still in the cache.
        self.source.stream(&mut |offset, bytes| {
            into[offset..][..bytes.len()].copy_from_slice(bytes);
            if is_judged && !has_nan {
                has_nan = nan::is_among(record.values(bytes));
            }
            if let Some(poison) = poison {
                let first = offset / record.layout.scalar.size();
                poison::find(record.values(bytes), poison, first, &mut poison_matches);
            }
        })?;
        self.save("found", record.values(into))?;
        if !is_judged {
            return Ok(());
        }

        self.note_read(into);
        if has_nan || nan_reads::is_in_a_member(record, into) {
            nan_reads::warn(self.ledger, record, caller);
        }
        if record.layout.opaque {
            // A shader does not write a struct's padding, so only whole elements count.
            poison_matches = only_whole_elements(&poison_matches, record.layout.lanes);
        }
        let unwritten = self.never_written(poison_matches);
        if unwritten.is_empty() {
            Ok(())
        } else {
            Err(self.report(into, None, &unwritten))
        }
    }

    fn note_read(&self, contents: &[u8]) {
        let is_changed = self
            .record
            .earlier()
            .is_none_or(|earlier| earlier.bytes() != contents);
        let checks = &mut self.record.history().checks;
        checks.scalars_read += self.record.values(contents).len();
        checks.read_a_change |= is_changed && !contents.is_empty();
    }

    fn compare_members(
        &self,
        members: &[Member],
        expected: Expected<'_>,
        bounds: Bounds<'_>,
    ) -> Result<(), Failure> {
        let record = self.record;
        let stride = record.layout.size();
        let expected = expected.at_most(record.bytes());
        record.check_length(expected.as_ref().map(|bytes| bytes.len() / stride))?;
        let expected = expected.unwrap_or_default();
        let found = self.source.collect()?;
        self.save("expected", record.values(&expected))?;
        self.save("found", record.values(&found))?;

        let uploaded = record.uploaded_bytes();
        for JudgedMember {
            member,
            hides_integers,
        } in members::to_judge(members, stride, &expected, uploaded)
        {
            let gather = |elements: &[u8]| member.gather(elements, stride);
            let part = record.part(
                PartName::Member(&member.path),
                member.layout(),
                record.len,
                &gather,
            );
            // The whole structs have been saved.
            let of_member = Inspection {
                record: &part,
                source: &gather(&found),
                is_saved: false,
                ..*self
            };

            let expected_of_member = gather(&expected);
            let expected_of_member = Expected::Whole(Values {
                scalar: member.scalar,
                bytes: &expected_of_member,
            });
            let bounds = if member.scalar.is_float() {
                bounds
            } else {
                Bounds::Same(Tolerance::exact())
            };
            of_member.compare_scalars(expected_of_member, bounds)?;
            if hides_integers {
                // As floats they are within any tolerance, but they have been compared exactly.
                record.history().checks.strengths.remove(&member.path);
            }
        }
        Ok(())
    }

    /// Judges scalars that are all of one type.
    fn compare_scalars(
        &self,
        mut expected: Expected<'_>,
        bounds: Bounds<'_>,
    ) -> Result<(), Failure> {
        let record = self.record;
        self.check_bounds(bounds)?;

        // This is looked for as the tolerances go by, since asking for them again would double
        // their cost.
        let hides_a_term = Cell::new(false);
        let watch_each;
        let bounds = match bounds {
            Bounds::Same(tolerance) => {
                hides_a_term.set(tolerance.hides_a_term());
                Bounds::Same(tolerance)
            }
            Bounds::Each(each) => {
                let hides_a_term = &hides_a_term;
                watch_each = move |first: usize, tolerances: &mut [Tolerance]| {
                    each(first, tolerances);
                    if !hides_a_term.get() {
                        hides_a_term.set(tolerances.iter().any(Tolerance::hides_a_term));
                    }
                };
                Bounds::Each(&watch_each)
            }
            Bounds::Derived(derived) => Bounds::Derived(derived),
        };

        let earlier = record.earlier();
        // Borrowed anew, so that the comparison need not outlive `earlier`.
        let expected = expected.reborrow();
        // A confirming run may have to report scalars that passed, with their expected values.
        let keep_all = self.is_saved || self.ledger.poisoning.is_confirming();
        let mut comparison = Comparison::new(
            record.layout,
            record.len,
            expected,
            bounds,
            self.poison(),
            keep_all,
        );
        comparison.earlier = earlier
            .as_ref()
            .map(|earlier| record.values(earlier.bytes()));
        if let Some(so_far) = record.history().checks.strengths.get(record.member()) {
            comparison.strength.continue_from(so_far);
        }

        self.source
            .stream(&mut |offset, bytes| comparison.feed(offset, bytes))?;
        record.check_length(comparison.expected_elements())?;
        if comparison.is_vacuous() {
            return Err(self.misuse("the tolerance is refused: a buffer of zeros would pass").help(
                "use data whose results are larger than their error; or, if all should be near 0, \
                 expect zeros",
            ));
        }
        if hides_a_term.get() {
            comparison.strength.note_hidden_term();
        }
        self.conclude(comparison)
    }

    /// Refuses bounds that would mean nothing, whatever is expected and found.
    pub fn check_bounds(&self, bounds: Bounds<'_>) -> Result<(), Failure> {
        let layout = self.record.layout;
        match bounds {
            Bounds::Same(tolerance) if tolerance == Tolerance::exact() => Ok(()),
            _ if layout.opaque && self.record.purpose == Purpose::Host => Err(self
                .misuse("its elements are not numbers, so they have no tolerance")
                .help("give `gpu.host` one member at a time, or take them as arrays of numbers")),
            _ if layout.opaque => Err(self
                .misuse(
                    "its elements are not numbers, and no kernel wrote it as elements of their \
                     size, so they have no tolerance",
                )
                .help(
                    "give the Rust struct the size of the WGSL one, or use `read` and `gpu.check`",
                )),
            Bounds::Same(_) => {
                let expected = self.record.values(&[]);
                self.check_tolerances(&Judge {
                    layout,
                    expected,
                    bounds,
                    origin: 0,
                })
            }
            // Each is looked at when its element is.
            Bounds::Each(_) | Bounds::Derived(_) => Ok(()),
        }
    }

    pub fn check_tolerances(&self, judge: &Judge<'_>) -> Result<(), Failure> {
        match judge.flawed_tolerance() {
            Some(flaw) => Err(self.misuse(&flaw)),
            None => Ok(()),
        }
    }

    /// Gives the verdict on a comparison that has seen the whole buffer.
    fn conclude(&self, mut comparison: Comparison<'_>) -> Result<(), Failure> {
        let record = self.record;
        let is_within_tolerance = comparison.passed();
        let mut unwritten = Vec::new();
        if is_within_tolerance {
            unwritten = self.never_written(std::mem::take(&mut comparison.poison_matches));
        }
        let is_right = is_within_tolerance && unwritten.is_empty();
        if is_right && record.len > 0 {
            self.ledger.note_check();
            let strength = comparison.strength.clone();
            record
                .history()
                .checks
                .strengths
                .insert(record.member().to_owned(), strength);
        }
        if is_right && !self.is_saved {
            return Ok(());
        }

        // The bytes went by without being kept, so a file or a report must read them again.
        let bytes = self.source.contents()?;
        let found = record.values(&bytes);
        let (judge, first_kept) = comparison.whole(found);
        self.save("expected", judge.expected)?;
        self.save("found", found)?;
        if is_right {
            return Ok(());
        }
        self.check_tolerances(&judge)?;
        let wrong = if is_within_tolerance {
            unwritten
        } else {
            judge.wrong(first_kept, found, self.poison())
        };
        if wrong.is_empty() {
            return Err(self.misuse("it, or its tolerance, changed while it was being compared"));
        }
        Err(self.report(&bytes, Some(judge), &wrong))
    }

    fn report(&self, found: &[u8], judge: Option<Judge<'_>>, wrong: &[usize]) -> Failure {
        let record = self.record;
        let uploads = self.ledger.uploads();
        let writer = record.writer();
        let wrong_buffer = WrongBuffer {
            subject: &record.subject(),
            shape: &record.shape(),
            layout: record.layout,
            found: record.values(found),
            judge,
            wrong,
            poison: self.poison(),
            initial: record.uploaded(),
            inputs: &inputs_to_quote(&uploads, record),
            writer: writer.as_deref(),
            exposed: record.is_exposed() || record.purpose == Purpose::Host,
            is_sanitized: self.ledger.is_sanitized,
        };
        let mut failure = Failure::of(FailureKind::WrongValue, wrong_buffer.diagnose());
        failure.miss =
            judge.map(|judge| Box::new(miss::measure(&judge, wrong_buffer.found, wrong)));
        let offset = record.offset_in_whole(wrong[0]);
        self.ledger.note_wrong(offset.map(|offset| WrongScalar {
            record: record.id,
            offset,
            mismatch: failure.diagnostic.mismatch.clone(),
        }));
        failure
    }

    fn poison(&self) -> Option<u64> {
        self.ledger.poisoning.bits_in(self.record)
    }

    fn never_written(&self, poison_matches: Vec<usize>) -> Vec<usize> {
        self.ledger
            .poisoning
            .never_written(self.record, self.number, poison_matches)
    }

    pub fn save(&self, view: &str, values: Values<'_>) -> Result<(), Failure> {
        if !self.is_saved {
            return Ok(());
        }
        // The files of a later inspection must not replace those of the first.
        let view = if self.number == 1 {
            view.to_owned()
        } else {
            format!("{}.{view}", self.number)
        };
        self.ledger.saver.save(self.record, &view, values)
    }

    fn misuse(&self, problem: &str) -> Failure {
        Failure::new(
            FailureKind::Test,
            format!("{}: {problem}", self.record.subject()),
        )
    }
}

/// The inputs among `uploads` that may explain the wrong values of `record`.
fn inputs_to_quote<'a>(uploads: &'a [Arc<Record>], record: &Record) -> Vec<Input<'a>> {
    let mut inputs = Vec::new();
    for upload in uploads {
        // The words of a struct are no numbers to find a pattern in.
        let is_comparable = record.layout.opaque || !upload.layout.opaque;
        if upload.purpose == Purpose::Input
            && is_comparable
            && let Some(values) = upload.uploaded()
        {
            inputs.push(Input {
                id: upload.id,
                subject: upload.subject(),
                name: upload.label(),
                shape: upload.shape(),
                values,
            });
        }
    }
    inputs
}

/// Keeps the indices of those elements, of `words` each, that have all of their words among them.
fn only_whole_elements(indices: &[usize], words: usize) -> Vec<usize> {
    let elements = indices.chunk_by(|one, next| one / words == next / words);
    elements
        .filter(|element| element.len() == words)
        .flatten()
        .copied()
        .collect()
}
