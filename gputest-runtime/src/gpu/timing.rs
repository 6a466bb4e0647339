//! `cargo gputest perf`: a case that has passed runs again, up to its timed work, which is repeated.

use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::timing::{Clock, Timing};

use super::attempts;
use super::case::Gpu;
use super::context::{Context, failure, lock};
use super::dispatch::{self, Dispatch, Stopwatch};
use super::scope::Start;

/// A card that has idled can run several times slower, and steadily so, for most of a second.
const WARM_UP: Duration = Duration::from_secs(1);

/// A batch this long hides the cost of starting it and the timestamps' resolution.
const BATCH_SECONDS: f64 = 0.005;
const LARGEST_BATCH: usize = 2048;

/// Slow work gets the fewest samples, once `SAMPLING` has passed.
const SAMPLES: std::ops::RangeInclusive<usize> = 5..=41;
const SAMPLING: Duration = Duration::from_secs(1);

/// How much one run of the closure of [`Gpu::timed`] does, from which `perf` computes rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    flops: Option<u64>,
    bytes: Option<u64>,
}

impl Work {
    /// That many floating-point operations. A multiply-add is two.
    pub fn flops(count: u64) -> Self {
        Self { flops: Some(count), bytes: None }
    }

    /// That many bytes read and written.
    pub fn bytes(count: u64) -> Self {
        Self { flops: None, bytes: Some(count) }
    }

    /// Also declares the bytes read and written.
    #[must_use]
    pub fn and_bytes(self, count: u64) -> Self {
        Self { bytes: Some(count), ..self }
    }
}

impl Gpu {
    /// Runs `dispatches` once, and marks it as what `cargo gputest perf` times.
    ///
    /// `perf` first runs the whole case with all its checks. If that passes, it runs the case again
    /// up to its first `timed`, and repeats that work. So make buffers before it, and check after.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, relu: &str) {
    /// let (x, y) = (gpu.random::<f32>(1 << 20, -4.0..4.0), gpu.output::<f32>(1 << 20));
    /// let kernel = gpu.kernel(relu).bind(&x).bind(&y);
    /// gpu.timed(Work::bytes(8 << 20), || kernel.dispatch([1 << 14, 1, 1]));
    /// y.assert_eq(x.host().iter().map(|v| v.max(0.0)));
    /// # }
    /// ```
    #[track_caller]
    pub fn timed(&self, work: Work, mut dispatches: impl FnMut()) {
        let replace = |new| std::mem::replace(&mut *lock(&self.scope.stopwatch), new);
        if !matches!(*lock(&self.scope.stopwatch), Stopwatch::Armed(_)) {
            return dispatches();
        }
        let armed = replace(Stopwatch::Recording(Vec::new()));
        dispatches();
        if let (Stopwatch::Armed(result), Stopwatch::Recording(recorded)) =
            (armed, replace(Stopwatch::Off))
        {
            let context = &self.scope.context;
            let measured = match (self.scope.exposed.load(Relaxed), &recorded[..]) {
                // What went through the raw queue was not seen, and cannot be replayed.
                (true, _) => measure(context, Repetition::Calls(&mut dispatches), work),
                (false, []) => Err(failure(FailureKind::Test, "the timed work dispatches nothing")),
                (false, _) => measure(context, Repetition::Replay(&recorded), work),
            };
            result.set(context.or_fail(measured, Some(Location::caller()))).ok();
        }
        // The buffers now hold the results of many repetitions, which no check expects.
        std::panic::resume_unwind(Box::new("the case has been timed"))
    }
}

/// Runs `body` up to its timed work, if it has any, and times that.
pub(super) fn run(start: &Start, body: &dyn Fn(&Gpu)) -> Result<Option<Timing>, Failure> {
    let result = Arc::new(OnceLock::new());
    let verdict = attempts::run(start, &|gpu| {
        *lock(&gpu.scope.stopwatch) = Stopwatch::Armed(Arc::clone(&result));
        body(gpu);
    });
    match (result.get(), verdict.failure) {
        (None, Some(failure)) => Err(failure),
        (timing, _) => Ok(timing.copied()),
    }
}

