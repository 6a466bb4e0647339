//! One run of a host test's body, as the handles that the test holds see it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use gputest_metadata::outcome::Failure;
use gputest_metadata::timing::Timing;

use super::context::HostSetup;
use crate::check::poison::Poison;
use crate::check::{Rng, Shaping};
use crate::ledger::{Ledger, Poisoning};
use crate::run::any::{Activity, AnyRun};
use crate::run::cache::Cache;
use crate::support::{Caller, lock};

/// What a `Host` and its values share.
pub(crate) struct HostRun {
    pub(in crate::run) setup: HostSetup,
    ledger: Ledger,
    seeds: Mutex<Rng>,
    activity: Mutex<Activity>,
    /// Whether the next call of `host.timed` is the one to measure.
    is_armed: AtomicBool,
    timing: OnceLock<Timing>,
}

impl HostRun {
    pub(super) fn new(setup: &HostSetup) -> Self {
        // Values on the host never start as poison, and with this one the ledger looks for none.
        let poisoning = Poisoning::new(Poison::Zeros);
        let save_buffers = setup.save_buffers.clone();
        Self {
            setup: setup.clone(),
            ledger: Ledger::new(poisoning, save_buffers, setup.has_sanitize_flag),
            seeds: Mutex::new(setup.rng.clone()),
            activity: Mutex::default(),
            is_armed: AtomicBool::new(setup.is_timed),
            timing: OnceLock::new(),
        }
    }

    /// Whether timed work that begins now is to be measured. That is so once at most.
    pub fn start_timing(&self) -> bool {
        self.is_armed.swap(false, Relaxed)
    }

    pub fn keep_timing(&self, timing: Timing) {
        self.timing.get_or_init(|| timing);
    }

    pub(super) fn timing(&self) -> Option<Timing> {
        self.timing.get().copied()
    }
}

impl AnyRun for HostRun {
    fn handle_name(&self) -> &'static str {
        "host"
    }

    fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn cache(&self) -> &Cache {
        &self.setup.context.cache
    }

    fn seeds(&self) -> MutexGuard<'_, Rng> {
        lock(&self.seeds)
    }

    fn shaping(&self) -> Option<&Arc<Shaping>> {
        self.setup.shaping.as_ref()
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        lock(&self.activity)
    }

    fn check_health(&self) -> Result<(), Failure> {
        Ok(())
    }

    fn raise(&self, mut failure: Failure, caller: Option<Caller>) -> ! {
        if let Some(caller) = caller
            && failure.diagnostic.location.is_none()
        {
            failure = failure.at(caller);
        }
        self.setup.context.fail(failure)
    }
}
