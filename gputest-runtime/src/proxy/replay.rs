//! Submitting what a library has recorded, with its dispatches on the path of the passes.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::Failure;

use super::memory::Memory;
use super::observer::Observer;
use super::recording::{RecordedDispatch, Recording, Step, Write};
use crate::compat;
use crate::device::{Context, Problem, Readback};
use crate::dispatch::Workgroups;
use crate::instrument::sanitizer::Gap;
use crate::instrument::{Dispatcher, Passes};
use crate::support::{callbacks, lock};

/// The bytes of an indirect dispatch's three counts.
const COUNTS_SIZE: usize = size_of::<[u32; 3]>();

/// Replays the submissions of one device.
pub(super) struct Replayer {
    /// It keeps our errors apart from the library's and the case's.
    pub context: Arc<Context>,
    observer: Arc<Observer>,
    dispatcher: Dispatcher,
    readback: Readback,
    /// Keeps other threads off the queue while a submission is only partly made.
    turn: Mutex<()>,
}

/// One submission, as it is being made.
///
/// It goes to the queue in one piece, so that wgpu accepts or refuses it as it would the original.
/// Only the counts of an indirect dispatch make it send the start ahead.
struct Batch<'a> {
    replayer: &'a Replayer,
    passes: &'a Passes,
    ready: Vec<wgpu::CommandBuffer>,
    /// The encoder of the latest dispatches.
    open: Option<wgpu::CommandEncoder>,
    has_sent_start: bool,
}

/// Why a batch was not completed.
enum Stop {
    /// wgpu has refused a command of ours, for this reason.
    OurError(Failure),
    /// wgpu has refused the start, and told the library.
    Refused,
}

impl Replayer {
    pub fn new(context: Arc<Context>, observer: Arc<Observer>) -> Self {
        Self {
            dispatcher: Dispatcher::new(Arc::clone(&context)),
            readback: Readback::new(Arc::clone(&context)),
            context,
            observer,
            turn: Mutex::default(),
        }
    }

    /// Uses the queue at a time when no submission is partly made.
    pub fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        callbacks::hold(|| {
            let _turn = lock(&self.turn);
            work()
        })
    }

    /// Submits the `originals`, or commands that do the same from their `recordings`.
    pub fn submit(
        &self,
        originals: Vec<wgpu::CommandBuffer>,
        recordings: Vec<Recording>,
    ) -> Option<wgpu::SubmissionIndex> {
        let mut steps = Vec::new();
        let mut trials = Vec::new();
        let mut buffers = Vec::new();
        let mut opaque = None;
        for recording in recordings {
            steps.extend(recording.steps);
            trials.push(recording.trial);
            buffers.extend(recording.buffers);
            opaque = opaque.or(recording.opaque);
        }
        let passes = self.observer.passes();
        let queue = &self.context.queue;
        let prints = steps.iter().any(Step::prints);
        let has_nothing_to_see = (passes.are_none() && !prints)
            || steps.iter().all(|step| matches!(step, Step::Commands(_)));
        self.in_turn(|| {
            // If wgpu refuses one encoder, nothing runs.
            if has_nothing_to_see || !self.are_valid(trials) {
                return compat::submit(queue, originals);
            }
            let gap = if let Some(what) = opaque {
                Gap::Opaque(what)
            } else if buffers.iter().any(|memory| memory.is_unusable()) {
                Gap::NotReplayed("it has a buffer that is mapped or destroyed".to_owned())
            } else {
                let mut batch = Batch::new(self, &passes);
                match batch.add_all(steps) {
                    Ok(commands) => return compat::submit(queue, commands),
                    Err(Stop::Refused) => return None,
                    Err(Stop::OurError(failure)) if batch.has_sent_start => {
                        self.observer.report(Problem::Other(failure));
                        return None;
                    }
                    Err(Stop::OurError(failure)) => Gap::NotReplayed(failure.diagnostic.headline),
                }
            };
            // The originals give the library wgpu's own error, or else run unseen.
            let index = compat::submit(queue, originals)?;
            for memory in buffers.iter() {
                memory.lose();
            }
            add_gap(&passes, gap, prints);
            Some(index)
        })
    }

    /// Tells the passes that the queue is about to write `bytes` of a buffer.
    pub fn note_write(&self, memory: &Arc<Memory>, bytes: Range<u64>) {
        let passes = self.observer.passes();
        if !memory.starts_unwritten || passes.are_none() {
            return;
        }
        let mut batch = Batch::new(self, &passes);
        let write = Write {
            memory: Arc::clone(memory),
            bytes,
            source: None,
        };
        match batch.add_all(vec![Step::Write(write)]) {
            Ok(commands) => drop(self.context.queue.submit(commands)),
            Err(_) => memory.lose(),
        }
    }

    /// Reads what the passes have left on the device, before the library destroys that.
    pub fn save_findings(&self) {
        let passes = self.observer.passes();
        if let Some(sanitizer) = passes.sanitizer {
            callbacks::hold(|| sanitizer.save_findings(&self.readback));
        }
        if let Some(probe) = passes.probe {
            callbacks::hold(|| probe.save(&self.readback));
        }
        if let Some(printer) = passes.printer {
            callbacks::hold(|| printer.save(&self.readback));
        }
    }

    /// Whether wgpu accepts the commands of all these encoders.
    fn are_valid(&self, trials: Vec<wgpu::CommandEncoder>) -> bool {
        let finished = self.context.checked(|| {
            for trial in trials {
                trial.finish();
            }
        });
        finished.is_ok()
    }
}

