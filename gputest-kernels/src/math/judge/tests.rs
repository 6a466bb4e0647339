//! Tests the judging on results that are made up on the host.

use std::f32::consts::PI;

use gputest_runtime::Rng;

use super::curve::{self, BLOCK_ROWS};
use super::findings::AccuracyFindings;
use super::{Subject, ValueShape, report};
use crate::bound::interval::Interval;
use crate::math::ops::{all_ops, find_op};
use crate::math::word::Word;

fn scalar_subject(name: &str) -> Subject<'static> {
    find_op(name)
        .unwrap()
        .subject(Word::F32, ValueShape::SCALAR)
}

/// Judges pairs of an argument and its result.
fn judge(subject: &Subject<'_>, rows: &[(f32, f32)]) -> AccuracyFindings {
    let mut arguments = Vec::new();
    let mut results = Vec::new();
    for (argument, result) in rows {
        arguments.push(argument.to_bits());
        results.push(result.to_bits());
    }
    let mut findings = AccuracyFindings::default();
    findings.judge_rows(subject, &arguments, &results);
    findings
}

fn whole_report(subject: &Subject<'_>, findings: &AccuracyFindings) -> String {
    report::summary(&subject.call, findings) + &report::failure(&subject.call, findings)
}

#[test]
fn reports_give_the_counts_the_worst_error_and_each_wrong_result() {
    let subject = scalar_subject("inverseSqrt");
    let past_two = |ulps: u32| f32::from_bits(2f32.to_bits() + ulps);
    let rows = [
        (-1.0, 7.0),
        (4.0, 0.5),
        (0.25, past_two(1)),
        (0.25, past_two(2)),
    ];
    let findings = judge(&subject, &rows);
    assert_eq!(
        report::summary(&subject.call, &findings),
        "4 inputs, 1 unconstrained; worst 4.00 ULP at x = 0.25 (0x3e800000)"
    );
    assert_eq!(
        report::failure(&subject.call, &findings),
        "`inverseSqrt(x)` is outside its bound for 1 of 3 constrained inputs, with |x| from 0.25 to \
         0.25\n  x = 0.25 (0x3e800000): found 2.0000005 (0x40000002), expected 2.0, allowed \
         1.9999998 to 2.0000002 (4.00 ULP off)"
    );
}

#[test]
fn a_result_between_two_allowed_whole_numbers_is_wrong() {
    // The argument is subnormal, so its floor is -1, or a zero if it is flushed.
    let count_wrong = |found| judge(&scalar_subject("floor"), &[(-1e-40, found)]).wrong;
    assert_eq!(
        [-1.0, -0.0, 0.0, -0.5, f32::NAN].map(count_wrong),
        [0, 0, 0, 1, 1]
    );
}

/// Makes results for 16 consecutive inputs. Some are inside the bound, some outside, and some far
/// off.
fn noisy_results(subject: &Subject<'_>, first_bits: u32, rng: &mut Rng) -> Vec<u32> {
    let argument_type = subject.call.argument_words()[0];
    let result_types = subject.call.result_words();
    let mut allowed = vec![Interval::of(0.0f32); result_types.len()];
    let mut results = Vec::new();
    for bits in first_bits..=first_bits + 15 {
        (subject.oracle)(&[argument_type.decode(bits)], &mut allowed);
        for (result_type, allowed) in result_types.iter().zip(&allowed) {
            // The random shift gives noise of every size, from one ULP to thousands.
            let mut noise = rng.bits() as i32 >> 16 >> rng.below(24);
            if rng.below(2) == 0 {
                noise = 0;
            }
            results.push(result_type.encode(allowed.exact).wrapping_add_signed(noise));
        }
    }
    results
}

#[test]
fn a_prefilter_changes_no_finding() {
    let mut compared = 0;
    for op in all_ops() {
        if op.shapes[0] != ValueShape::SCALAR {
            continue;
        }
        let fast = op.subject(Word::F32, ValueShape::SCALAR);
        if fast.prefilter.is_none() {
            continue;
        }
        let mut plain = op.subject(Word::F32, ValueShape::SCALAR);
        plain.prefilter = None;
        plain.is_smooth = false;

        let mut rng = Rng::new(1);
        let mut fast_findings = AccuracyFindings::default();
        let mut plain_findings = AccuracyFindings::default();
        // The inputs cross the start of each binade, and three places inside it.
        for step in 0..2048u32 {
            let first_bits = (step << 21).saturating_sub(8);
            let results = noisy_results(&plain, first_bits, &mut rng);
            fast_findings.judge_consecutive(&fast, first_bits, &results);
            plain_findings.judge_consecutive(&plain, first_bits, &results);
        }
        assert!(plain_findings.wrong > 0, "{}", op.name);
        assert_eq!(
            whole_report(&plain, &fast_findings),
            whole_report(&plain, &plain_findings),
            "{}",
            op.name
        );
        compared += 1;
    }
    assert!(
        compared >= 38,
        "only {compared} operations have a prefilter"
    );
}

