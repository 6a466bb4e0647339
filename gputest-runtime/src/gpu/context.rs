//! An open device, and the first thing that went wrong on it.

use std::fmt;
use std::panic::Location;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Barrier, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::error_scopes::{Buried, ErrorScopes};
use super::panics;
use super::staging::Staging;

/// Where in a test something was asked for.
pub(super) type Caller = &'static Location<'static>;

/// Locks a mutex even if a failing case unwound through it.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn failure(kind: FailureKind, message: impl Into<String>) -> Failure {
    Failure::new(kind, message)
}

/// Refuses a buffer that is larger than the limit called `name`.
pub(super) fn check_size(
    what: &dyn fmt::Display,
    bytes: u128,
    name: &str,
    limit: u64,
) -> Result<(), Failure> {
    if bytes <= limit.into() {
        return Ok(());
    }
    let message = format!(
        "{what} takes {bytes} bytes, over the limit of {limit} ({name})\n  \
         help: declare a higher one with `limits(..)`; devices that lack it will skip the case"
    );
    Err(failure(FailureKind::Validation, message))
}

#[derive(Default)]
struct Faults {
    first: Mutex<Option<Failure>>,
    lost: OnceLock<String>,
}

pub(super) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub matrices: Vec<wgpu::CooperativeMatrixProperties>,
    /// Two buffers for reading back, so that the device fills one while the host reads the other.
    pub staging: Mutex<[Option<Staging>; 2]>,
    /// Whether the driver ends long loops early, as Mesa's software drivers do.
    pub cuts_loops: bool,
    /// Whether a case has left something behind on it that the next could trip over.
    pub is_spoiled: AtomicBool,
    /// Whether any case has had the raw device or queue.
    pub was_exposed: AtomicBool,
    faults: Arc<Faults>,
    /// The threads that are putting our handler of errors back.
    restorers: Mutex<Vec<JoinHandle<()>>>,
}

/// How long a thread is given to start waiting for wgpu's lock. After holding that for over a
/// millisecond, its owner hands it straight to the first in line, and no other thread can slip in.
const TIME_TO_QUEUE: Duration = Duration::from_millis(10);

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
        std::thread::sleep(TIME_TO_QUEUE);
        lock(&context.restorers).push(restorer);
    }
}

