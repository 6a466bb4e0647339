//! What a run of a test's body starts from.

use std::path::PathBuf;
use std::sync::Arc;

use gputest_metadata::config::SanitizeRules;
use gputest_metadata::variation::Order;

use super::cache::Cache;
use crate::check::{Rng, Shaping};
use crate::device::{Adapter, Compiler, Context, Problem, Readback};
use crate::instrument::{Dispatcher, Guard, Passes, Probe};
use crate::ledger::PoisonMatches;
use crate::proxy::{CaseDevice, Proxies};

/// A device, with all that it keeps from case to case.
pub(crate) struct OpenDevice {
    /// It comes first, so that its values are dropped while all else is still there.
    pub cache: Cache,
    pub context: Arc<Context>,
    /// What a library that opens a device of its own is given.
    pub proxies: Proxies,
    /// If passes are to see its dispatches, what `gpu.device()` gives.
    pub stand_in: Option<CaseDevice>,
    pub compiler: Compiler,
    pub dispatcher: Dispatcher,
    pub readback: Readback,
}

/// All that decides what a run does, beside its body. Two runs with one setup draw the same data.
#[derive(Clone)]
pub(crate) struct Setup {
    pub device: Arc<OpenDevice>,
    pub rng: Rng,
    pub shaping: Option<Arc<Shaping>>,
    /// The order of workgroups in which it must pass too.
    pub order: Order,
    /// The directory for `--save-buffers`.
    pub save_buffers: Option<PathBuf>,
    pub passes: Passes,
    /// Whether the user has given `--sanitize`. Some reruns leave its pass out all the same.
    pub has_sanitize_flag: bool,
    pub sanitize_rules: Arc<SanitizeRules>,
    /// Whether `gpu.device()` is wgpu's own even under `--sanitize`.
    pub needs_real_device: bool,
    /// Whether timed work is measured with the host's clock, even if the device has its own.
    pub uses_host_clock: bool,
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
    pub fn new(context: Arc<Context>, adapter: &Adapter, is_instrumented: bool) -> Self {
        // It is held weakly, since a library may keep its device for longer than we keep ours.
        let for_problems = Arc::downgrade(&context);
        let report = move |problem: Problem<'_>| {
            if let Some(context) = for_problems.upgrade() {
                context.note_library_problem(problem);
            }
        };
        let proxies = Proxies::new(
            adapter.instance.clone(),
            adapter.raw.clone(),
            is_instrumented,
            report,
        );
        Self {
            cache: Cache::default(),
            stand_in: is_instrumented.then(|| proxies.stand_in_for(&context)),
            proxies,
            compiler: Compiler::new(Arc::clone(&context)),
            dispatcher: Dispatcher::new(Arc::clone(&context)),
            readback: Readback::new(Arc::clone(&context)),
            context,
        }
    }
}

impl Setup {
    /// The proxy that stands in for the case's device in this run, if one does.
    pub(super) fn stand_in(&self) -> Option<&CaseDevice> {
        self.device
            .stand_in
            .as_ref()
            .filter(|_| !self.needs_real_device)
    }

    /// What bounds its loops, if anything does.
    pub(super) fn guard(&self) -> Option<&Guard> {
        match &self.passes.probe {
            Some(Probe::Guard(guard)) => Some(guard),
            Some(Probe::Coverage(_)) | None => None,
        }
    }

    /// How many bytes all of its runs have drawn and bound, as far as they are counted.
    pub(super) fn bytes_so_far(&self) -> u64 {
        let drawn = self.shaping.as_ref().map_or(0, |it| it.drawn_bytes());
        drawn + self.guard().map_or(0, Guard::bound_bytes)
    }

    /// The same, for a run that must not replace the files which the first run has saved.
    pub(super) fn without_saving(&self) -> Self {
        Self {
            save_buffers: None,
            ..self.clone()
        }
    }
}
