//! How far a run has got with its timed work.

use std::sync::Arc;

use gputest_metadata::timing::Timing;

use super::test_buffer::TestBuffer;
use crate::dispatch::Command;

/// Goes through these states in order, in the run that `perf` times. In any other it stays off.
#[derive(Default)]
pub(super) enum Stopwatch {
    #[default]
    Off,
    /// The next call of `gpu.timed` is the one to measure.
    Armed,
    /// That call's closure is running for the first time.
    Recording(Vec<Command>),
    /// Its work is being repeated and timed.
    Repeating,
    Done(Arc<Measurement>),
}

/// What timing a case's work has left.
pub(super) struct Measurement {
    pub timing: Timing,
    pub exposed_results: Vec<ExposedResults>,
}

/// A buffer for results that a library has had, as the timed work left it.
pub(super) struct ExposedResults {
    pub buffer: Arc<TestBuffer>,
    pub contents: Vec<u8>,
    /// Whether the timed work changed it.
    pub is_changed: bool,
    /// How often something had been given the chance to write it by then.
    pub writes: usize,
}

impl Stopwatch {
    /// Starts to record if it is armed, and tells whether it was.
    pub fn start(&mut self) -> bool {
        let is_armed = matches!(self, Self::Armed);
        if is_armed {
            *self = Self::Recording(Vec::new());
        }
        is_armed
    }

    pub fn note_submitted(&mut self, command: Command) {
        if let Self::Recording(commands) = self {
            commands.push(command);
        }
    }

    pub fn is_repeating(&self) -> bool {
        matches!(self, Self::Repeating)
    }

    /// Ends the recording, and gives what it has recorded.
    pub fn stop(&mut self) -> Vec<Command> {
        match std::mem::replace(self, Self::Repeating) {
            Self::Recording(commands) => commands,
            Self::Off | Self::Armed | Self::Repeating | Self::Done(_) => Vec::new(),
        }
    }

    pub fn measurement(&self) -> Option<Arc<Measurement>> {
        match self {
            Self::Done(measurement) => Some(Arc::clone(measurement)),
            Self::Off | Self::Armed | Self::Recording(_) | Self::Repeating => None,
        }
    }
}
