//! What a run of a test's body is, whether it has a device or is on the host.

use std::collections::BTreeMap;
use std::sync::{Arc, MutexGuard};

use gputest_metadata::outcome::Failure;

use super::cache::Cache;
use crate::check::{Rng, Shaping};
use crate::ledger::Ledger;
use crate::support::Caller;

/// What a body has done, beside its checks. Most of it decides whether a rerun could tell more.
#[derive(Default)]
pub(crate) struct Activity {
    /// What the test has said about itself.
    pub notes: Vec<String>,
    /// What its shaders have printed.
    pub printed: Vec<String>,
    /// How many generators of random data it has asked for.
    pub generators: usize,
    /// Whether it has dispatched a shader with a loop.
    pub ran_a_loop: bool,
    /// Whether it has had the raw device or queue.
    pub had_the_device: bool,
    /// Whether `gpu.cached` has given it a value that an earlier run made.
    pub used_a_cached_value: bool,
    /// The variable through which a kernel could read an output before any had written it.
    pub read_unwritten_output: Option<String>,
    /// Whether it has made a strided tensor.
    pub has_guards: bool,
    /// For a search, about how many bytes it has drawn, bound to shaders and checked.
    pub bytes: u64,
    /// The workgroups of the last indirect dispatch from each place in the test.
    pub indirect_counts: BTreeMap<Caller, [u32; 3]>,
}

/// All that checks, notes, random data and cached values need of a run.
pub(crate) trait AnyRun: Send + Sync {
    /// What a report calls the test's first parameter.
    fn handle_name(&self) -> &'static str;

    fn ledger(&self) -> &Ledger;

    fn cache(&self) -> &Cache;

    /// Seeds each generator that the test asks for.
    fn seeds(&self) -> MutexGuard<'_, Rng>;

    /// What shapes the values of those generators, if anything does.
    fn shaping(&self) -> Option<&Arc<Shaping>>;

    fn activity(&self) -> MutexGuard<'_, Activity>;

    /// Takes the error that its device has reported, if any.
    fn check_health(&self) -> Result<(), Failure>;

    /// Fails the case and unwinds. Catching the panic does not hide the failure.
    fn raise(&self, failure: Failure, caller: Option<Caller>) -> !;

    /// The next generator of the test's random data.
    fn new_rng(&self) -> Rng {
        self.activity().generators += 1;
        let rng = Rng::new(self.seeds().bits());
        match self.shaping() {
            Some(shaping) => rng.shaped_by(shaping),
            None => rng,
        }
    }

    fn had_the_device(&self) -> bool {
        self.activity().had_the_device
    }

    fn add_note(&self, note: String) {
        self.activity().notes.push(note);
    }

    fn add_note_once(&self, note: String) {
        let notes = &mut self.activity().notes;
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
}

impl dyn AnyRun {
    /// Ends the case with this failure, which was found by the call at `caller`.
    pub fn fail(&self, failure: Failure, caller: Caller) -> ! {
        self.raise(failure, Some(caller))
    }

    /// The value, unless making it failed or the device has reported an error: then the case ends.
    pub fn or_fail<T>(&self, result: Result<T, Failure>, caller: Caller) -> T {
        let value = match result {
            Ok(value) => value,
            Err(failure) => self.fail(failure, caller),
        };
        if let Err(failure) = self.check_health() {
            self.fail(failure, caller);
        }
        value
    }
}