impl<'a> Batch<'a> {
    fn new(replayer: &'a Replayer, passes: &'a Passes) -> Self {
        Self {
            replayer,
            passes,
            ready: Vec::new(),
            open: None,
            has_sent_start: false,
        }
    }

    /// Gives the commands that are still to be submitted.
    fn add_all(&mut self, steps: Vec<Step>) -> Result<Vec<wgpu::CommandBuffer>, Stop> {
        for step in steps {
            match step {
                Step::Commands(commands) => self.add_commands(commands)?,
                Step::Dispatch(mut dispatch) => self.add_dispatch(&mut dispatch)?,
                Step::Write(write) => self.add_write(write)?,
            }
        }
        self.take_ready()
    }

    fn add_commands(&mut self, commands: wgpu::CommandEncoder) -> Result<(), Stop> {
        self.close()?;
        self.open = Some(commands);
        Ok(())
    }

    fn add_write(&mut self, write: Write) -> Result<(), Stop> {
        let Self {
            replayer, passes, ..
        } = *self;
        let range = write.memory.range(write.bytes);
        let source = write
            .source
            .map(|(memory, offset)| memory.range(offset..offset + range.size()));
        self.encode(|encoder| {
            replayer
                .dispatcher
                .note_write(encoder, &range, source.as_ref(), passes)
        })?
        .map_err(Stop::OurError)
    }

    fn add_dispatch(&mut self, recorded: &mut RecordedDispatch) -> Result<(), Stop> {
        let Self {
            replayer, passes, ..
        } = *self;
        if let Workgroups::Indirect {
            buffer,
            offset,
            counts,
        } = &mut recorded.workgroups
        {
            *counts = Some(self.read_counts(buffer, *offset as usize)?);
        }
        let is_instrumented = match recorded.describe() {
            Ok(dispatch) => {
                let dispatcher = &replayer.dispatcher;
                let outcome = self
                    .encode(|encoder| dispatcher.encode_instrumented(encoder, &dispatch, passes))?;
                outcome.unwrap_or_else(|failure| {
                    replayer.observer.report(Problem::Other(failure));
                    false
                })
            }
            Err(what) => {
                recorded.lose_buffers();
                add_gap(passes, Gap::Opaque(what), recorded.prints());
                false
            }
        };
        if !is_instrumented {
            self.encode(|encoder| recorded.as_written().encode(encoder))?;
        }
        Ok(())
    }

    /// Runs all that came before an indirect dispatch, and reads its counts.
    fn read_counts(&mut self, buffer: &wgpu::Buffer, offset: usize) -> Result<[u32; 3], Stop> {
        let start = self.take_ready()?;
        if !start.is_empty() {
            self.has_sent_start = true;
            compat::submit(&self.replayer.context.queue, start).ok_or(Stop::Refused)?;
        }
        let bytes = self
            .replayer
            .readback
            .read_range(buffer, offset..offset + COUNTS_SIZE);
        Ok(bytemuck::pod_read_unaligned(
            &bytes.map_err(Stop::OurError)?,
        ))
    }

    /// Has `record` add to the open encoder.
    fn encode<T>(
        &mut self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> T,
    ) -> Result<T, Stop> {
        let context = &self.replayer.context;
        let encoder = self
            .open
            .get_or_insert_with(|| context.device.create_command_encoder(&Default::default()));
        context.checked(|| record(encoder)).map_err(Stop::OurError)
    }

    fn close(&mut self) -> Result<(), Stop> {
        if let Some(encoder) = self.open.take() {
            let finished = self.replayer.context.checked(|| encoder.finish());
            self.ready.push(finished.map_err(Stop::OurError)?);
        }
        Ok(())
    }

    fn take_ready(&mut self) -> Result<Vec<wgpu::CommandBuffer>, Stop> {
        self.close()?;
        Ok(std::mem::take(&mut self.ready))
    }
}

/// Tells the passes of dispatches that have run as they were written. `prints` says that one would have.
fn add_gap(passes: &Passes, gap: Gap, prints: bool) {
    if prints && let Some(printer) = &passes.printer {
        printer.add_gap(gap.to_string());
    }
    if let Some(watch) = &passes.store_watch {
        watch.add_gap();
    }
    if let Some(probe) = &passes.probe {
        probe.add_gap(gap.to_string());
    }
    if let Some(sanitizer) = &passes.sanitizer {
        sanitizer.add_gap(gap);
    }
}
