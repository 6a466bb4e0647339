//! Tries up to all 2^32 inputs, in bounded memory.
//!
//! The device makes its own inputs. This thread keeps it busy with the next chunks, while one
//! thread for each core judges earlier ones in place, in the buffers that they were copied to.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::panic::resume_unwind;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use gputest_runtime::prelude::*;

use super::Subject;
use super::shader::{INPUT_BINDING, OUTPUT_BINDING};
use super::tally::Tally;

/// The size of one chunk's results.
const CHUNK_WORDS: usize = 1 << 20;

/// How many chunks the device is given ahead.
const IN_FLIGHT: usize = 3;

/// With two buffers for each, this caps the memory at 528 MiB.
const MOST_JUDGES: usize = 64;

/// Rows screened at a time, which bounds the list of the doubtful.
const RUN: usize = 1 << 14;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);

/// The results of `rows` inputs, from the one whose bits are `first`.
struct Chunk {
    first: u32,
    rows: usize,
    buffer: wgpu::Buffer,
}

#[track_caller]
pub fn run(gpu: &Gpu, subject: &Subject<'_>, ranges: &[RangeInclusive<u32>]) -> Tally {
    let began = Instant::now();
    let total: u64 = ranges
        .iter()
        .map(|range| u64::from(range.end() - range.start()) + 1)
        .sum();
    let judges = thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_JUDGES));
    let feeder = Feeder::new(gpu, subject);
    let (to_judges, full) = mpsc::channel();
    let (to_feeder, empty) = mpsc::channel();
    let full = Mutex::new(full);
    let (tally, busy) = thread::scope(|scope| {
        let spawn = |_| {
            let (full, to_feeder) = (&full, to_feeder.clone());
            scope.spawn(move || judge_chunks(subject, full, &to_feeder))
        };
        let threads: Vec<_> = (0..judges).map(spawn).collect();
        // Once only the judges hold a sender, their panics cannot leave the feeder waiting.
        drop(to_feeder);
        let fresh = (0..2 * judges + IN_FLIGHT).map(|_| feeder.staging());
        // A judge ends early only by panicking, and then the rest of the sweep is of no use.
        let unbroken = |_: &_| !threads.iter().any(|thread| thread.is_finished());
        feeder.feed(
            ranges,
            total,
            fresh.chain(empty).take_while(unbroken),
            to_judges,
        );
        let (mut all, mut busy) = (Tally::default(), Duration::ZERO);
        for thread in threads {
            let (tally, time) = thread.join().unwrap_or_else(|panic| resume_unwind(panic));
            (all, busy) = (all.merge(tally), busy + time);
        }
        (all, busy)
    });
    assert_eq!(tally.inputs, total, "the sweep did not judge every input");
    let seconds = began.elapsed().as_secs_f64();
    if seconds > PROGRESS_EVERY.as_secs_f64() {
        let percent = 100.0 * busy.as_secs_f64() / judges as f64 / seconds;
        let limit = if percent > 75.0 {
            "the reference"
        } else {
            "the device or its bus"
        };
        gpu.note(format!(
            "swept in {seconds:.1} s; {judges} threads were judging for {percent:.0}% of it, so \
             {limit} is the limit"
        ));
    }
    tally
}

/// Gives the tally, and the time that went on it.
fn judge_chunks(
    subject: &Subject<'_>,
    full: &Mutex<mpsc::Receiver<Chunk>>,
    empty: &mpsc::Sender<wgpu::Buffer>,
) -> (Tally, Duration) {
    let gives = subject.call.result_words().len();
    let (mut tally, mut busy) = (Tally::default(), Duration::ZERO);
    let next = || full.lock().ok()?.recv().ok();
    while let Some(Chunk {
        first,
        rows,
        buffer,
    }) = next()
    {
        let mapped = buffer
            .get_mapped_range(..)
            .expect("cannot read results from the device");
        let results = &bytemuck::cast_slice::<u8, u32>(&mapped)[..rows * gives];
        let began = Instant::now();
        for (run, results) in results.chunks(RUN * gives).enumerate() {
            tally.judge_run(subject, first + (run * RUN) as u32, results);
        }
        busy += began.elapsed();
        drop(mapped);
        buffer.unmap();
        // The feeder stops listening after its last chunk.
        _ = empty.send(buffer);
    }
    (tally, busy)
}

struct Feeder<'a> {
    gpu: &'a Gpu,
    subject: &'a Subject<'a>,
    kernel: Kernel,
    results: Output<u32>,
}

impl<'a> Feeder<'a> {
    #[track_caller]
    fn new(gpu: &'a Gpu, subject: &'a Subject<'a>) -> Self {
        let results = gpu.scratch(CHUNK_WORDS);
        let kernel = subject.compile(gpu, &subject.call.counting());
        Self {
            gpu,
            subject,
            kernel: kernel.bind_at(0, OUTPUT_BINDING, &results),
            results,
        }
    }

    fn staging(&self) -> wgpu::Buffer {
        self.gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("sweep results"),
            size: self.results.buffer().size(),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// Sends every chunk to the judges.
    fn feed(
        &self,
        ranges: &[RangeInclusive<u32>],
        total: u64,
        buffers: impl Iterator<Item = wgpu::Buffer>,
        judges: mpsc::Sender<Chunk>,
    ) {
        let size = CHUNK_WORDS / self.subject.call.result_words().len();
        let spans = ranges.iter().flat_map(|range| {
            let rows = move |first: u32| ((range.end() - first) as usize).min(size - 1) + 1;
            range
                .clone()
                .step_by(size)
                .map(move |first| (first, rows(first)))
        });
        let mut chunks = spans.zip(buffers).fuse();
        let mut in_flight = VecDeque::new();
        let (mut done, mut reported) = (0, Instant::now());
        loop {
            let next = chunks.next();
            let more = next.is_some();
            if let Some(((first, rows), buffer)) = next {
                in_flight.push_back(self.start(Chunk {
                    first,
                    rows,
                    buffer,
                }));
            }
            if !more || in_flight.len() == IN_FLIGHT {
                let Some((chunk, submission)) = in_flight.pop_front() else {
                    return;
                };
                let wait = wgpu::PollType::Wait {
                    submission_index: submission,
                    timeout: None,
                };
                self.gpu
                    .device()
                    .poll(wait)
                    .expect("cannot wait for the device");
                done += chunk.rows as u64;
                // The receiver outlives this loop.
                _ = judges.send(chunk);
            }
            if reported.elapsed() >= PROGRESS_EVERY {
                reported = Instant::now();
                println!("progress: {}% of {total} inputs", 100 * done / total);
            }
        }
    }

    fn start(&self, chunk: Chunk) -> (Chunk, Option<wgpu::SubmissionIndex>) {
        let kernel = self
            .kernel
            .clone()
            .uniform_at(0, INPUT_BINDING, &chunk.first);
        kernel.dispatch(self.subject.call.workgroups(chunk.rows));
        let mut encoder = self
            .gpu
            .device()
            .create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(self.results.buffer(), 0, &chunk.buffer, 0, None);
        let submission = self.gpu.queue().submit([encoder.finish()]);
        // A failure to map shows when the range is asked for.
        chunk.buffer.map_async(wgpu::MapMode::Read, .., |_| ());
        (chunk, submission)
    }
}