impl Context {
    pub fn open(
        adapter: &wgpu::Adapter,
        features: wgpu::Features,
        limits: wgpu::Limits,
    ) -> Result<Self, Failure> {
        #[expect(
            unsafe_code,
            reason = "wgpu has no safe way to request an experimental feature"
        )]
        // SAFETY: this only permits the experimental features that the test's author declared, and
        // a crash in one of them ends a worker process and fails that case.
        let experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: limits.clone(),
            experimental_features,
            // Many workers, each with several devices, share one card.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) =
            panics::catch(|| pollster::block_on(adapter.request_device(&descriptor)))
                .and_then(|opened| opened.map_err(|error| error.to_string()))
                .map_err(|why| {
                    failure(FailureKind::Setup, format!("cannot open the device: {why}"))
                })?;
        let has_matrices = features.contains(wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX);
        Ok(Self {
            device,
            queue,
            limits,
            matrices: if has_matrices {
                adapter.cooperative_matrix_properties()
            } else {
                vec![]
            },
            staging: Mutex::default(),
            cuts_loops: adapter.get_info().name.contains("llvmpipe"),
            is_spoiled: false.into(),
            was_exposed: false.into(),
            restorers: Mutex::default(),
            faults: Arc::default(),
        })
    }

    /// Routes the errors that no scope catches here, for as long as the device is open. They are
    /// those of threads other than the case's own.
    pub fn handle_errors(self: &Arc<Self>) {
        let faults = Arc::clone(&self.faults);
        let keeper = HandlerKeeper(Arc::downgrade(self));
        self.device.on_uncaptured_error(Arc::new(move |error| {
            let _kept = &keeper;
            lock(&faults.first).get_or_insert_with(|| describe(&error));
        }));
    }

    /// Waits until our handler is back, if a library has replaced it.
    pub fn join_restorers(&self) {
        let restorers = std::mem::take(&mut *lock(&self.restorers));
        for restorer in restorers {
            restorer.join().ok();
        }
    }

    /// Makes calls of wgpu whose errors [`Self::healthy`] must see at once. They would otherwise go
    /// to a scope that is read only when the case ends.
    pub fn catching_errors<T>(&self, calls: impl FnOnce() -> T) -> T {
        let (value, error) = self.in_error_scopes(calls);
        if let Ok(Some(failure)) = error {
            self.keep_failure(failure);
        }
        value
    }

    /// Gives what `calls` does, and an error that wgpu reported on this thread meanwhile.
    pub fn in_error_scopes<T>(
        &self,
        calls: impl FnOnce() -> T,
    ) -> (T, Result<Option<Failure>, Buried>) {
        let scopes = ErrorScopes::open(&self.device);
        let value = calls();
        (
            value,
            scopes.close().map(|error| error.as_ref().map(describe)),
        )
    }

    /// Called for each case, since the last may have replaced the callback.
    pub fn listen_for_loss(&self) {
        let faults = Arc::clone(&self.faults);
        self.device
            .set_device_lost_callback(move |reason, message| {
                faults.lost.get_or_init(|| match reason {
                    wgpu::DeviceLostReason::Destroyed => "it was destroyed".to_owned(),
                    wgpu::DeviceLostReason::Unknown => message,
                });
            });
    }

    /// Fails the case and unwinds. The failure is kept here, so catching the panic cannot hide it.
    pub fn fail(&self, mut failure: Failure, at: Option<Caller>) -> ! {
        // What wgpu reported earlier is the cause, and `failure` only its effect.
        failure = self.take_failure().unwrap_or(failure);
        if let Some(at) = at {
            failure = failure.at(at);
        }
        *lock(&self.faults.first) = Some(failure);
        std::panic::resume_unwind(Box::new("the case failed"))
    }

    /// The value, unless making it failed or wgpu has reported an error: then the case fails.
    pub fn or_fail<T>(&self, result: Result<T, Failure>, at: Option<Caller>) -> T {
        let checked = result.and_then(|value| self.healthy().map(|()| value));
        checked.unwrap_or_else(|failure| self.fail(failure, at))
    }

    /// Takes the error that wgpu has reported, if any.
    pub fn healthy(&self) -> Result<(), Failure> {
        self.take_failure()
            .or_else(|| self.loss())
            .map_or(Ok(()), Err)
    }

    /// Makes it the case's failure, unless that has one.
    pub fn keep_failure(&self, failure: Failure) {
        lock(&self.faults.first).get_or_insert(failure);
    }

    pub fn take_failure(&self) -> Option<Failure> {
        lock(&self.faults.first).take()
    }

    pub fn loss(&self) -> Option<Failure> {
        let why = self.faults.lost.get()?;
        // wgpu gives up the device when memory runs out anywhere but in creating a resource.
        let exhausted = why.to_lowercase().contains("out of memory");
        let kind = if exhausted {
            FailureKind::OutOfMemory
        } else {
            FailureKind::DeviceLost
        };
        Some(failure(kind, format!("the device was lost: {why}")))
    }

    /// Gives the device up, for a reason that wgpu has not seen.
    pub fn declare_lost(&self, why: &str) {
        self.faults.lost.get_or_init(|| why.to_owned());
    }

    /// Waits for one submission, or for all. A device that cannot be waited for counts as lost.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) {
        let wait = wgpu::PollType::Wait {
            submission_index,
            timeout: None,
        };
        let waited = panics::catch(|| self.device.poll(wait));
        if let Err(why) = waited.and_then(|status| status.map_err(|error| error.to_string())) {
            self.declare_lost(&why);
        }
    }
}

fn describe(error: &wgpu::Error) -> Failure {
    match error {
        wgpu::Error::OutOfMemory { source } => failure(
            FailureKind::OutOfMemory,
            format!(
                "the device ran out of memory ({source})\n  \
                 help: declare the case's `memory`, so that fewer cases run beside it"
            ),
        ),
        wgpu::Error::Validation { description, .. } | wgpu::Error::Internal { description, .. } => {
            let causes = description.trim_start_matches("Validation Error\n\nCaused by:\n");
            // The innermost cause goes first, since a summary shows only one line.
            let (context, cause) = causes.trim_end().rsplit_once('\n').unwrap_or(("", causes));
            let mut message = format!("wgpu validation error: {}\n{context}", cause.trim());
            if cause.contains("limit") {
                message +=
                    "\n  help: a case has wgpu's default limits, unless it declares `limits(..)`";
            }
            failure(FailureKind::Validation, message.trim_end())
        }
    }
}
