//! What a run of a host test's body starts from.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::Failure;

use crate::check::{Rng, Shaping};
use crate::device::RaisedFailures;
use crate::run::cache::Cache;
use crate::support::{lock, panics};

/// What the host cases of one process share, as other cases share a device.
#[derive(Default)]
pub(crate) struct HostContext {
    pub cache: Cache,
    /// The failures that have unwound the present body, which it may have caught.
    raised: Mutex<RaisedFailures>,
    is_spoiled: AtomicBool,
}

/// All that decides what a run does, beside its body. Two runs with one setup draw the same data.
#[derive(Clone)]
pub(crate) struct HostSetup {
    pub context: Arc<HostContext>,
    pub rng: Rng,
    pub shaping: Option<Arc<Shaping>>,
    /// The directory for `--save-buffers`.
    pub save_buffers: Option<PathBuf>,
    pub has_sanitize_flag: bool,
    /// Whether this is the run that `perf` times.
    pub is_timed: bool,
}

impl HostContext {
    /// Fails the case and unwinds. The failure is kept here, so catching the panic cannot hide it.
    pub fn fail(&self, failure: Failure) -> ! {
        lock(&self.raised).add(failure);
        panics::unwind_silently()
    }

    /// Whether [`Self::fail`] has unwound the present body.
    pub fn has_raised(&self) -> bool {
        !lock(&self.raised).is_empty()
    }

    /// Takes the failure with which [`Self::fail`] has unwound the present body.
    pub fn take_raised(&self) -> Option<Failure> {
        std::mem::take(&mut *lock(&self.raised)).into_failure()
    }

    /// Runs a nested body, which neither sees nor takes the failures that the present one has caught.
    pub fn hiding_raised<T>(&self, nested: impl FnOnce() -> T) -> T {
        let outer = std::mem::take(&mut *lock(&self.raised));
        let value = nested();
        *lock(&self.raised) = outer;
        value
    }

    /// Notes that a case has left something behind that could fail the next.
    pub fn spoil(&self) {
        self.is_spoiled.store(true, Relaxed);
    }

    pub fn is_spoiled(&self) -> bool {
        self.is_spoiled.load(Relaxed)
    }
}

impl HostSetup {
    /// The same, for a run that must not replace the files which the first run has saved.
    pub fn without_saving(&self) -> Self {
        Self {
            save_buffers: None,
            ..self.clone()
        }
    }
}
