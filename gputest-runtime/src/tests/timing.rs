//! `perf` gives a time only for work that happened in every repetition.

use super::*;
use crate::{Buffer, Warning, Work};

fn time(session: &mut Session, body: impl Fn(&Gpu)) -> Outcome {
    let requirements = Requirements::new().optional(wgpu::Features::TIMESTAMP_QUERY);
    run_as(
        session,
        &CaseRun {
            timed: true,
            ..PLAIN
        },
        &requirements,
        &body,
    )
}

#[track_caller]
fn assert_timed(outcome: &Outcome) {
    assert_clean(outcome);
    assert!(
        outcome.timing.is_some_and(|timing| timing.median > 0.0),
        "{outcome:#?}"
    );
}

#[track_caller]
fn assert_untimed(outcome: &Outcome, kind: FailureKind, words: &str) {
    assert_fails(outcome, kind, words);
    assert_eq!(outcome.timing, None);
}

fn copy_commands(gpu: &Gpu, from: &wgpu::Buffer, to: &wgpu::Buffer) -> wgpu::CommandBuffer {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(from, 0, to, 0, None);
    encoder.finish()
}

#[test]
fn work_must_be_submitted_inside_the_closure() {
    let session = &mut open();
    let copy = |submit_inside: bool| {
        move |gpu: &Gpu| {
            let x = gpu.random::<u32>(1000, 0..100);
            let y = gpu.output::<u32>(1000);
            let mut recorded = None;
            gpu.timed(Work::bytes(8000), || {
                recorded = Some(copy_commands(gpu, x.buffer(), y.buffer()));
                if submit_inside {
                    gpu.queue().submit(recorded.take());
                }
            });
            gpu.queue().submit(recorded);
            y.assert_eq(x.host());
        }
    };
    assert_timed(&time(session, copy(true)));
    assert_untimed(
        &time(session, copy(false)),
        FailureKind::Test,
        "submits nothing",
    );
}

#[test]
fn a_little_work_inside_the_closure_does_not_excuse_the_rest() {
    let session = &mut open();
    let clear_and_record = |waiver: Option<&'static str>| {
        move |gpu: &Gpu| {
            if let Some(reason) = waiver {
                gpu.waive(Warning::UntimedResults, reason);
            }
            let x = gpu.random::<u32>(1000, 1..100);
            let y = gpu.output::<u32>(1000);
            let mut recorded = None;
            gpu.timed(Work::bytes(8000), || {
                gpu.queue().write_buffer(y.buffer(), 0, &[0; 4000]);
                gpu.queue().submit([]);
                recorded = Some(copy_commands(gpu, x.buffer(), y.buffer()));
            });
            gpu.queue().submit(recorded);
            y.assert_eq(x.host());
        }
    };
    let late = time(session, clear_and_record(None));
    assert_warns(&late, "untimed-results", "only after the timed work");
    assert_eq!(late.timing, None);
    assert_timed(&time(
        session,
        clear_and_record(Some("only the clearing is of interest")),
    ));
}

#[test]
fn a_closure_may_swap_its_buffers_or_make_its_output() {
    let session = &mut open();
    assert_timed(&time(session, |gpu| {
        let mut from = gpu.scratch_from(&gpu.rng().values::<u32>(1000, 0..100));
        let mut to = gpu.scratch_from(&[0u32; 1000]);
        let first = from.host().to_vec();
        gpu.timed(Work::bytes(8000), || {
            gpu.queue()
                .submit([copy_commands(gpu, from.buffer(), to.buffer())]);
            std::mem::swap(&mut from, &mut to);
        });
        from.assert_eq(first);
    }));
    // Doubling leaves only zeros after 32 repetitions.
    assert_timed(&time(session, |gpu| {
        let mut from = gpu.scratch_from(&gpu.rng().values::<u32>(64, 1..100));
        let mut to = gpu.scratch_from(&[0u32; 64]);
        let first = from.host().to_vec();
        gpu.timed(Work::bytes(512), || {
            each_element(gpu, "u32", "y[i] = 2u * x[i];")
                .bind(&from)
                .bind(&to)
                .dispatch([1, 1, 1]);
            gpu.queue().submit([]);
            std::mem::swap(&mut from, &mut to);
        });
        from.assert_eq(first.iter().map(|x| 2 * x));
    }));
    assert_timed(&time(session, |gpu| {
        let x = gpu.random::<u32>(1000, 0..100);
        let mut latest = None;
        gpu.timed(Work::bytes(8000), || {
            let y = gpu.output::<u32>(1000);
            gpu.queue()
                .submit([copy_commands(gpu, x.buffer(), y.buffer())]);
            latest = Some(y);
        });
        latest.unwrap().assert_eq(x.host());
    }));
}

