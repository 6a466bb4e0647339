//! Passes or fails a case on some of its inputs, or on all of them.

use std::fmt;
use std::ops::RangeInclusive;

use gputest_runtime::prelude::*;

use super::findings::AccuracyFindings;
use super::shader::{INPUT_BINDING, LANES_BINDING, OUTPUT_BINDING, QUAD_LANES, RowMapping};
use super::subject::Subject;
use super::{report, sweep};
use crate::math::word::Word;

/// One dispatch takes this many rows. The number makes whole vectors of any width, and is under
/// the limit on workgroups even when each row has a workgroup of its own.
const BATCH_ROWS: usize = 12 << 12;

/// Checks the subject on rows of arguments, which have one word for each scalar.
#[track_caller]
pub fn check_rows(gpu: &Gpu, subject: &Subject<'_>, arguments: &[u32]) {
    let call = &subject.call;
    let arguments_per_row = call.argument_words().len();
    let results_per_row = call.result_words().len();
    let kernel = subject.compile(gpu, &call.buffer_shader());
    let mut findings = AccuracyFindings::default();
    for batch in arguments.chunks(BATCH_ROWS * arguments_per_row) {
        // The last invocation needs whole vectors too. The results of the padding are not judged.
        let rows = (batch.len() / arguments_per_row).next_multiple_of(call.rows_per_invocation());
        let mut padded = batch.to_vec();
        padded.resize(rows * arguments_per_row, 0);
        let input = gpu.input(&padded);
        // This is not an `output`, since a NaN that passes through could be taken for its poison.
        let results = gpu.scratch::<u32>(rows * results_per_row);
        let kernel =
            kernel
                .clone()
                .bind_at(0, INPUT_BINDING, &input)
                .bind_at(0, OUTPUT_BINDING, &results);
        if call.row_mapping == RowMapping::OnePerQuad {
            let ballots = gpu.scratch::<u32>(QUAD_LANES * rows);
            let kernel = kernel.bind_at(0, LANES_BINDING, &ballots);
            kernel.dispatch(call.workgroups(rows));
            require_whole_quads(&ballots.read());
        } else {
            kernel.dispatch(call.workgroups(rows));
        }
        findings.judge_rows(subject, batch, &results.read());
    }
    pass_or_fail(gpu, subject, &findings);
}

/// Checks the subject on every value of its only argument whose bits lie in one of `ranges`.
#[track_caller]
pub fn check_ranges(gpu: &Gpu, subject: &Subject<'_>, ranges: &[RangeInclusive<u32>]) {
    match subject.call.argument_words()[..] {
        [Word::F16] => {
            let mut arguments: Vec<u32> = ranges.iter().cloned().flatten().collect();
            // In order, a vector's components would be too alike to show a mix-up.
            gpu.rng().shuffle(&mut arguments);
            check_rows(gpu, subject, &arguments);
        }
        [_] => {
            let findings = sweep::run(gpu, subject, ranges);
            pass_or_fail(gpu, subject, &findings);
        }
        _ => panic!(
            "`{}` has several arguments, so it has too many inputs to try them all. Use \
             `Inputs::Dense`, or replace every argument but `x` with a constant.",
            subject.call.expression
        ),
    }
}

/// Checks the subject on every value of its only argument.
#[track_caller]
pub fn check_all(gpu: &Gpu, subject: &Subject<'_>) {
    let last_bits = if subject.call.argument_words() == [Word::F16] {
        u16::MAX.into()
    } else {
        u32::MAX
    };
    check_ranges(gpu, subject, &[0..=last_bits]);
}

#[track_caller]
fn pass_or_fail(gpu: &Gpu, subject: &Subject<'_>, findings: &AccuracyFindings) {
    // The note comes first, so that a failing case has it too.
    gpu.note(report::summary(&subject.call, findings));
    assert!(
        findings.unconstrained < findings.inputs,
        "nothing was checked, because any result is allowed for all {} inputs of `{}`. Widen the \
         domain, or give inputs that lie in it.",
        findings.inputs,
        subject.call.expression,
    );
    // The report is written only if the check fails.
    let failure = fmt::from_fn(|out| out.write_str(&report::failure(&subject.call, findings)));
    gpu.check(findings.wrong == 0, failure);
}

/// WGSL does not say how a workgroup is divided, and another layout would read as wrong values.
#[track_caller]
fn require_whole_quads(ballots: &[u32]) {
    assert!(
        ballots.iter().all(|&ballot| ballot == 0b1111),
        "nothing was checked, because the device did not run a workgroup of 4 as lanes 0 to 3 of \
         one subgroup. WGSL allows that, so leave these cases out on this device."
    );
}
