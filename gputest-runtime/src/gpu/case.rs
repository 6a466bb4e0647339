//! The handle that a test is given.

use std::fmt;
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gputest_metadata::outcome::FailureKind;

use super::buffer::{Buffer, InOut, Input, Output};
use super::context::{failure, lock};
use super::kernel::Kernel;
use super::pages;
use super::scope::Scope;
use super::slot::Purpose;
use super::warning::Warning;
use crate::check::{Element, Layout, Rng};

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
    pub(super) scope: Arc<Scope>,
}

impl Gpu {
    /// Uploads data that kernels must leave unchanged.
    #[track_caller]
    pub fn input<T: Element>(&self, data: &[T]) -> Input<T> {
        Buffer::uploaded(&self.scope, Purpose::Input, self.copy(data))
    }

    /// An input of `len` numbers, or arrays of numbers, drawn uniformly from `range`, such as
    /// `-4.0..4.0` or `0..256`.
    ///
    /// They depend only on the case's name, the run's seed and how many generators came before.
    #[track_caller]
    pub fn random<T: Element>(&self, len: usize, range: Range<impl Into<f64>>) -> Input<T> {
        Buffer::uploaded(
            &self.scope,
            Purpose::Input,
            self.rng().refill(self.room(len), range),
        )
    }

    /// Room for `len` results, all of which must be written and checked.
    #[track_caller]
    pub fn output<T: Element>(&self, len: usize) -> Output<T> {
        Buffer::new(&self.scope, Purpose::Output, len, None)
    }

    /// Uploads data that kernels may change: for accumulators, work in place, and results of which
    /// only some are changed. It must be checked.
    #[track_caller]
    pub fn in_out<T: Element>(&self, data: &[T]) -> InOut<T> {
        Buffer::uploaded(&self.scope, Purpose::InOut, self.copy(data))
    }

    /// Working room for `len` elements. It starts poisoned like an output, but need be neither
    /// written nor checked, and `read` gives whatever it holds.
    #[track_caller]
    pub fn scratch<T: Element>(&self, len: usize) -> Output<T> {
        Buffer::new(&self.scope, Purpose::Scratch, len, None)
    }

    /// Working room that starts as `data`, such as counters or the two sides of a ping-pong. It
    /// need not be checked.
    #[track_caller]
    pub fn scratch_from<T: Element>(&self, data: &[T]) -> InOut<T> {
        Buffer::uploaded(&self.scope, Purpose::Scratch, self.copy(data))
    }

    /// Compiles WGSL, or finds it compiled by an earlier case.
    #[track_caller]
    pub fn kernel(&self, wgsl: &str) -> Kernel {
        let compiled = self.scope.start.device.compiler.shader(wgsl);
        let shader = self
            .scope
            .context
            .or_fail(compiled, Some(Location::caller()));
        Kernel::new(Arc::clone(&self.scope), shader)
    }

    /// The verdict of the test's own oracle: counts as a check, and unless `passed`, fails the case
    /// as a wrong value. Give `format_args!(..)`, which costs nothing when it passes.
    #[track_caller]
    pub fn check(&self, passed: bool, message: impl fmt::Display) {
        if !passed {
            let notes = self
                .scope
                .remarks()
                .into_iter()
                .map(|remark| format!("\n  note: {remark}"));
            let failure = failure(
                FailureKind::WrongValue,
                message.to_string() + &String::from_iter(notes),
            );
            self.scope.context.fail(failure, Some(Location::caller()));
        }
        self.scope.checked.store(true, Relaxed);
    }

    /// A new generator for the test's own data, seeded like [`random`](Self::random).
    pub fn rng(&self) -> Rng {
        self.scope.drew_data.store(true, Relaxed);
        Rng::new(lock(&self.scope.rng).bits())
    }

    /// Adds a line to the case's record, whether it passes or not.
    pub fn note(&self, text: impl Into<String>) {
        lock(&self.scope.notes).push(text.into());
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
            let message = "the reason of a waiver is blank: say why the warning does not apply";
            self.scope.context.fail(
                failure(FailureKind::Test, message),
                Some(Location::caller()),
            );
        }
        lock(&self.scope.warnings).waive(warning, reason);
    }

    /// Whether the device has all of `features`: that is, whether `optional(..)` ones were granted.
    pub fn has(&self, features: wgpu::Features) -> bool {
        self.scope.context.device.features().contains(features)
    }

    /// The subgroup sizes from which the driver may choose for each shader.
    pub fn subgroup_sizes(&self) -> std::ops::RangeInclusive<u32> {
        let adapter = self.scope.context.device.adapter_info();
        adapter.subgroup_min_size..=adapter.subgroup_max_size
    }

    /// The cooperative matrix shapes that the device multiplies; none unless it has that feature.
    pub fn cooperative_matrices(&self) -> &[wgpu::CooperativeMatrixProperties] {
        &self.scope.context.matrices
    }

    /// The device, for a library's own pipelines. It is valid for this case only.
    pub fn device(&self) -> &wgpu::Device {
        self.scope
            .start
            .sanitizer
            .iter()
            .for_each(|sanitizer| sanitizer.bypassed());
        self.scope.exposed.store(true, Relaxed);
        &self.scope.context.device
    }

    /// The device's queue. It is valid for this case only.
    pub fn queue(&self) -> &wgpu::Queue {
        self.scope.exposed.store(true, Relaxed);
        &self.scope.context.queue
    }

    /// The host's side of a buffer, unless the device's would be refused.
    #[track_caller]
    fn room<T: Element>(&self, len: usize) -> Vec<T> {
        let fits = self.scope.buffer_size(Layout::of::<T>(), len);
        self.scope.context.or_fail(fits, Some(Location::caller()));
        pages::zeroed(len)
    }

    #[track_caller]
    fn copy<T: Element>(&self, data: &[T]) -> Vec<T> {
        let mut copy = self.room(data.len());
        copy.copy_from_slice(data);
        copy
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").finish_non_exhaustive()
    }
}
