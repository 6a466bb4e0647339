//! Making sure that the repetitions of timed work did what its first run did.
//!
//! A kernel that drains a queue, or that stops once its data is sorted, leaves right results after
//! any number of repetitions, and does its work in the first alone.

use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::repetition::Repetition;
use crate::check::strength::TOO_MANY_FOR_CHANCE;
use crate::device::texture;
use crate::diagnose::Writer;
use crate::ledger::Purpose;
use crate::run::setup::OpenDevice;
use crate::run::state::Run;
use crate::run::stopwatch::ExposedResults;
use crate::run::storage::Storage;
use crate::run::test_buffer::TestBuffer;

/// How many times as long the work may take on its first data as on what it leaves behind. Both
/// have just been written, so no cache explains a difference, and this leaves room for branches.
const LARGEST_SPEED_UP: f64 = 4.0;

/// A smaller difference than this is lost in the cost of one submission.
const SMALLEST_DIFFERENCE: f64 = 50e-6;

/// The two are timed in pairs. More than the fewest are needed only to rule out noise.
const FEWEST_PAIRS: usize = 3;
const MOST_PAIRS: usize = 15;

/// The buffers that timed work may change, as they were before it first ran.
pub(super) struct Results<'a> {
    run: &'a Run,
    saved: Vec<Saved>,
}

struct Saved {
    buffer: Arc<TestBuffer>,
    contents: Vec<u8>,
    writer: Option<Arc<Writer>>,
    /// How many words the first run changed.
    changed: usize,
}

impl<'a> Results<'a> {
    pub fn save(run: &'a Run) -> Result<Self, Failure> {
        let mut saved = Vec::new();
        for buffer in run.buffers.living() {
            if buffer.record.purpose != Purpose::Input {
                let contents = read(run.device(), &buffer)?;
                let writer = buffer.record.writer();
                saved.push(Saved {
                    buffer,
                    contents,
                    writer,
                    changed: 0,
                });
            }
        }
        Ok(Self { run, saved })
    }

    /// Counts what the work has changed, now that it has run once.
    pub fn note_first_run(&mut self) -> Result<(), Failure> {
        for saved in &mut self.saved {
            let contents = read(self.run.device(), &saved.buffer)?;
            saved.changed = changed_words(&saved.contents, &contents);
        }
        Ok(())
    }

    /// The buffers for results that a library can write unseen, as they are now.
    pub fn exposed(&self) -> Result<Vec<ExposedResults>, Failure> {
        let mut all = Vec::new();
        for buffer in self.run.buffers.living() {
            if !buffer.record.holds_results() || !buffer.record.is_exposed() {
                continue;
            }
            // One that the closure has made itself was not saved.
            let saved = self
                .saved
                .iter()
                .find(|saved| Arc::ptr_eq(&saved.buffer, &buffer));
            let is_changed = saved.is_some_and(|saved| saved.changed > 0);
            let writes = buffer.record.history().writes;
            let contents = read(self.run.device(), &buffer)?;
            all.push(ExposedResults {
                buffer,
                contents,
                is_changed,
                writes,
            });
        }
        Ok(all)
    }

    /// Queues the writes that put every buffer back.
    pub fn restore(&self) {
        for Saved {
            buffer, contents, ..
        } in &self.saved
        {
            self.write(buffer, contents);
        }
    }

    /// Fails if the work, run once more on what the repetitions left, does less than at first.
    pub fn require_the_same_work(&self, repetition: &mut Repetition<'_>) -> Result<(), Failure> {
        if self.saved.iter().all(|saved| saved.changed == 0) {
            return self.require_any_work(repetition);
        }
        let mut left = Vec::new();
        for saved in &self.saved {
            left.push(read(self.run.device(), &saved.buffer)?);
        }
        self.require_the_same_time(&left, repetition)?;

        // Data that has overflowed or decayed to one value can rightly leave other data as it is.
        let is_worn_out = std::iter::zip(&self.saved, &left)
            .any(|(saved, left)| is_one_value(left) && !is_one_value(&saved.contents));
        for saved in &self.saved {
            let starts_as_poison = saved.buffer.record.starts_as_poison();
            if saved.changed == 0 || (is_worn_out && !starts_as_poison) {
                continue;
            }
            let changed = self.changed_from(&saved.buffer, &saved.contents, repetition)?;
            // Every write over poison shows. Over other data, a write can leave a word as it was.
            let least = if starts_as_poison {
                saved.changed.div_ceil(2)
            } else {
                1
            };
            if changed < least {
                return Err(does_less(&format!(
                    "its first run wrote {} words of {}, and a later one {changed}",
                    saved.changed,
                    saved.buffer.record.subject()
                )));
            }
        }
        Ok(())
    }