/// The rounded true results of one block, or where any is allowed, zeros.
fn rounded_results(subject: &Subject<'_>, first_bits: u32) -> Vec<u32> {
    let mut allowed = [Interval::of(0.0f32)];
    let mut results = Vec::new();
    for row in 0..BLOCK_ROWS as u32 {
        (subject.oracle)(&[Word::F32.decode(first_bits + row)], &mut allowed);
        results.push((allowed[0].exact as f32).to_bits());
    }
    results
}

#[test]
fn a_parabola_passes_most_blocks_and_changes_no_finding() {
    // Beside a spread of blocks, these hold an edge of a domain, an overflow or a change of sign.
    let landmarks = [
        1.0,
        0.5,
        2.0,
        PI,
        PI / 2.0,
        88.72284,
        87.33655,
        103.97208,
        126.0,
        128.0,
    ];
    let mut starts: Vec<u32> = (0..=u32::MAX).step_by((1 << 22) + (5 << 12)).collect();
    for landmark in landmarks.into_iter().flat_map(|x: f32| [x, -x]) {
        starts.extend([landmark.to_bits(), landmark.to_bits() - BLOCK_ROWS as u32]);
    }
    starts.sort_unstable();

    let mut smooth = 0;
    for op in all_ops()
        .iter()
        .filter(|op| op.shapes[0] == ValueShape::SCALAR)
    {
        let fast = op.subject(Word::F32, ValueShape::SCALAR);
        if !fast.is_smooth {
            continue;
        }
        smooth += 1;
        let mut plain = op.subject(Word::F32, ValueShape::SCALAR);
        plain.prefilter = None;
        plain.is_smooth = false;

        let mut rng = Rng::new(2);
        // With small faults the worst error decides what passes, and with large ones the bound does.
        for largest_shift in [2, 24] {
            let mut fast_findings = AccuracyFindings::default();
            let mut plain_findings = AccuracyFindings::default();
            let mut passed = 0;
            for start in &starts {
                let first_bits = start - start % BLOCK_ROWS as u32;
                let mut results = rounded_results(&plain, first_bits);
                if rng.below(3) == 0 {
                    let planted = &mut results[rng.below(BLOCK_ROWS)];
                    let steps = 1 + rng.below(1 << largest_shift) as u32;
                    *planted = planted.wrapping_add((steps >> rng.below(largest_shift)).max(1));
                }
                let known = fast_findings.known_errors();
                passed += usize::from(curve::judge(&fast, first_bits, &results, known).is_some());
                fast_findings.judge_consecutive(&fast, first_bits, &results);
                plain_findings.judge_consecutive(&plain, first_bits, &results);
            }
            assert!(passed > starts.len() / 2, "{}: {passed}", op.name);
            assert!(
                largest_shift == 2 || plain_findings.wrong > 0,
                "{}",
                op.name
            );
            let summary = |findings| report::summary(&plain.call, findings);
            assert_eq!(
                summary(&fast_findings),
                summary(&plain_findings),
                "{}",
                op.name
            );
            assert_eq!(fast_findings.wrong, plain_findings.wrong, "{}", op.name);
        }
    }
    assert_eq!(smooth, 9);
}

#[test]
fn findings_merge_alike_in_either_order() {
    let subject = scalar_subject("neg");
    // Every result is 1 ULP off, so only the rule for ties decides which is quoted.
    let four_from = |first: f32| {
        let first_bits = first.to_bits();
        let inputs = first_bits..first_bits + 4;
        let results: Vec<u32> = inputs.map(|bits| (bits ^ (1 << 31)) + 1).collect();
        let mut findings = AccuracyFindings::default();
        findings.judge_consecutive(&subject, first_bits, &results);
        findings
    };
    let forwards = whole_report(&subject, &four_from(1.5).merge(four_from(1.75)));
    let backwards = whole_report(&subject, &four_from(1.75).merge(four_from(1.5)));
    assert_eq!(forwards, backwards);
    assert!(forwards.contains("worst 1.00 ULP at x = 1.5 "));
    assert!(forwards.contains("8 of 8"));
}
