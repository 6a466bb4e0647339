//! What one run of a test's body has made, and must answer for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::{Caller, Context, check_size, failure, lock};
use super::dispatch::Stopwatch;
use super::history::{History, Host};
use super::loops::{LoopWatch, WatchedPipelines};
use super::sanitize::{Sanitizer, Variants};
use super::shader::Compiler;
use super::slot::{Purpose, Slot};
use super::warning::{Warning, Warnings};
use crate::check::poison::Poison;
use crate::check::{Layout, Rng, Values, npy};

/// The scalars that held poison and might yet be right, by buffer, inspection and part.
pub(super) type Suspects = BTreeMap<(usize, usize, String), Vec<usize>>;

/// A device, with all that it keeps from case to case.
pub(super) struct OpenDevice {
    pub context: Arc<Context>,
    pub compiler: Compiler,
    pub variants: Variants,
    pub watched_pipelines: WatchedPipelines,
}

impl OpenDevice {
    pub fn new(context: Context) -> Self {
        let context = Arc::new(context);
        context.handle_errors();
        Self {
            compiler: Compiler::new(Arc::clone(&context)),
            variants: Variants::default(),
            watched_pipelines: WatchedPipelines::default(),
            context,
        }
    }
}

/// What a run starts from.
#[derive(Clone)]
pub(super) struct Start {
    pub device: Arc<OpenDevice>,
    pub rng: Rng,
    pub save_buffers: Option<PathBuf>,
    pub sanitizer: Option<Arc<Sanitizer>>,
    /// Set in the run that finds out whether the driver cut a loop short.
    pub loop_watch: Option<Arc<LoopWatch>>,
}

/// A buffer's length, and the hash of what wrote it.
type Origin = (usize, u64);

/// The buffers of a run that hold sums, and those that were compared exactly.
#[derive(Default)]
pub(super) struct Sums {
    /// Each with the warning that its tolerance deserves.
    pub loosely_checked: BTreeSet<(Origin, String)>,
    pub exactly_checked: BTreeSet<Origin>,
}

/// Why a test's body is being run.
pub(super) enum Attempt {
    First,
    /// To see whether the suspects of the first attempt hold the other poison too.
    Confirming(Suspects),
    /// To see whether a case that failed would pass if outputs started as zeros.
    Cleared,
    /// To time a case that has passed.
    Timed,
}

pub(super) struct Scope {
    pub context: Arc<Context>,
    pub start: Start,
    pub rng: Mutex<Rng>,
    /// The buffers that are alive, or that a check still needs.
    pub slots: Mutex<Vec<Arc<Slot>>>,
    pub checked: AtomicBool,
    pub notes: Mutex<Vec<String>>,
    pub warnings: Mutex<Warnings>,
    pub sums: Mutex<Sums>,
    /// Whether a shader with a loop has been dispatched.
    pub ran_a_loop: AtomicBool,
    /// Whether the test has asked for random data.
    pub drew_data: AtomicBool,
    pub suspects: Mutex<Suspects>,
    pub attempt: Attempt,
    /// An output that a kernel could read before any had written it.
    pub read_poison: OnceLock<String>,
    /// Whether writes may be queued that no submission has taken along.
    pub unflushed: AtomicBool,
    /// Whether the test has had the raw device or queue.
    pub exposed: AtomicBool,
    pub stopwatch: Mutex<Stopwatch>,
    made: AtomicUsize,
}

impl Scope {
    pub fn new(start: &Start, attempt: Attempt) -> Self {
        Self {
            context: Arc::clone(&start.device.context),
            start: start.clone(),
            rng: Mutex::new(start.rng.clone()),
            slots: Mutex::default(),
            checked: false.into(),
            notes: Mutex::default(),
            warnings: Mutex::default(),
            sums: Mutex::default(),
            ran_a_loop: false.into(),
            drew_data: false.into(),
            suspects: Mutex::default(),
            attempt,
            read_poison: OnceLock::new(),
            unflushed: false.into(),
            exposed: false.into(),
            stopwatch: Mutex::default(),
            made: 0.into(),
        }
    }

