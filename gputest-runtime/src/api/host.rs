//! The handle that a host test is given.

use std::fmt;
use std::panic::Location;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::timing::Timing;

use super::host_values::HostValues;
use super::npy::Npy;
use super::work::Work;
use super::{cached, verdicts};
use crate::check::{Element, Rng};
use crate::ledger::Warning;
use crate::run::{AnyRun, HostRun, Site, reruns, timing};
use crate::support;
use crate::support::captures::captures_only;

/// What a test takes in place of a [`Gpu`](crate::Gpu) to run on the host, with no adapter: for a
/// library that does not use wgpu, such as one in C or CUDA.
///
/// Its cases run once, in the partition `host`. Whatever goes wrong ends the case at once with a
/// report. A case also fails if its [`values`](Self::values) were never checked, or if it checked
/// nothing and its attribute lacks the word `own_verdict`.
///
/// ```
/// # use gputest_runtime::prelude::*;
/// use gputest_runtime::Host;
///
/// # fn library_relu(x: &[f32]) -> Vec<f32> { x.iter().map(|v| v.max(0.0)).collect() }
/// #[gputest(n = [64, 4097])]
/// fn relu(host: &Host, n: usize) {
///     let x: Vec<f32> = host.rng().values(n, -4.0..4.0);
///     let y = library_relu(&x);
///     host.values(&y).assert_eq(x.iter().map(|v| v.max(0.0)));
/// }
/// ```
pub struct Host {
    pub(super) run: Arc<HostRun>,
}

impl Host {
    pub(crate) fn new(run: &Arc<HostRun>) -> Self {
        Self {
            run: Arc::clone(run),
        }
    }

    /// Takes a library's results, so that a wrong one gets a full report. They must be checked.
    #[track_caller]
    pub fn values<T: Element>(&self, values: &[T]) -> HostValues<T> {
        HostValues::new(&self.run, bytemuck::cast_slice(values).to_vec())
    }

    /// Reads a NumPy file, as [`Gpu::npy`](crate::Gpu::npy) does.
    #[track_caller]
    pub fn npy(&self, path: impl AsRef<Path>) -> Npy {
        Npy::open(self.run.clone(), path.as_ref())
    }

    /// Like [`npy`](Self::npy), for the contents of a file, which `include_bytes!` puts in the suite.
    #[track_caller]
    pub fn npy_bytes(&self, contents: &[u8]) -> Npy {
        Npy::of_bytes(self.run.clone(), contents)
    }

    /// The verdict of the test's own oracle, as [`Gpu::check`](crate::Gpu::check) takes it.
    #[track_caller]
    pub fn check(&self, passed: bool, message: impl fmt::Display) {
        if !passed {
            let diagnostic = support::report_of(&message.to_string());
            let failure = Failure::of(FailureKind::WrongValue, diagnostic);
            self.run.raise(failure, Some(Location::caller()));
        }
        self.run.ledger().note_check();
    }

    /// Shows that a test can fail, as [`Gpu::must_fail`](crate::Gpu::must_fail) does. The report
    /// starts with `wrong value:` or `test:`.
    #[track_caller]
    #[must_use = "assert that the report names the planted fault"]
    pub fn must_fail(&self, fault: impl Fn(&Host)) -> String {
        let caught = reruns::run_nested_on_host(&self.run, &|run| fault(&Self::new(run)));
        verdicts::report_of_planted_fault(&*self.run, caught, Location::caller())
    }

    /// Runs `calls` once, and marks it as what `cargo gputest perf` times with the host's clock.
    ///
    /// `perf` first runs the whole case with all its checks. If that passes, it runs the case again,
    /// repeats the closure of its first `timed`, and then goes on to check the results once more.
    /// Nothing is put back in between, so each call must give the same results. The closure must wait
    /// for any work that it starts, as on a CUDA stream.
    pub fn timed(&self, work: Work, mut calls: impl FnMut()) {
        let is_measured = self.run.start_timing();
        calls();
        if is_measured {
            self.run.keep_timing(Timing {
                flops: work.flops,
                bytes: work.bytes,
                elements: work.elements,
                ..timing::measure_calls(&mut calls)
            });
        }
    }

    /// A new generator for the test's data. What it gives depends only on the case's name, the run's
    /// seed and how many generators came before.
    pub fn rng(&self) -> Rng {
        self.run.new_rng()
    }

    /// Adds a line to the case's record, whether it passes or not.
    pub fn note(&self, text: impl Into<String>) {
        self.run.add_note(text.into());
    }

    /// Says that this case means to do what `warning` describes, as
    /// [`Gpu::waive`](crate::Gpu::waive) does.
    #[track_caller]
    pub fn waive(&self, warning: Warning, reason: &str) {
        verdicts::waive(&*self.run, warning, reason, Location::caller());
    }

    /// Makes a costly value once, such as a library's context, and gives it to every later case that
    /// comes to this line in the same worker.
    ///
    /// The value is dropped after any failure. Put it in a `Mutex` to change it.
    ///
    /// The closure may capture only `host`. One that captures more might make another value in the
    /// next case, so it runs every time, with a note in the record: use
    /// [`cached_by`](Self::cached_by) for that.
    #[track_caller]
    pub fn cached<T: Send + Sync + 'static>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        self.cached_by((), move |()| make())
    }

    /// Like [`cached`](Self::cached), with one value for each `key`, which the closure is given.
    /// Two keys are the same if they are equal and print alike, which `0.0` and `-0.0` do not.
    #[track_caller]
    pub fn cached_by<K, T>(&self, key: K, make: impl FnOnce(&K) -> T) -> Arc<T>
    where
        K: PartialEq + fmt::Debug + Send + 'static,
        T: Send + Sync + 'static,
    {
        let caller = Location::caller();
        let site = Site {
            caller,
            closure: cached::type_of(&make),
        };
        let can_be_kept = captures_only(&make, &[ptr::from_ref(self).addr()]);
        match cached::get_or_make(&self.run, site, key, can_be_kept, make) {
            Ok(value) => value,
            Err(failure) => self.run.raise(failure, Some(caller)),
        }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}
