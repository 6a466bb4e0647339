//! What a run of a test's body starts from.

use std::path::PathBuf;
use std::sync::Arc;

use crate::check::Rng;
use crate::device::{Compiler, Context, Readback};
use crate::instrument::{Dispatcher, Passes};
use crate::ledger::PoisonMatches;

/// A device, with all that it keeps from case to case.
pub(crate) struct OpenDevice {
    pub context: Arc<Context>,
    pub compiler: Compiler,
    pub dispatcher: Dispatcher,
    pub readback: Readback,
}

/// All that decides what a run does, beside its body. Two runs with one setup draw the same data.
#[derive(Clone)]
pub(crate) struct Setup {
    pub device: Arc<OpenDevice>,
    pub rng: Rng,
    /// The directory for `--save-buffers`.
    pub save_buffers: Option<PathBuf>,
    pub passes: Passes,
    /// Whether the user has given `--sanitize`. Some reruns leave its pass out all the same.
    pub has_sanitize_flag: bool,
}

/// What a run is meant to find out.
pub(super) enum Attempt {
    /// Whether the case passes.
    First,
    /// Whether the scalars that held the first poison hold the second one too.
    SecondPoison(PoisonMatches),
    /// Whether a case that failed would pass if its outputs started as zeros.
    ZeroedOutputs,
    /// How long the timed work of a case that has passed takes.
    Timed,
}

impl OpenDevice {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            compiler: Compiler::new(Arc::clone(&context)),
            dispatcher: Dispatcher::new(Arc::clone(&context)),
            readback: Readback::new(Arc::clone(&context)),
            context,
        }
    }
}

impl Setup {
    /// The same, for a run that must not replace the files which the first run has saved.
    pub(super) fn without_saving(&self) -> Self {
        Self {
            save_buffers: None,
            ..self.clone()
        }
    }
}