enum Repetition<'a> {
    Replay(&'a [Dispatch]),
    Calls(&'a mut dyn FnMut()),
}

fn measure(context: &Context, mut work: Repetition<'_>, declared: Work) -> Result<Timing, Failure> {
    let timestamps = Timestamps::new(context);
    let clock = match (&timestamps, &work) {
        (None, _) => Clock::Host,
        (Some(_), Repetition::Replay(_)) => Clock::Gpu,
        (Some(_), Repetition::Calls(_)) => Clock::GpuSubmissions,
    };
    let mut sample = |batch| Ok(work.time(context, timestamps.as_ref(), batch)? / batch as f64);

    let (mut batch, start) = (1, Instant::now());
    while start.elapsed() < WARM_UP {
        batch = ((BATCH_SECONDS / sample(batch)?) as usize).clamp(1, LARGEST_BATCH);
    }
    let (mut seconds, start) = (Vec::new(), Instant::now());
    while seconds.len() < *if start.elapsed() < SAMPLING { SAMPLES.end() } else { SAMPLES.start() }
    {
        seconds.push(sample(batch)?);
    }
    let Work { flops, bytes } = declared;
    let timing = Timing { batch, clock, flops, bytes, ..Timing::default() }.of_samples(seconds);
    if timing.median > 0.0 {
        Ok(timing)
    } else {
        Err(failure(FailureKind::Setup, "the device's timestamps do not advance"))
    }
}

impl Repetition<'_> {
    /// The seconds that `batch` repetitions take.
    fn time(
        &mut self,
        context: &Context,
        timestamps: Option<&Timestamps>,
        batch: usize,
    ) -> Result<f64, Failure> {
        let writes = |first, last| {
            timestamps.map(|timestamps| wgpu::ComputePassTimestampWrites {
                query_set: &timestamps.queries,
                beginning_of_pass_write_index: first,
                end_of_pass_write_index: last,
            })
        };
        let start;
        match self {
            Self::Replay(dispatches) => {
                let repeated = std::iter::repeat_n(*dispatches, batch).flatten();
                let commands = dispatch::encode(context, repeated, writes(Some(0), Some(1)));
                start = Instant::now();
                context.queue.submit([commands]);
            }
            Self::Calls(call) => {
                start = Instant::now();
                context.queue.submit([dispatch::encode(context, [], writes(Some(0), None))]);
                (0..batch).for_each(|_| call());
                context.queue.submit([dispatch::encode(context, [], writes(None, Some(1)))]);
            }
        }
        context.wait(None);
        let on_host = start.elapsed().as_secs_f64();
        context.healthy()?;
        timestamps.map_or(Ok(on_host), |timestamps| timestamps.seconds(context))
    }
}

/// A pair of timestamps, and the buffers that bring them to the host.
struct Timestamps {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    mapped: wgpu::Buffer,
}

impl Timestamps {
    fn new(Context { device, .. }: &Context) -> Option<Self> {
        use wgpu::BufferUsages as Usages;
        let buffer = |usage| {
            let size = 2 * u64::from(wgpu::QUERY_SIZE);
            let descriptor =
                wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
            device.create_buffer(&descriptor)
        };
        let pair =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: device.create_query_set(&pair),
            resolved: buffer(Usages::QUERY_RESOLVE | Usages::COPY_SRC),
            mapped: buffer(Usages::MAP_READ | Usages::COPY_DST),
        })
    }

    fn seconds(&self, context: &Context) -> Result<f64, Failure> {
        let mut encoder = context.device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.mapped, 0, None);
        context.queue.submit([encoder.finish()]);
        self.mapped.map_async(wgpu::MapMode::Read, .., |_| ());
        context.wait(None);
        context.healthy()?;
        let unreadable =
            |error| failure(FailureKind::Setup, format!("cannot read the timestamps: {error}"));
        let [first, last]: [u64; 2] =
            bytemuck::pod_read_unaligned(&self.mapped.get_mapped_range(..).map_err(unreadable)?);
        self.mapped.unmap();
        Ok(last.saturating_sub(first) as f64 * f64::from(context.queue.get_timestamp_period())
            / 1e9)
    }
}
