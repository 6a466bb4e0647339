//! Tries up to all 2^32 inputs, in bounded memory.
//!
//! The device makes its own inputs. The calling thread keeps it busy with the next chunks, while
//! one thread for each core judges earlier ones in the staging buffers that they were copied to.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::panic::resume_unwind;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

// These calls differ between the majors of wgpu, and only the runtime knows which one it has.
use gputest_runtime::__private as compat;
use gputest_runtime::prelude::*;

use super::curve::KnownErrors;
use super::findings::AccuracyFindings;
use super::shader::{INPUT_BINDING, OUTPUT_BINDING};
use super::subject::Subject;

/// The results of one chunk take this many words. Twice as many would pass the limit of a dispatch.
const CHUNK_WORDS: usize = 1 << 21;

/// The device is given this many chunks ahead.
const CHUNKS_IN_FLIGHT: usize = 3;

/// With a buffer for each judging thread, this caps the memory at 568 MiB.
const MAX_JUDGES: usize = 64;

/// This many rows are prefiltered at a time, which bounds the list of undecided rows.
const PREFILTER_ROWS: usize = 1 << 14;

/// Before a long sweep, so many rows are judged at each step, which falls on every part of a binade.
const SAMPLE_ROWS: u32 = 1 << 10;
const SAMPLE_STEP: usize = (1 << 24) + (1 << 21);

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// These are `rows` consecutive inputs, starting at the one whose bits are `first_bits`.
#[derive(Clone, Copy)]
struct InputRange {
    first_bits: u32,
    rows: usize,
}

/// A chunk is the inputs of one dispatch, and the staging buffer that receives their results.
struct Chunk {
    inputs: InputRange,
    buffer: wgpu::Buffer,
}

/// Judges the subject on every input whose bits lie in one of `ranges`.
#[track_caller]
pub fn run(gpu: &Gpu, subject: &Subject<'_>, ranges: &[RangeInclusive<u32>]) -> AccuracyFindings {
    let began = Instant::now();
    let mut total = 0;
    for range in ranges {
        total += u64::from(range.end() - range.start()) + 1;
    }
    let judge_count = match thread::available_parallelism() {
        Ok(cores) => cores.get().min(MAX_JUDGES),
        Err(_) => 1,
    };
    let feeder = Feeder::new(gpu, subject);
    let foreseen = feeder.foresee_errors(ranges);
    let (to_judges, full_chunks) = mpsc::channel();
    let (to_feeder, empty_buffers) = mpsc::channel();
    let full_chunks = &Mutex::new(full_chunks);

    let (findings, time_judging) = thread::scope(|scope| {
        let mut judges = Vec::new();
        for _ in 0..judge_count {
            let to_feeder = to_feeder.clone();
            judges.push(
                scope.spawn(move || judge_chunks(subject, foreseen, full_chunks, &to_feeder)),
            );
        }
        // Once only the judges hold a sender, their panics cannot leave the feeder waiting.
        drop(to_feeder);

        // New buffers are made only as they are needed, so that a short sweep makes few. After
        // those, waiting for a judge to return one keeps the device from running far ahead.
        let buffer_count = judge_count + 2 * CHUNKS_IN_FLIGHT;
        let new_buffers = (0..buffer_count).map(|_| feeder.new_staging_buffer());
        // A judge ends early only by panicking, and then the rest of the sweep is of no use.
        let a_judge_panicked = || judges.iter().any(|judge| judge.is_finished());
        let buffers = new_buffers
            .chain(empty_buffers)
            .take_while(|_| !a_judge_panicked());
        feeder.feed(ranges, total, buffers, to_judges);

        let mut findings = AccuracyFindings::default();
        let mut time_judging = Duration::ZERO;
        for judge in judges {
            match judge.join() {
                Ok((own_findings, own_time)) => {
                    findings = findings.merge(own_findings);
                    time_judging += own_time;
                }
                Err(panic) => resume_unwind(panic),
            }
        }
        (findings, time_judging)
    });
    assert_eq!(
        findings.inputs, total,
        "the sweep did not judge every input"
    );
    note_speed(gpu, began.elapsed(), time_judging, judge_count);
    findings
}

