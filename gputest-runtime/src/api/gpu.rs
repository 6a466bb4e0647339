//! The handle that a test is given.

use std::fmt;
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;

use gputest_metadata::diagnostic::Label;
use gputest_metadata::outcome::{Failure, FailureKind};

use super::buffer::{Buffer, InOut, Input, Output};
use super::hazard::Hazard;
use super::kernel::Kernel;
use super::work::Work;
use crate::check::{Element, Layout, Rng};
use crate::ledger::{Purpose, Warning};
use crate::run::timing::{self, TimedWork};
use crate::run::{Run, reruns};
use crate::support::{self, pages};

/// A case's device, and the maker of its buffers and kernels.
///
/// Whatever goes wrong ends the case at once with a report, so no method returns an error. A case
/// also fails if an input changed, an output was never checked, wgpu reported an error, or the test
/// checked nothing.
///
/// ```no_run
/// # use gputest_runtime::prelude::*;
/// # fn case(gpu: &Gpu, relu: &str) {
/// let x = gpu.random::<f32>(100, -4.0..4.0);
/// let y = gpu.output::<f32>(100);
/// gpu.kernel(relu).bind(&x).bind(&y).dispatch([2, 1, 1]);
/// y.assert_eq(x.host().iter().map(|v| v.max(0.0)));
/// # }
/// ```
pub struct Gpu {
    run: Arc<Run>,
}

impl Gpu {
    pub(crate) fn new(run: &Arc<Run>) -> Self {
        Self {
            run: Arc::clone(run),
        }
    }

    /// Uploads data that kernels must leave unchanged.
    #[track_caller]
    pub fn input<T: Element>(&self, data: &[T]) -> Input<T> {
        Buffer::uploaded(&self.run, Purpose::Input, self.copy(data))
    }

    /// An input of `len` numbers, or arrays of numbers, drawn uniformly from `range`, such as
    /// `-4.0..4.0` or `0..256`.
    ///
    /// They depend only on the case's name, the run's seed and how many generators came before.
    #[track_caller]
    pub fn random<T: Element>(&self, len: usize, range: Range<impl Into<f64>>) -> Input<T> {
        let data = self.rng().refill(self.host_vec(len), range);
        Buffer::uploaded(&self.run, Purpose::Input, data)
    }

    /// Room for `len` results, all of which must be written and checked.
    #[track_caller]
    pub fn output<T: Element>(&self, len: usize) -> Output<T> {
        Buffer::poisoned(&self.run, Purpose::Output, len)
    }

    /// Uploads data that kernels may change: for accumulators, work in place, and results of which
    /// only some are changed. It must be checked.
    #[track_caller]
    pub fn in_out<T: Element>(&self, data: &[T]) -> InOut<T> {
        Buffer::uploaded(&self.run, Purpose::InOut, self.copy(data))
    }

    /// Working room for `len` elements. It starts poisoned like an output, but need be neither
    /// written nor checked, and `read` gives whatever it holds.
    #[track_caller]
    pub fn scratch<T: Element>(&self, len: usize) -> Output<T> {
        Buffer::poisoned(&self.run, Purpose::Scratch, len)
    }

    /// Working room that starts as `data`, such as counters or the two sides of a ping-pong. It
    /// need not be checked.
    #[track_caller]
    pub fn scratch_from<T: Element>(&self, data: &[T]) -> InOut<T> {
        Buffer::uploaded(&self.run, Purpose::Scratch, self.copy(data))
    }

    /// Compiles WGSL, or finds it compiled by an earlier case.
    #[track_caller]
    pub fn kernel(&self, wgsl: &str) -> Kernel {
        let compiled = self.run.device().compiler.shader(wgsl);
        let shader = self.run.or_fail(compiled, Location::caller());
        Kernel::new(Arc::clone(&self.run), shader)
    }