/// Each invocation takes one ticket, and copies that element if there is one.
fn drain<R>(gpu: &Gpu, y: &Buffer<u32, R>, has_reset: bool, is_drained_before: bool) {
    let next = gpu.scratch_from(&[0u32]);
    let kernel = gpu.kernel(
        "@group(0) @binding(0) var<storage, read_write> y: array<u32>;
         @group(0) @binding(1) var<storage, read_write> next: atomic<u32>;
         @compute @workgroup_size(1) fn rewind() { atomicStore(&next, 0u); }
         @compute @workgroup_size(64) fn drain() {
             if atomicLoad(&next) >= 64u { return; }
             let ticket = atomicAdd(&next, 1u);
             y[ticket] = ticket + 1u;
         }",
    );
    let kernel = kernel.bind(y).bind(&next);
    let drain = || kernel.clone().entry_point("drain").dispatch([1, 1, 1]);
    let rewind = || kernel.clone().entry_point("rewind").dispatch([1, 1, 1]);
    if is_drained_before {
        drain();
    }
    if has_reset {
        gpu.timed_with_reset(Work::bytes(256), rewind, drain);
    } else {
        gpu.timed(Work::bytes(256), drain);
    }
}

#[test]
fn work_that_drains_a_queue_needs_a_reset() {
    let session = &mut open();
    for is_drained_before in [false, true] {
        let into_output = |has_reset: bool| {
            move |gpu: &Gpu| {
                let y = gpu.output::<u32>(64);
                drain(gpu, &y, has_reset, is_drained_before);
                y.assert_eq(1..=64);
            }
        };
        assert_timed(&time(session, into_output(true)));
        assert_untimed(
            &time(session, into_output(false)),
            FailureKind::Test,
            "not done again",
        );
    }
    let in_place = time(session, |gpu| {
        let y = gpu.in_out(&[0u32; 64]);
        drain(gpu, &y, false, false);
        y.assert_eq(1..=64);
    });
    assert_untimed(&in_place, FailureKind::Test, "not done again");
}

#[test]
fn work_in_place_is_timed_unless_it_stops_early() {
    let session = &mut open();
    let scramble = |condition: &'static str, has_reset: bool| {
        move |gpu: &Gpu| {
            let y = gpu.in_out(&Vec::from_iter((0..1024u32).map(|i| 2 * i)));
            let statement = format!(
                "if {condition} {{
                     var value = y[i];
                     for (var k = 0u; k < x[0]; k++) {{ value = value * value + k; }}
                     y[i] = value | 1u;
                 }}"
            );
            let kernel = each_element(gpu, "u32", &statement)
                .bind(&gpu.input(&[40_000u32]))
                .bind(&y);
            let work = || kernel.dispatch([16, 1, 1]);
            if has_reset {
                let first = gpu.input(y.host());
                let copy = each_element(gpu, "u32", "y[i] = x[i];")
                    .bind(&first)
                    .bind(&y);
                gpu.timed_with_reset(Work::flops(1), || copy.dispatch([16, 1, 1]), work);
            } else {
                gpu.timed(Work::flops(1), work);
            }
            let scrambled = |&start: &u32| {
                (0..40_000).fold(start, |value: u32, k| {
                    value.wrapping_mul(value).wrapping_add(k)
                })
            };
            gpu.check(y.read()[7] == scrambled(&y.host()[7]) | 1, "it ran once");
        }
    };
    assert_timed(&time(session, scramble("true", false)));
    assert_timed(&time(session, scramble("y[i] % 2u == 0u", true)));
    let early = time(session, scramble("y[i] % 2u == 0u", false));
    assert_untimed(&early, FailureKind::Test, "times as long as a later one");
}

#[test]
fn results_are_checked_after_timing() {
    let counted = time(&mut open(), |gpu| {
        let y = gpu.output::<u32>(1);
        let mut calls = 0u32;
        gpu.timed(Work::bytes(4), || {
            calls += 1;
            gpu.queue()
                .write_buffer(y.buffer(), 0, &calls.to_le_bytes());
            gpu.queue().submit([]);
        });
        y.assert_eq([1]);
    });
    assert_untimed(
        &counted,
        FailureKind::WrongValue,
        "not after it has been repeated",
    );
}