    /// Where an earlier dispatch has left the results in place, even the first run may do nothing.
    fn require_any_work(&self, repetition: &mut Repetition<'_>) -> Result<(), Failure> {
        let mut untouched = None;
        for saved in &self.saved {
            let Saved {
                buffer, contents, ..
            } = saved;
            let record = &buffer.record;
            // Each dispatch that can write a buffer gives it a new writer.
            let writer = record.writer();
            let is_bound =
                writer.as_ref().map(Arc::as_ptr) != saved.writer.as_ref().map(Arc::as_ptr);
            if is_bound && record.starts_as_poison() && record.len > 0 {
                let poison = self
                    .run
                    .ledger()
                    .poisoning
                    .poison
                    .fill(record.layout.scalar, contents.len());
                if self.changed_from(buffer, &poison, repetition)? > 0 {
                    return Ok(());
                }
                self.write(buffer, contents);
                untouched = Some(buffer.record.subject());
            }
        }
        match untouched {
            Some(subject) => Err(does_less(&format!("it does not write {subject}"))),
            None => Ok(()),
        }
    }

    /// Work can stop early, or clear its output and then do nothing, so that only time tells.
    fn require_the_same_time(
        &self,
        left: &[Vec<u8>],
        repetition: &mut Repetition<'_>,
    ) -> Result<(), Failure> {
        let put_back_what_was_left = || {
            for (saved, contents) in self.saved.iter().zip(left) {
                self.write(&saved.buffer, contents);
            }
        };
        let mut first = f64::INFINITY;
        let mut later = f64::INFINITY;
        for pair in 1..=MOST_PAIRS {
            first = first.min(repetition.run_from(&|| self.restore())?);
            later = later.min(repetition.run_from(&put_back_what_was_left)?);
            let is_alike = first <= LARGEST_SPEED_UP * later + SMALLEST_DIFFERENCE;
            if is_alike && pair >= FEWEST_PAIRS {
                return Ok(());
            }
        }
        let speed_up = first / later;
        Err(does_less(&format!(
            "its first run takes {speed_up:.0} times as long as a later one"
        )))
    }

    /// Fills one buffer with `contents`, runs the work, and counts the words of it that change.
    fn changed_from(
        &self,
        buffer: &TestBuffer,
        contents: &[u8],
        repetition: &mut Repetition<'_>,
    ) -> Result<usize, Failure> {
        repetition.run_from(&|| self.write(buffer, contents))?;
        Ok(changed_words(contents, &read(self.run.device(), buffer)?))
    }

    fn write(&self, buffer: &TestBuffer, contents: &[u8]) {
        let context = self.run.context();
        let Storage::Texture(storage) = &buffer.storage else {
            context.queue.write_buffer(&buffer.raw, 0, contents);
            return;
        };
        // It is reported after the next repetition, as an error in writing a buffer is.
        if let Err(failure) = texture::write(context, &storage.texture, contents) {
            context.keep_failure(failure);
        }
    }
}

/// Names a buffer that a library wrote after the timed work, unless that work made the final results
/// of another. A closure may submit a little, and only record the rest.
pub(super) fn find_late(
    device: &OpenDevice,
    results: &[ExposedResults],
) -> Result<Option<String>, Failure> {
    let mut late = None;
    for ExposedResults {
        buffer,
        contents,
        is_changed,
        writes,
    } in results
    {
        // A later step that was given the buffer anew is no part of the timed work.
        if buffer.record.history().writes != *writes {
            continue;
        }
        if read(device, buffer)? != *contents {
            late = Some(buffer.record.subject());
        } else if *is_changed {
            return Ok(None);
        }
    }
    Ok(late)
}

fn read(device: &OpenDevice, buffer: &TestBuffer) -> Result<Vec<u8>, Failure> {
    match &buffer.storage {
        Storage::Texture(storage) => texture::read(&device.readback, &storage.texture),
        Storage::Dense | Storage::Strided(_) => device.readback.read_all(&buffer.raw),
    }
}

fn changed_words(before: &[u8], after: &[u8]) -> usize {
    let pairs = std::iter::zip(before.as_chunks::<4>().0, after.as_chunks::<4>().0);
    pairs.filter(|(before, after)| before != after).count()
}

fn is_one_value(contents: &[u8]) -> bool {
    let words = contents.as_chunks::<4>().0;
    words.len() >= TOO_MANY_FOR_CHANCE && words.iter().all(|word| *word == words[0])
}

fn does_less(evidence: &str) -> Failure {
    let headline = format!("the timed work is not done again when it is repeated: {evidence}");
    Failure::new(FailureKind::Test, headline)
        .help("put back what it uses up, such as a queue's counter, with `gpu.timed_with_reset`")
}