/// Notes what limited the speed of a sweep, unless it was too short for that to matter.
fn note_speed(gpu: &Gpu, elapsed: Duration, time_judging: Duration, judge_count: usize) {
    if elapsed <= PROGRESS_INTERVAL {
        return;
    }
    let seconds = elapsed.as_secs_f64();
    let percent = 100.0 * time_judging.as_secs_f64() / judge_count as f64 / seconds;
    let limit = if percent > 75.0 {
        "the reference"
    } else {
        "the device or its bus"
    };
    gpu.note(format!(
        "swept in {seconds:.1} s; {judge_count} threads were judging for {percent:.0}% of it, so \
         {limit} is the limit"
    ));
}

/// Judges chunks until there are no more. Returns the findings, and the time spent on judging.
fn judge_chunks(
    subject: &Subject<'_>,
    foreseen: KnownErrors,
    full_chunks: &Mutex<mpsc::Receiver<Chunk>>,
    to_feeder: &mpsc::Sender<wgpu::Buffer>,
) -> (AccuracyFindings, Duration) {
    let mut findings = AccuracyFindings {
        foreseen,
        ..AccuracyFindings::default()
    };
    let mut time_judging = Duration::ZERO;
    while let Some(chunk) = receive_chunk(full_chunks) {
        let began = Instant::now();
        judge_chunk(subject, &chunk, &mut findings);
        time_judging += began.elapsed();
        // The feeder stops listening after its last chunk.
        _ = to_feeder.send(chunk.buffer);
    }
    (findings, time_judging)
}

/// Judges a chunk that the device has finished, and leaves its buffer ready for another.
fn judge_chunk(subject: &Subject<'_>, chunk: &Chunk, findings: &mut AccuracyFindings) {
    let Chunk { inputs, buffer } = chunk;
    let results_per_row = subject.call.result_words().len();
    let mapped = compat::mapped(buffer.slice(..)).expect("cannot read results from the device");
    // The last chunk of a range may fill only a part of its buffer.
    let results = &bytemuck::cast_slice::<u8, u32>(&mapped)[..inputs.rows * results_per_row];
    for (index, part) in results.chunks(PREFILTER_ROWS * results_per_row).enumerate() {
        let first_bits = inputs.first_bits + (index * PREFILTER_ROWS) as u32;
        findings.judge_consecutive(subject, first_bits, part);
    }
    drop(mapped);
    buffer.unmap();
}

/// Waits for the next chunk. The lock is released on return, so that the judges work in parallel.
fn receive_chunk(full_chunks: &Mutex<mpsc::Receiver<Chunk>>) -> Option<Chunk> {
    let receiver = full_chunks.lock().ok()?;
    receiver.recv().ok()
}

/// Splits ranges of bits into pieces of at most `max_rows` inputs.
fn split_ranges(ranges: &[RangeInclusive<u32>], max_rows: usize) -> Vec<InputRange> {
    let mut pieces = Vec::new();
    for range in ranges {
        for first_bits in range.clone().step_by(max_rows) {
            // The 1 is added last, since a whole range has 2^32 rows, which a `u32` cannot count.
            let rows_after_first = (range.end() - first_bits) as usize;
            let rows = rows_after_first.min(max_rows - 1) + 1;
            pieces.push(InputRange { first_bits, rows });
        }
    }
    pieces
}

