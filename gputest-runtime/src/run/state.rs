//! One run of a test's body, as the handles that the test holds see it.

use std::sync::{Arc, Mutex, MutexGuard};

use gputest_metadata::outcome::Failure;

use super::any::{Activity, AnyRun};
use super::buffers::Buffers;
use super::cache::Cache;
use super::setup::{Attempt, OpenDevice, Setup};
use super::stopwatch::Stopwatch;
use super::wrong_element::Downloads;
use crate::check::poison::Poison;
use crate::check::{Rng, Shaping};
use crate::device::{Context, Pipeline};
use crate::dispatch::Dispatch;
use crate::instrument::Printer;
use crate::instrument::sanitizer::Sanitizer;
use crate::ledger::{Ledger, Poisoning};
use crate::proxy::{CaseDevice, Proxies};
use crate::support::{Caller, lock};

/// What a `Gpu`, its buffers and its kernels share.
pub(crate) struct Run {
    pub(super) setup: Setup,
    pub buffers: Buffers,
    pub downloads: Downloads,
    seeds: Mutex<Rng>,
    activity: Mutex<Activity>,
    stopwatch: Mutex<Stopwatch>,
}

impl Run {
    pub(super) fn new(setup: &Setup, attempt: Attempt) -> Self {
        let is_timed = matches!(attempt, Attempt::Timed);
        let poisoning = match attempt {
            Attempt::First | Attempt::Timed => Poisoning::new(Poison::First),
            Attempt::SecondPoison(matches) => Poisoning::confirming(matches),
            Attempt::ZeroedOutputs => Poisoning::new(Poison::Zeros),
        };
        let ledger = Ledger::new(
            poisoning,
            setup.save_buffers.clone(),
            setup.has_sanitize_flag,
        );
        // Timed work may make an output in each repetition, and the first run has checked its one.
        let requires_checks = !is_timed;
        let mut own_setup = setup.clone();
        // Timed work runs as it would without its prints.
        own_setup.passes.printer = (!is_timed).then(Arc::default);
        Self {
            setup: own_setup,
            downloads: Downloads::default(),
            buffers: Buffers::new(Arc::clone(&setup.device), ledger, requires_checks),
            seeds: Mutex::new(setup.rng.clone()),
            activity: Mutex::default(),
            stopwatch: Mutex::new(if is_timed {
                Stopwatch::Armed
            } else {
                Stopwatch::Off
            }),
        }
    }

    pub fn device(&self) -> &OpenDevice {
        &self.setup.device
    }

    pub fn context(&self) -> &Context {
        &self.setup.device.context
    }

    pub fn ledger(&self) -> &Ledger {
        &self.buffers.ledger
    }

    pub fn printer(&self) -> Option<&Printer> {
        self.setup.passes.printer.as_deref()
    }

    pub fn sanitizer(&self) -> Option<&Sanitizer> {
        self.setup.passes.sanitizer.as_deref()
    }

    /// Submits a dispatch, whose own pipeline is `plain`, with the passes of this run, and returns without waiting for it.
    pub fn submit(&self, dispatch: &Dispatch, plain: &Pipeline) -> Result<(), Failure> {
        self.activity().ran_a_loop |= dispatch.entry_point.shader.has_loop;
        if let Some(command) =
            self.device()
                .dispatcher
                .submit(dispatch, plain, &self.setup.passes)?
        {
            self.stopwatch().note_submitted(command);
        }
        Ok(())
    }

    /// Ends the case with this failure, which was found by the call at `caller`.
    pub fn fail(&self, failure: Failure, caller: Caller) -> ! {
        self.context().fail(failure, Some(caller))
    }

    /// The value, unless making it failed or wgpu has reported an error: then the case ends.
    pub fn or_fail<T>(&self, result: Result<T, Failure>, caller: Caller) -> T {
        self.context().or_fail(result, Some(caller))
    }

    /// The proxy that stands in for the case's device, if one does.
    pub fn stand_in(&self) -> Option<&CaseDevice> {
        self.setup.stand_in()
    }

    /// The device and the queue that a test is given, with which it can do what the ledger does not see.
    pub fn device_for_test(&self) -> (&wgpu::Device, &wgpu::Queue) {
        match self.stand_in() {
            Some(proxy) => (&proxy.device, &proxy.queue),
            None => (&self.context().device, &self.context().queue),
        }
    }

    pub fn expose_device(&self) -> &wgpu::Device {
        self.activity().had_the_device = true;
        self.device_for_test().0
    }

    /// The instance and adapter, from which the test can open a device of its own.
    pub fn expose_proxies(&self) -> &Proxies {
        self.expose_device();
        &self.device().proxies
    }

    pub fn expose_queue(&self) -> &wgpu::Queue {
        self.activity().had_the_device = true;
        self.device_for_test().1
    }

    pub(super) fn stopwatch(&self) -> MutexGuard<'_, Stopwatch> {
        lock(&self.stopwatch)
    }
}

impl AnyRun for Run {
    fn handle_name(&self) -> &'static str {
        "gpu"
    }

    fn ledger(&self) -> &Ledger {
        Self::ledger(self)
    }

    fn cache(&self) -> &Cache {
        &self.device().cache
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
        self.context().check_health()
    }

    fn raise(&self, failure: Failure, caller: Option<Caller>) -> ! {
        self.context().fail(failure, caller)
    }
}