    /// The verdict of the test's own oracle: counts as a check, and unless `passed`, fails the case
    /// as a wrong value. Give `format_args!(..)`, which costs nothing when it passes.
    #[track_caller]
    pub fn check(&self, passed: bool, message: impl fmt::Display) {
        if !passed {
            let mut diagnostic = support::report_of(&message.to_string());
            for remark in self.run.buffers.remarks() {
                diagnostic.push(Label::Note, remark);
            }
            self.run.fail(
                Failure::of(FailureKind::WrongValue, diagnostic),
                Location::caller(),
            );
        }
        self.run.ledger().note_check();
    }

    /// Shows that a test can fail: runs `fault` like a case of its own, with every default check,
    /// and gives its report. That counts as a check. If `fault` passes, this case fails.
    ///
    /// The report starts with `wrong value:`, `validation:`, `test:` or `sanitizer:`. Assert on it,
    /// or a typo in the shader will do for a caught fault. `fault` draws the same random data as this
    /// case does from its start, and should make its own buffers.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn relu(gpu: &Gpu, workgroups: u32) {}
    /// # fn case(gpu: &Gpu) {
    /// relu(gpu, 2);
    /// let report = gpu.must_fail(|gpu| relu(gpu, 1));
    /// assert!(report.contains("never written"), "{report}");
    /// # }
    /// ```
    #[track_caller]
    #[must_use = "assert that the report names the planted fault"]
    pub fn must_fail(&self, fault: impl Fn(&Gpu)) -> String {
        let caller = Location::caller();
        // An earlier error must not be taken for the planted fault.
        if let Err(failure) = self.run.context().check_health() {
            self.run.fail(failure, caller);
        }
        let Some(caught) = reruns::run_nested(&self.run, &|run| fault(&Self::new(run))) else {
            let headline = "the planted fault was not caught: the body of `must_fail` passed";
            self.run
                .fail(Failure::new(FailureKind::Test, headline), caller);
        };
        let kind = match caught.kind {
            FailureKind::WrongValue | FailureKind::LoopCut => "wrong value",
            FailureKind::Validation => "validation",
            FailureKind::Test => "test",
            FailureKind::Sanitizer => "sanitizer",
            // Such as a lost device, which shows nothing about the test.
            _ => self.run.context().fail(caught, None),
        };
        self.run.ledger().note_check();
        format!("{kind}: {caught}")
    }

    /// Runs `dispatches` once, and marks it as what `cargo gputest perf` times.
    ///
    /// `perf` first runs the whole case with all its checks. If that passes, it runs the case again,
    /// repeats the work of its first `timed`, and then goes on to check the results once more. So
    /// make buffers before it, and check after. The closure must submit all the work that it records.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, relu: &str) {
    /// let x = gpu.random::<f32>(1 << 20, -4.0..4.0);
    /// let y = gpu.output::<f32>(1 << 20);
    /// let kernel = gpu.kernel(relu).bind(&x).bind(&y);
    /// gpu.timed(Work::bytes(8 << 20), || kernel.dispatch([1 << 14, 1, 1]));
    /// y.assert_eq(x.host().iter().map(|v| v.max(0.0)));
    /// # }
    /// ```
    #[track_caller]
    pub fn timed(&self, work: Work, mut dispatches: impl FnMut()) {
        self.run_timed(work, None, &mut dispatches);
    }

    /// Like [`timed`](Self::timed), for work that uses something up, such as a queue that it drains.
    /// `reset` runs before each run of `dispatches`, the first too, and is not timed.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, rewind: Kernel, drain: Kernel) {
    /// gpu.timed_with_reset(
    ///     Work::bytes(8 << 20),
    ///     || rewind.dispatch([1, 1, 1]),
    ///     || drain.dispatch([32, 1, 1]),
    /// );
    /// # }
    /// ```
    #[track_caller]
    pub fn timed_with_reset(
        &self,
        work: Work,
        mut reset: impl FnMut(),
        mut dispatches: impl FnMut(),
    ) {
        reset();
        self.run_timed(work, Some(&mut reset), &mut dispatches);
    }