    pub fn warn(&self, kind: Warning, message: String) {
        lock(&self.warnings).raise(kind, message);
    }

    pub fn poison(&self) -> Poison {
        match self.attempt {
            Attempt::First | Attempt::Timed => Poison::First,
            Attempt::Confirming(_) => Poison::Second,
            Attempt::Cleared => Poison::Zeros,
        }
    }

    /// The size of a buffer of `len` elements. A binding cannot be empty, nor end within a word.
    pub fn buffer_size(&self, layout: Layout, len: usize) -> Result<usize, Failure> {
        if layout.size() == 0 {
            return Err(failure(
                FailureKind::Test,
                "a buffer cannot hold a type of size 0",
            ));
        }
        let size = (len.max(1) as u128 * layout.size() as u128).next_multiple_of(4);
        let what = format_args!("a buffer of {len} elements");
        check_size(
            &what,
            size,
            "max_buffer_size",
            self.context.limits.max_buffer_size,
        )?;
        Ok(size as usize)
    }

    /// Makes a buffer that holds `host`, or else poison.
    pub fn create(
        &self,
        purpose: Purpose,
        layout: Layout,
        len: usize,
        host: Option<Arc<dyn Host>>,
        created: Caller,
    ) -> Arc<Slot> {
        let context = &self.context;
        let size = context.or_fail(self.buffer_size(layout, len), Some(created));
        let buffer = match &host {
            Some(host) => context.upload(host.bytes(), size),
            None => context.poisoned(self.poison(), layout, size),
        };
        self.unflushed.store(true, Relaxed);
        let buffer = context.or_fail(buffer, Some(created));
        let id = self.made.fetch_add(1, Relaxed);
        let (inspections, state, part) = Default::default();
        let history = History {
            earlier: host.clone(),
            ..History::default()
        };
        let slot = Arc::new(Slot {
            id,
            purpose,
            layout,
            len,
            buffer,
            host,
            created,
            inspections,
            state,
            history: Arc::new(Mutex::new(history)),
            part,
        });
        lock(&self.slots).push(Arc::clone(&slot));
        slot
    }

    /// What was odd about the bindings of the dispatches that wrote the buffers.
    pub fn remarks(&self) -> BTreeSet<String> {
        let slots = lock(&self.slots);
        let writers = slots
            .iter()
            .filter_map(|slot| lock(&slot.state).writer.clone());
        writers.flat_map(|writer| writer.remarks.clone()).collect()
    }

    /// Whether a check at the end of the run, or saving, needs a buffer that the test has dropped.
    pub fn still_needs(&self, slot: &Slot) -> bool {
        let to_save = slot.host.is_some() && self.start.save_buffers.is_some();
        let state = lock(&slot.state);
        let to_verify = slot.purpose == Purpose::Input && (state.dirty || state.exposed);
        drop(state);
        to_save || to_verify || self.is_due_a_check(slot)
    }

    /// Whether the case fails if it ends with this buffer as it is.
    pub fn is_due_a_check(&self, slot: &Slot) -> bool {
        // Timed work may make an output in each repetition, and the first run has checked its one.
        slot.is_unchecked() && !matches!(self.attempt, Attempt::Timed)
    }

    /// Writes one view of a buffer as a `.npy` file, if the run asks for that.
    pub fn save(&self, slot: &Slot, view: &str, values: Values<'_>) -> Result<(), Failure> {
        let Some(directory) = &self.start.save_buffers else {
            return Ok(());
        };
        let label = lock(&slot.state)
            .label
            .clone()
            .unwrap_or_else(|| "buffer".to_owned());
        let label = label.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        npy::save(
            directory,
            &format!("{}-{label:.64}.{view}", slot.id),
            values,
            &slot.shape(),
        )
        .map_err(|error| {
            let message = format!("cannot save buffers in {}: {error}", directory.display());
            failure(FailureKind::Setup, message)
        })
    }
}