/// The feeder dispatches chunks, and hands each to the judges when the device has finished it.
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
        let kernel = subject.compile(gpu, &subject.call.sweep_shader());
        Self {
            gpu,
            subject,
            kernel: kernel.bind_at(0, OUTPUT_BINDING, &results),
            results,
        }
    }

    fn new_staging_buffer(&self) -> wgpu::Buffer {
        self.gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("sweep results"),
            size: self.results.buffer().size(),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// Judges a few of the inputs of a smooth subject ahead of their turn. A sweep starts at the least
    /// inputs, whose errors are so small that each would otherwise be the worst so far.
    fn foresee_errors(&self, ranges: &[RangeInclusive<u32>]) -> KnownErrors {
        let mut findings = AccuracyFindings::default();
        if self.subject.is_smooth {
            let buffer = self.new_staging_buffer();
            for range in ranges {
                for first_bits in range.clone().step_by(SAMPLE_STEP) {
                    let rows = (range.end() - first_bits).min(SAMPLE_ROWS - 1) as usize + 1;
                    let chunk = Chunk {
                        inputs: InputRange { first_bits, rows },
                        buffer: buffer.clone(),
                    };
                    self.wait_for(self.submit(&chunk));
                    judge_chunk(self.subject, &chunk, &mut findings);
                }
            }
        }
        findings.known_errors()
    }

    /// Sends every chunk to the judges, or stops early if `buffers` ends. The sender is dropped on
    /// return, which tells the judges to finish.
    fn feed(
        &self,
        ranges: &[RangeInclusive<u32>],
        total: u64,
        buffers: impl Iterator<Item = wgpu::Buffer>,
        to_judges: mpsc::Sender<Chunk>,
    ) {
        let rows_per_chunk = CHUNK_WORDS / self.subject.call.result_words().len();
        let pieces = split_ranges(ranges, rows_per_chunk);
        let mut unsubmitted = pieces.into_iter().zip(buffers).fuse();
        let mut in_flight = VecDeque::new();
        let mut rows_done = 0;
        let mut last_report = Instant::now();
        loop {
            // The device has later chunks to work on while this thread waits for the oldest.
            while in_flight.len() < CHUNKS_IN_FLIGHT
                && let Some((inputs, buffer)) = unsubmitted.next()
            {
                let chunk = Chunk { inputs, buffer };
                let submission = self.submit(&chunk);
                in_flight.push_back((chunk, submission));
            }
            let Some((chunk, submission)) = in_flight.pop_front() else {
                return;
            };
            self.wait_for(submission);
            rows_done += chunk.inputs.rows as u64;
            // The receiver outlives this loop.
            _ = to_judges.send(chunk);

            if last_report.elapsed() >= PROGRESS_INTERVAL {
                last_report = Instant::now();
                println!("progress: {}% of {total} inputs", 100 * rows_done / total);
            }
        }
    }

    /// Submits the dispatch of a chunk, and the copy of its results to its staging buffer.
    fn submit(&self, chunk: &Chunk) -> Option<wgpu::SubmissionIndex> {
        let InputRange { first_bits, rows } = chunk.inputs;
        let kernel = self
            .kernel
            .clone()
            .uniform_at(0, INPUT_BINDING, &first_bits);
        kernel.dispatch(self.subject.call.workgroups(rows));

        // The queue runs in order, so the copy is over before the next dispatch reuses `results`.
        let mut encoder = self
            .gpu
            .device()
            .create_command_encoder(&Default::default());
        let bytes = rows * self.subject.call.result_words().len() * size_of::<u32>();
        encoder.copy_buffer_to_buffer(self.results.buffer(), 0, &chunk.buffer, 0, bytes as u64);
        let submission = compat::submit(self.gpu.queue(), [encoder.finish()]);
        // A failure to map shows when the range is asked for.
        chunk.buffer.map_async(wgpu::MapMode::Read, .., |_| ());
        submission
    }

    fn wait_for(&self, submission: Option<wgpu::SubmissionIndex>) {
        let wait = wgpu::PollType::Wait {
            submission_index: submission,
            timeout: None,
        };
        self.gpu
            .device()
            .poll(wait)
            .expect("cannot wait for the device");
    }
}
