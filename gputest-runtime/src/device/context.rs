//! An open device, and the first thing that went wrong on it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex, OnceLock, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use gputest_metadata::diagnostic::Label;
use gputest_metadata::outcome::{Failure, FailureKind};

use super::error_scopes::ErrorScopes;
use super::errors::{self, Problem};
use super::raised::RaisedFailures;
use crate::compat;
use crate::support::{Caller, headed_by, lock, panics};

/// How long a thread is given to start waiting for wgpu's lock. After holding that for over a
/// millisecond, its owner hands it straight to the first in line, and no other thread can slip in.
const TIME_TO_QUEUE: Duration = Duration::from_millis(10);

/// Several times as many as a thread yields before it starts to wait for that lock.
const YIELDS_TO_QUEUE: usize = 64;

/// An open device with its queue.
pub(crate) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// What a case is held to. The device itself may have more, for the sanitizer.
    pub limits: wgpu::Limits,
    pub matrices: Vec<wgpu::CooperativeMatrixProperties>,
    /// Whether the driver ends long loops early, as Mesa's software drivers do.
    pub cuts_loops: bool,
    /// Whether a buffer may have the usage `INDIRECT`.
    pub has_indirect: bool,
    is_spoiled: AtomicBool,
    was_exposed: AtomicBool,
    /// Apart from the context, since the device holds the callbacks that hold these.
    faults: Arc<Faults>,
    /// The failures that have unwound the present body, which it may have caught.
    raised: Mutex<RaisedFailures>,
    /// The threads that are putting our handler of errors back.
    restorers: Mutex<Vec<JoinHandle<()>>>,
}

#[derive(Default)]
struct Faults {
    /// The first error of the present case that has not yet unwound its body.
    first: Mutex<Option<Failure>>,
    /// Every context of one device has the same.
    loss: Arc<OnceLock<Failure>>,
}

