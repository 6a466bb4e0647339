//! The handle that a test is given.

use std::fmt;
use std::ops::{Range, RangeBounds};
use std::panic::Location;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use gputest_metadata::config::Allowance;
use gputest_metadata::diagnostic::Label;
use gputest_metadata::outcome::{Failure, FailureKind};

use super::buffer::{Buffer, InOut, Input, Output};
use super::hazard::{self, Hazard};
use super::host_values::HostValues;
use super::kernel::Kernel;
use super::npy::Npy;
use super::work::Work;
use super::{cached, verdicts};
use crate::check::{Element, Layout, Rng};
use crate::instrument::sanitizer::Rules;
use crate::ledger::{Purpose, Warning};
use crate::origin::edits;
use crate::run::timing::{self, TimedWork};
use crate::run::{AnyRun, Run, Site, reruns, waiting};
use crate::support::captures::captures_only;
use crate::support::{self, pages};

/// A case's device, and the maker of its buffers and kernels.
///
/// Whatever goes wrong ends the case at once with a report, so no method returns an error. A case
/// also fails if an input changed, an output was never checked, wgpu reported an error, or the test
/// checked nothing and its attribute lacks the word `own_verdict`.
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
    pub(super) run: Arc<Run>,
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

    /// Takes results that are already on the host, such as those that a library returns, so that a
    /// wrong one gets a full report. They must be checked.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, sorted: Vec<u32>, expected: Vec<u32>) {
    /// gpu.host(&sorted).assert_eq(&expected);
    /// # }
    /// ```
    #[track_caller]
    pub fn host<T: Element>(&self, values: &[T]) -> HostValues<T> {
        HostValues::new(&self.run, bytemuck::cast_slice(values).to_vec())
    }

    /// Waits for the queue, and gives what a library's own buffer holds now. That must be checked.
    ///
    /// The buffer needs `COPY_SRC`, `STORAGE` or `MAP_READ`, and must not be mapped. It belongs to
    /// [`device`](Self::device), or to a device that was opened from [`adapter`](Self::adapter).
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, sums: &wgpu::Buffer, expected: Vec<u32>) {
    /// gpu.download::<u32>(sums).assert_eq(&expected);
    /// # }
    /// ```
    #[track_caller]
    pub fn download<T: Element>(&self, buffer: &wgpu::Buffer) -> HostValues<T> {
        HostValues::of_buffer(&self.run, buffer, ..)
    }

    /// Like [`download`](Self::download), for a range of `bytes`, such as one tensor of a pool.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, pool: &wgpu::Buffer, offset: u64) {
    /// gpu.download_byte_range::<f32>(pool, offset..offset + 8).assert_eq([1.0, 2.0]);
    /// # }
    /// ```
    #[track_caller]
    pub fn download_byte_range<T: Element>(
        &self,
        buffer: &wgpu::Buffer,
        bytes: impl RangeBounds<u64>,
    ) -> HostValues<T> {
        HostValues::of_buffer(&self.run, buffer, bytes)
    }

    /// Like [`download`](Self::download), for the first mip level of a texture that has `COPY_SRC`.
    ///
    /// `T` is one texel as it is stored, and the shape is `[layers, height, width]`.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, target: &wgpu::Texture, expected: Vec<[u8; 4]>) {
    /// gpu.download_texture::<[u8; 4]>(target).assert_close(&expected, Tolerance::ulps(1));
    /// # }
    /// ```
    #[track_caller]
    pub fn download_texture<T: Element>(&self, texture: &wgpu::Texture) -> HostValues<T> {
        HostValues::of_texture(&self.run, texture)
    }

    /// Reads a NumPy file, for expected values or for data: see [`Npy`].
    ///
    /// A relative path starts at the package's directory. An archive has none of the files there, so
    /// a suite that runs from one needs [`npy_bytes`](Self::npy_bytes).
    #[track_caller]
    pub fn npy(&self, path: impl AsRef<Path>) -> Npy {
        Npy::open(self.run.clone(), path.as_ref())
    }

    /// Like [`npy`](Self::npy), for the contents of a file, which `include_bytes!` puts in the suite.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # const EXPECTED: &[u8] = &[];
    /// # fn case(gpu: &Gpu, y: Output<u32>) {
    /// y.assert_eq_npy(&gpu.npy_bytes(EXPECTED));
    /// # }
    /// ```
    #[track_caller]
    pub fn npy_bytes(&self, contents: &[u8]) -> Npy {
        Npy::of_bytes(self.run.clone(), contents)
    }

    /// Compiles WGSL, or finds it compiled by an earlier case.
    #[track_caller]
    pub fn kernel(&self, wgsl: &str) -> Kernel {
        let compiled = self.run.device().compiler.shader(&edits::current(wgsl));
        let shader = self.run.or_fail(compiled, Location::caller());
        Kernel::new(Arc::clone(&self.run), shader)
    }

    /// The verdict of the test's own oracle: counts as a check, and unless `passed`, fails the case
    /// as a wrong value. Give `format_args!(..)`, which costs nothing when it passes.
    #[track_caller]
    pub fn check(&self, passed: bool, message: impl fmt::Display) {
        if !passed {
            let mut diagnostic = support::report_of(&message.to_string());
            for uniform in self.run.buffers.uniforms() {
                diagnostic.push(Label::Uniform, uniform);
            }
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

    /// Runs a future to its end, and polls the case's devices while it waits, so that a buffer's
    /// mapping completes. An `async` test is run by this. Call it where `.await` cannot be written.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # struct Context;
    /// # impl Context { async fn new(_: &wgpu::Adapter) -> Self { Self } }
    /// # fn case(gpu: &Gpu) {
    /// let context = gpu.cached(|| gpu.block_on(Context::new(gpu.adapter())));
    /// # }
    /// ```
    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        pollster::block_on(waiting::polling_devices(&self.run, future))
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
        let caught = reruns::run_nested(&self.run, &|run| fault(&Self::new(run)));
        verdicts::report_of_planted_fault(&*self.run, caught, caller)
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
        self.change_rules(|rules| {
            rules.allowed.insert(hazard.for_sanitizer());
        });
    }

    /// Like [`allow`](Self::allow), for only the variables of this name, in any shader. The reason goes
    /// into the case's record.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu) {
    /// gpu.allow_variable(Hazard::StorageRace, "found", "every writer stores the same 1");
    /// # }
    /// ```
    #[track_caller]
    pub fn allow_variable(&self, hazard: Hazard, variable: &str, reason: &str) {
        self.add_allowance(hazard::for_variable(hazard, variable, reason));
    }

    /// Like [`allow`](Self::allow), for only one line. `place` is as a report gives it: a shader's label
    /// or the end of its file's path, a colon, and the line's number.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu) {
    /// gpu.allow_line(Hazard::OutOfBoundsLoad, "scan.wgsl:41", "the padding is masked later");
    /// # }
    /// ```
    #[track_caller]
    pub fn allow_line(&self, hazard: Hazard, place: &str, reason: &str) {
        self.add_allowance(hazard::for_line(hazard, place, reason));
    }

    /// Tells `--sanitize` that this case's later dispatches must write workgroup memory before they
    /// read it, as if wgpu did not zero it. A pipeline that turns the zeroing off is held to that
    /// without this call.
    pub fn distrust_zeroing(&self) {
        self.change_rules(|rules| rules.distrusts_zeroing = true);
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
        verdicts::waive(&*self.run, warning, reason, Location::caller());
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

    /// The device, for a library's own pipelines. Keep what is made on it with [`cached`](Self::cached),
    /// and not in a `static`, since the next case may have another device.
    ///
    /// Under `--sanitize` it is a proxy, through which those pipelines are instrumented.
    pub fn device(&self) -> &wgpu::Device {
        self.run.expose_device()
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        self.run.expose_queue()
    }

    /// The adapter that this case runs on, for a library that asks about it or opens its own device.
    ///
    /// An error on such a device fails the case, whatever handler the library installs. The adapter
    /// is a proxy that forwards to the real one, so it has no `as_hal`, surfaces or ray tracing.
    ///
    /// A library that takes its limits and features from the adapter, and uses them on
    /// [`device`](Self::device), needs `adapter_limits` and `adapter_features` in the attribute.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.run.expose_proxies().adapter
    }

    /// An instance whose only adapter is [`adapter`](Self::adapter), whatever options it is asked with.
    pub fn instance(&self) -> &wgpu::Instance {
        &self.run.expose_proxies().instance
    }

    /// Makes a costly value once, such as a library's context, and gives it to every later case that
    /// comes to this line on the same device and in the same worker.
    ///
    /// The value is dropped with its device, and after any failure. Put it in a `Mutex` to change it.
    ///
    /// The closure may capture only `gpu`, or the references that [`device`](Self::device) and its
    /// like give. One that captures more might make another value in the next case, so it runs every
    /// time, with a note in the record: use [`cached_by`](Self::cached_by) for that.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # struct Sorter;
    /// # impl Sorter { fn new(_: &wgpu::Device, _: &wgpu::Queue) -> Self { Self } }
    /// # fn case(gpu: &Gpu) {
    /// let sorter = gpu.cached(|| Sorter::new(gpu.device(), gpu.queue()));
    /// # }
    /// ```
    #[track_caller]
    pub fn cached<T: Send + Sync + 'static>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        self.cached_by((), move |()| make())
    }

    /// Like [`cached`](Self::cached), with one value for each `key`, which the closure is given.
    /// Two keys are the same if they are equal and print alike, which `0.0` and `-0.0` do not.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # struct Sorter;
    /// # impl Sorter { fn new(_: &wgpu::Device, _: u32) -> Self { Self } }
    /// # fn case(gpu: &Gpu, key_bits: u32) {
    /// let sorter = gpu.cached_by(key_bits, |&key_bits| Sorter::new(gpu.device(), key_bits));
    /// # }
    /// ```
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
        let can_be_kept = captures_only(&make, &self.lasting_addresses());
        let value = cached::get_or_make(&self.run, site, key, can_be_kept, make);
        self.run.or_fail(value, caller)
    }

    fn change_rules(&self, change: impl FnOnce(&mut Rules)) {
        if let Some(sanitizer) = self.run.sanitizer() {
            sanitizer.change_rules(change);
        }
    }

    /// One that makes no sense fails the case even without `--sanitize`.
    #[track_caller]
    fn add_allowance(&self, allowance: Result<Allowance, Failure>) {
        let allowance = self.run.or_fail(allowance, Location::caller());
        self.change_rules(|rules| rules.allowances.push(allowance));
    }

    /// The addresses of what means the same to a cached value in every case on this device.
    fn lasting_addresses(&self) -> [usize; 5] {
        let (device, queue) = self.run.device_for_test();
        let proxies = &self.run.device().proxies;
        [
            ptr::from_ref(self).addr(),
            ptr::from_ref(device).addr(),
            ptr::from_ref(queue).addr(),
            ptr::from_ref(&proxies.adapter).addr(),
            ptr::from_ref(&proxies.instance).addr(),
        ]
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
            elements: work.elements,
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