    /// Tells `--sanitize` not to look for one kind of fault in this case's later dispatches. Without
    /// the flag it does nothing.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu) {
    /// // The kernel loads a whole tile, and discards what lies past the edge.
    /// gpu.allow(Hazard::OutOfBoundsLoad);
    /// # }
    /// ```
    pub fn allow(&self, hazard: Hazard) {
        if let Some(sanitizer) = self.run.sanitizer() {
            sanitizer.allow(hazard.for_sanitizer());
        }
    }

    /// Whether the run has `--sanitize`, so that [`must_fail`](Self::must_fail) catches its faults.
    pub fn is_sanitizing(&self) -> bool {
        self.run.sanitizer().is_some()
    }

    /// A new generator for the test's own data, seeded like [`random`](Self::random).
    pub fn rng(&self) -> Rng {
        self.run.new_rng()
    }

    /// Adds a line to the case's record, whether it passes or not.
    pub fn note(&self, text: impl Into<String>) {
        self.run.add_note(text.into());
    }

    /// Says that this case means to do what `warning` describes, so that it gets no such warning and
    /// passes under `--strict`. The reason goes into its record as a note.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu) {
    /// gpu.waive(gputest_runtime::Warning::WeakCheck, "the kernel fills its output with one value");
    /// # }
    /// ```
    #[track_caller]
    pub fn waive(&self, warning: Warning, reason: &str) {
        if reason.trim().is_empty() {
            let headline = "the reason of a waiver is blank: say why the warning does not apply";
            self.run.fail(
                Failure::new(FailureKind::Test, headline),
                Location::caller(),
            );
        }
        self.run.ledger().audit.warnings().waive(warning, reason);
    }

    /// Whether the device has all of `features`: that is, whether `optional(..)` ones were granted.
    pub fn has(&self, features: wgpu::Features) -> bool {
        self.run.context().device.features().contains(features)
    }

    /// The subgroup sizes from which the driver may choose for each shader.
    pub fn subgroup_sizes(&self) -> std::ops::RangeInclusive<u32> {
        let adapter = self.run.context().device.adapter_info();
        adapter.subgroup_min_size..=adapter.subgroup_max_size
    }

    /// The cooperative matrix shapes that the device multiplies; none unless it has that feature.
    pub fn cooperative_matrices(&self) -> &[wgpu::CooperativeMatrixProperties] {
        &self.run.context().matrices
    }

    /// The device, for a library's own pipelines. It is valid for this case only.
    pub fn device(&self) -> &wgpu::Device {
        self.run.expose_device()
    }

    /// The device's queue. It is valid for this case only.
    pub fn queue(&self) -> &wgpu::Queue {
        self.run.expose_queue()
    }

    #[track_caller]
    fn run_timed<'a>(
        &'a self,
        work: Work,
        reset: Option<&'a mut dyn FnMut()>,
        dispatches: &'a mut dyn FnMut(),
    ) {
        let work = TimedWork {
            dispatches,
            reset,
            flops: work.flops,
            bytes: work.bytes,
        };
        if let Err(failure) = timing::run_or_measure(&self.run, work) {
            self.run.fail(failure, Location::caller());
        }
    }

    /// Zeros for the host's side of a buffer. The size is checked first, so that an absurd one
    /// gets the device's refusal and does not exhaust the host's memory.
    #[track_caller]
    fn host_vec<T: Element>(&self, len: usize) -> Vec<T> {
        let size = self.run.buffers.size_for(Layout::of::<T>(), len);
        self.run.or_fail(size, Location::caller());
        pages::zeroed(len)
    }

    #[track_caller]
    fn copy<T: Element>(&self, data: &[T]) -> Vec<T> {
        let mut copy = self.host_vec(data.len());
        copy.copy_from_slice(data);
        copy
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").finish_non_exhaustive()
    }
}
