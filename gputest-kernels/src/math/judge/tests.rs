//! The judge, on results made up on the host.

use gputest_runtime::Rng;

use super::shader::Shape;
use super::tally::Tally;
use super::{Subject, report};
use crate::math::interval::Interval;
use crate::math::ops::Op;
use crate::math::scalar::Scalar;

fn scalar(name: &str) -> Subject<'static> {
    let op = Op::all().iter().find(|op| op.name == name).unwrap();
    op.subject(Scalar::F32, Shape::SCALAR)
}

fn judged(subject: &Subject<'_>, rows: &[(f32, f32)]) -> Tally {
    let (arguments, results): (Vec<_>, Vec<_>) = rows
        .iter()
        .map(|(x, found)| (x.to_bits(), found.to_bits()))
        .unzip();
    let mut tally = Tally::default();
    tally.judge(subject, 0, &arguments, &results);
    tally
}

#[test]
fn reports_give_the_counts_the_worst_error_and_each_wrong_result() {
    let subject = scalar("inverseSqrt");
    let past = |ulps: u32| f32::from_bits(2f32.to_bits() + ulps);
    let tally = judged(
        &subject,
        &[(-1.0, 7.0), (4.0, 0.5), (0.25, past(1)), (0.25, past(2))],
    );
    assert_eq!(
        report::summary(&subject.call, &tally),
        "4 inputs, 1 unconstrained; worst 4.00 ULP at x = 0.25 (0x3e800000)"
    );
    assert_eq!(
        report::failure(&subject.call, &tally),
        "`inverseSqrt(x)` is outside its bound for 1 of 3 constrained inputs, with |x| from 0.25 to \
         0.25\n  x = 0.25 (0x3e800000): found 2.0000005 (0x40000002), expected 2.0, allowed \
         1.9999998 to 2.0000002 (4.00 ULP off)"
    );
}

#[test]
fn a_result_between_two_allowed_whole_numbers_is_wrong() {
    let wrong = |found| judged(&scalar("floor"), &[(-1e-40, found)]).wrong;
    assert_eq!(
        [-1.0, -0.0, 0.0, -0.5, f32::NAN].map(wrong),
        [0, 0, 0, 1, 1]
    );
}

/// Results near the true ones: some inside the bound, some outside, and some far off.
fn noisy_results(subject: &Subject<'_>, first: u32, rng: &mut Rng) -> Vec<u32> {
    let (takes, gives) = (subject.call.argument_words(), subject.call.result_words());
    let mut allowed = vec![Interval::of(0.0f32); gives.len()];
    let mut results = Vec::new();
    for bits in first..=first + 15 {
        (subject.oracle)(&[takes[0].decode(bits)], &mut allowed);
        for (scalar, allowed) in gives.iter().zip(&allowed) {
            let noise = (rng.bits() as i32 >> 16 >> rng.below(24)) * rng.below(2) as i32;
            results.push(scalar.encode(allowed.exact).wrapping_add_signed(noise));
        }
    }
    results
}

#[test]
fn a_screen_changes_no_finding() {
    let mut screened = 0;
    for op in Op::all().iter().filter(|op| op.shapes[0] == Shape::SCALAR) {
        let fast = op.subject(Scalar::F32, Shape::SCALAR);
        if fast.screen.is_none() {
            continue;
        }
        let plain = Subject {
            screen: None,
            ..op.subject(Scalar::F32, Shape::SCALAR)
        };
        let (mut rng, mut tallies) = (Rng::new(1), [Tally::default(), Tally::default()]);
        // Across the start of each binade, and at three places inside it.
        for first in (0..2048u32).map(|step| (step << 21).saturating_sub(8)) {
            let results = noisy_results(&plain, first, &mut rng);
            tallies[0].judge_run(&fast, first, &results);
            tallies[1].judge_run(&plain, first, &results);
        }
        assert!(tallies[1].wrong > 0, "{}", op.name);
        let [with, without] = tallies.map(|tally| {
            report::summary(&plain.call, &tally) + &report::failure(&plain.call, &tally)
        });
        assert_eq!(with, without, "{}", op.name);
        screened += 1;
    }
    assert!(screened >= 38, "only {screened} operations have a screen");
}

#[test]
fn tallies_merge_alike_in_either_order() {
    let subject = scalar("neg");
    let part = |first: u32| {
        let mut tally = Tally::default();
        let results = Vec::from_iter((first..first + 4).map(|bits| (bits ^ 1 << 31) + 1));
        tally.judge_run(&subject, first, &results);
        tally
    };
    let (early, late) = (1.5f32.to_bits(), 1.75f32.to_bits());
    let [forwards, backwards] =
        [part(early).merge(part(late)), part(late).merge(part(early))].map(|tally| {
            report::summary(&subject.call, &tally) + &report::failure(&subject.call, &tally)
        });
    assert_eq!(forwards, backwards);
    assert!(forwards.contains("worst 1.00 ULP at x = 1.5 ") && forwards.contains("8 of 8"));
}