impl Context {
    /// Opens a device with `opened_limits`, on which cases are held to `limits`.
    pub fn open(
        adapter: &wgpu::Adapter,
        features: wgpu::Features,
        limits: wgpu::Limits,
        opened_limits: wgpu::Limits,
    ) -> Result<Arc<Self>, Failure> {
        #[expect(
            unsafe_code,
            reason = "wgpu has no safe way to request an experimental feature"
        )]
        // SAFETY: this only permits the experimental features that the test's author declared, and
        // a crash in one of them ends a worker process and fails that case.
        let experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: opened_limits,
            experimental_features,
            // Many workers, each with several devices, share one card.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let refusal = |why: String| {
            Failure::of(
                FailureKind::Setup,
                headed_by("cannot open the device", &why),
            )
        };
        let (device, queue) =
            match panics::catch(|| pollster::block_on(adapter.request_device(&descriptor))) {
                Ok(Ok(opened)) => opened,
                Ok(Err(error)) => return Err(refusal(error.to_string())),
                Err(panic) => return Err(refusal(panic.to_string())),
            };

        let mut matrices = Vec::new();
        if features.contains(wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX) {
            matrices = adapter.cooperative_matrix_properties();
        }
        let context = Arc::new(Self {
            device,
            queue,
            limits,
            matrices,
            cuts_loops: adapter.get_info().name.contains("llvmpipe"),
            has_indirect: adapter
                .get_downlevel_capabilities()
                .flags
                .contains(wgpu::DownlevelFlags::INDIRECT_EXECUTION),
            is_spoiled: AtomicBool::new(false),
            was_exposed: AtomicBool::new(false),
            faults: Arc::default(),
            raised: Mutex::default(),
            restorers: Mutex::default(),
        });
        context.handle_errors();
        Ok(context)
    }

    /// A library's own device, which it has opened with `limits`. Its handlers and callbacks are left
    /// as they are.
    pub fn of_library(device: wgpu::Device, queue: wgpu::Queue, limits: wgpu::Limits) -> Arc<Self> {
        Self::without_handlers(device, queue, limits, Faults::default())
    }

    /// The same device, for work whose errors must be kept apart from those of the case.
    pub fn apart(&self) -> Arc<Self> {
        let faults = Faults {
            loss: Arc::clone(&self.faults.loss),
            ..Faults::default()
        };
        Self::without_handlers(
            self.device.clone(),
            self.queue.clone(),
            self.limits.clone(),
            faults,
        )
    }

    fn without_handlers(
        device: wgpu::Device,
        queue: wgpu::Queue,
        limits: wgpu::Limits,
        faults: Faults,
    ) -> Arc<Self> {
        Arc::new(Self {
            limits,
            device,
            queue,
            matrices: Vec::new(),
            cuts_loops: false,
            has_indirect: false,
            raised: Mutex::default(),
            is_spoiled: AtomicBool::new(false),
            was_exposed: AtomicBool::new(false),
            faults: Arc::new(faults),
            restorers: Mutex::default(),
        })
    }

    /// Routes the errors that no scope catches here, for as long as the device is open. They are
    /// those of threads other than the case's own.
    fn handle_errors(self: &Arc<Self>) {
        let faults = Arc::clone(&self.faults);
        let keeper = HandlerKeeper(Arc::downgrade(self));
        self.device.on_uncaptured_error(Arc::new(move |error| {
            // Naming it makes the closure own it.
            let _kept = &keeper;
            lock(&faults.first).get_or_insert_with(|| errors::reported(&error));
        }));
    }

    /// Waits until our handler of errors is back, if a library has replaced it.
    pub fn wait_for_our_handler(&self) {
        let restorers = std::mem::take(&mut *lock(&self.restorers));
        for restorer in restorers {
            restorer.join().ok();
        }
    }

    /// To be called for each case, since the last may have replaced the callback.
    pub fn listen_for_loss(&self) {
        let faults = Arc::clone(&self.faults);
        self.device
            .set_device_lost_callback(move |reason, message| {
                faults
                    .loss
                    .get_or_init(|| errors::reported_loss(reason, &message));
            });
    }

    /// Makes calls of wgpu whose errors [`Self::check_health`] must see at once. They would
    /// otherwise go to a scope that is read only when the case ends.
    pub fn catching_errors<T>(&self, calls: impl FnOnce() -> T) -> T {
        let scopes = ErrorScopes::open(&self.device);
        let value = calls();
        if let Ok(Some(failure)) = scopes.close() {
            self.keep_failure(failure);
        }
        value
    }

    /// Makes calls of wgpu, and gives their error or any earlier one.
    pub fn checked<T>(&self, calls: impl FnOnce() -> T) -> Result<T, Failure> {
        let value = self.catching_errors(calls);
        self.check_health()?;
        Ok(value)
    }

    /// Fails the case and unwinds. The failure is kept here, so catching the panic cannot hide it.
    pub fn fail(&self, failure: Failure, caller: Option<Caller>) -> ! {
        // What wgpu reported earlier is the cause, and `failure` only its effect.
        let mut failure = self.take_failure().unwrap_or(failure);
        if let Some(caller) = caller
            && failure.diagnostic.location.is_none()
        {
            failure = failure.at(caller);
        }
        if errors::ends_device(&failure) {
            // Nothing can work after this, so every later call fails with it too.
            *lock(&self.faults.first) = Some(failure);
        } else {
            // Later calls do not see it, so a test that goes on gets a true verdict from each.
            lock(&self.raised).add(failure);
        }
        panics::unwind_silently()
    }

    /// Whether [`Self::fail`] has unwound the present body, which has then failed whatever it does.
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

    /// The value, unless making it failed or wgpu has reported an error: then the case fails.
    pub fn or_fail<T>(&self, result: Result<T, Failure>, caller: Option<Caller>) -> T {
        let value = match result {
            Ok(value) => value,
            Err(failure) => self.fail(failure, caller),
        };
        if let Err(failure) = self.check_health() {
            self.fail(failure, caller);
        }
        value
    }

    /// Takes the error that wgpu has reported, if any. A lost device stays an error.
    pub fn check_health(&self) -> Result<(), Failure> {
        match self.take_failure().or_else(|| self.loss()) {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    /// Makes it the case's failure, unless that has one.
    pub fn keep_failure(&self, failure: Failure) {
        lock(&self.faults.first).get_or_insert(failure);
    }

    /// Fails the present case for what has gone wrong in a library's own work.
    pub fn note_library_problem(&self, problem: Problem<'_>) {
        let mut failure = match problem {
            Problem::Uncaptured(error) => errors::reported(error),
            Problem::Other(failure) => return self.keep_failure(failure),
            Problem::Lost(message) => {
                errors::reported_loss(wgpu::DeviceLostReason::Unknown, message)
            }
        };
        failure.diagnostic.push(
            Label::Note,
            "this was on a device that was opened from `gpu.adapter()`",
        );
        self.keep_failure(failure);
    }

    /// Whether wgpu has reported an error that has not yet been taken.
    pub fn has_failure(&self) -> bool {
        lock(&self.faults.first).is_some()
    }

    pub fn take_failure(&self) -> Option<Failure> {
        lock(&self.faults.first).take()
    }

    /// Why the device is lost, if it is.
    pub fn loss(&self) -> Option<Failure> {
        self.faults.loss.get().cloned()
    }

    /// Gives the device up, for a reason that wgpu has not seen.
    pub fn declare_lost(&self, why: &str) {
        self.faults.loss.get_or_init(|| errors::loss(why));
    }

    /// Submits the commands that `record` gives an encoder.
    pub fn submit(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Option<wgpu::SubmissionIndex> {
        compat::submit(&self.queue, [self.encode(record)])
    }

    /// The commands that `record` gives an encoder.
    pub fn encode(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> wgpu::CommandBuffer {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        encoder.finish()
    }

    /// Waits for one submission, or for all. A device that cannot be waited for counts as lost.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) {
        let wait = wgpu::PollType::Wait {
            submission_index,
            timeout: None,
        };
        let why = match panics::catch(|| self.device.poll(wait)) {
            Ok(Ok(_)) => return,
            Ok(Err(error)) => error.to_string(),
            Err(panic) => panic.to_string(),
        };
        self.faults.loss.get_or_init(|| errors::failed_wait(&why));
    }

    /// Notes that a case has left something behind on the device that the next could trip over.
    pub fn spoil(&self) {
        self.is_spoiled.store(true, Relaxed);
    }

    pub fn is_spoiled(&self) -> bool {
        self.is_spoiled.load(Relaxed)
    }

    /// Notes that a case has had the raw device or queue.
    pub fn note_exposure(&self) {
        self.was_exposed.store(true, Relaxed);
    }

    pub fn was_exposed(&self) -> bool {
        self.was_exposed.load(Relaxed)
    }
}

/// Lives in our handler of errors, and so is dropped when a library installs its own.
struct HandlerKeeper(Weak<Context>);

impl Drop for HandlerKeeper {
    fn drop(&mut self) {
        let Some(context) = self.0.upgrade() else {
            return;
        };
        // wgpu drops the old handler under the lock that installing one needs, and that reporting
        // an error needs too. So another thread installs ours, and is first in line for that lock.
        let started = Arc::new(Barrier::new(2));
        let restorer = std::thread::spawn({
            let context = Arc::clone(&context);
            let started = Arc::clone(&started);
            move || {
                started.wait();
                context.handle_errors();
            }
        });
        started.wait();
        // That thread yields several times before it queues, which on a busy machine takes long.
        for _ in 0..YIELDS_TO_QUEUE {
            std::thread::yield_now();
        }
        std::thread::sleep(TIME_TO_QUEUE);
        lock(&context.restorers).push(restorer);
    }
}
