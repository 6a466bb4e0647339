//! Estimates against intervals, which are the rule, and the tolerances of an arithmetic.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;

use super::format::{self, Format, power_of_two};
use super::interval::{Interval, unordered};
use super::{Arithmetic, Estimate, Terms};

/// One operand in both forms.
#[derive(Clone, Copy)]
struct Sample {
    estimate: Estimate,
    interval: Interval,
}

/// A value of either sign from 1/8 to 8, which half of the time comes with an error of its own.
fn operand(format: &'static Format, rng: &mut Rng) -> Sample {
    let sign = [1.0, -1.0][rng.below(2)];
    let value = sign * format.round_down(rng.uniform(-3.0..3.0).exp2());
    let error = [0.0, 4.0][rng.below(2)] * format.epsilon * value.abs();
    Sample {
        estimate: Estimate {
            error,
            ..Estimate::exact(format, value)
        },
        interval: Interval::point(format, value).within(error),
    }
}

fn positive(x: Sample) -> Sample {
    if x.estimate.value > 0.0 {
        return x;
    }
    Sample {
        estimate: -x.estimate,
        interval: -x.interval,
    }
}

/// Asserts that `estimate` allows all that `interval` does, unless that is unconstrained.
#[track_caller]
fn assert_encloses(estimate: Estimate, interval: Interval) {
    let Some(range) = interval.range() else {
        return;
    };
    let needed = f64::max(range.end() - estimate.value, estimate.value - range.start());
    // The two round their own `f64` arithmetic differently.
    let noise = 4.0 * f64::EPSILON * estimate.value.abs();
    // An estimate leaves out the products of two errors, none of which is over 64 ULP here.
    let second_order = 64.0 * interval.format.epsilon * estimate.error;
    assert!(
        needed <= estimate.error + second_order + noise,
        "{estimate:?} does not enclose {interval:?}"
    );
}

fn for_random_operands(check: impl Fn(Arithmetic, [Sample; 4])) {
    let mut rng = Rng::new(1);
    for arithmetic in [Arithmetic::F32, Arithmetic::F16] {
        let format = arithmetic.format;
        for _ in 0..20_000 {
            check(arithmetic, [(); 4].map(|()| operand(format, &mut rng)));
        }
    }
}

#[test]
fn each_operator_encloses_its_interval() {
    for_random_operands(|_, [x, y, ..]| {
        assert_encloses(x.estimate + y.estimate, x.interval + y.interval);
        assert_encloses(x.estimate - y.estimate, x.interval - y.interval);
        assert_encloses(x.estimate * y.estimate, x.interval * y.interval);
        assert_encloses(x.estimate / y.estimate, x.interval / y.interval);
    });
}

#[test]
fn each_builtin_encloses_its_interval() {
    for_random_operands(|_, [x, ..]| {
        assert_encloses(x.estimate.saturate(), x.interval.saturate());
        assert_encloses(x.estimate.exp(), x.interval.exp());
        assert_encloses(x.estimate.exp2(), x.interval.exp2());
        let (sin, cos) = x.estimate.sin_cos();
        assert_encloses(sin, x.interval.sin());
        assert_encloses(cos, x.interval.cos());
        let one = Interval::point(x.interval.format, 1.0);
        assert_encloses(x.estimate.sigmoid(), one / (one + (-x.interval).exp()));
        let x = positive(x);
        assert_encloses(x.estimate.sqrt(), x.interval.sqrt());
        assert_encloses(x.estimate.log(), x.interval.log());
        assert_encloses(x.estimate.inverse_sqrt(), x.interval.inverse_sqrt());
    });
}

#[test]
fn tanh_encloses_its_formula_on_one_pair_of_exponentials() {
    for_random_operands(|arithmetic, [x, ..]| {
        let ends = |interval: Interval| {
            let range = interval.range().unwrap();
            [range.start(), range.end()].map(|&end| Interval::point(arithmetic.format, end))
        };
        for up in ends(x.interval.exp()) {
            for down in ends((-x.interval).exp()) {
                assert_encloses(x.estimate.tanh(), (up - down) / (up + down));
            }
        }
    });
}

#[test]
fn sums_enclose_their_intervals_in_every_order() {
    for_random_operands(|arithmetic, operands| {
        let mut terms = Terms::default();
        for term in operands {
            terms.push(term.estimate);
        }
        let intervals = operands.map(|term| term.interval);
        assert_encloses(arithmetic.sum(terms), unordered::sum(&intervals));
    });
}

#[test]
fn a_sum_of_squares_encloses_its_interval() {
    for_random_operands(|arithmetic, [x, y, ..]| {
        let x = x.estimate.value;
        let y = y.estimate.value;
        let loaded = |value| Interval::point(arithmetic.format, value);
        let squares = Terms {
            count: 2,
            total: x * x + y * y,
            magnitude: x * x + y * y,
            has_fraction: true,
            ..Terms::default()
        };
        assert_encloses(
            arithmetic.sum_of_products(squares),
            loaded(x) * loaded(x) + loaded(y) * loaded(y),
        );
    });
}

#[test]
fn a_flushed_step_is_carried_into_the_next() {
    let exact = |value| Arithmetic::F32.exact(value);
    assert_encloses(
        exact(-88.0).exp() * exact(1e30_f32.into()),
        Interval::of(-88_f32).exp() * Interval::of(1e30_f32),
    );
}

#[test]
fn each_step_adds_no_more_than_wgsl_grants_it() {
    let exact = |value| Arithmetic::F32.exact(value);
    for (estimate, ulps) in [
        (exact(1.0) + exact(2.0), 1.0),
        (exact(3.0) * exact(5.0), 1.0),
        (exact(3.0) / exact(5.0), 2.5),
        (exact(-4.0).exp(), 11.0),
        (exact(9.0).inverse_sqrt(), 2.0),
        (exact(9.0).log(), 3.0),
    ] {
        let found = estimate.error / (estimate.value * format::F32.epsilon);
        assert!((found - ulps).abs() < 1e-5, "{found} is not {ulps}");
    }
}

#[test]
fn a_divisor_that_may_be_zero_leaves_no_bound() {
    let one = Arithmetic::F32.exact(1.0);
    let tiny = Arithmetic::F32.constant(1.0 + 1e-9) - one;
    assert_eq!((one / tiny).error, f64::INFINITY);
}

#[test]
fn a_tree_rounds_each_term_less_often_than_any_order_may() {
    let ones = Terms {
        count: 1024,
        total: 1024.0,
        magnitude: 1024.0,
        has_fraction: true,
        ..Terms::default()
    };
    for (arithmetic, additions) in [
        (Arithmetic::F32, 1023.0),
        (Arithmetic::F32.summing_in_lanes(256), 12.0),
    ] {
        let roundings = arithmetic.sum(ones).error / (1024.0 * format::F32.epsilon);
        assert_eq!(roundings.floor(), additions);
    }
}

#[test]
fn a_store_adds_its_rounding() {
    let either = Arithmetic::F32.stored_with(&[0.0, 0.25]);
    let nearest = Arithmetic::F32
        .rounding_to_nearest()
        .stored_with(&[0.0, 0.25]);
    let one_ulp = Tolerance::ulps(1).flushing();
    let half_ulp = Tolerance::ulps(0.5).flushing();
    assert_eq!(either.at(1), Tolerance::absolute(0.25) + one_ulp);
    assert_eq!(nearest.at(1), Tolerance::absolute(0.5) + half_ulp);
    assert_eq!([either.at(0), nearest.at(0)], [Tolerance::exact(); 2]);
}

#[test]
fn whole_numbers_add_exactly_while_the_accumulator_holds_them() {
    let error = |arithmetic: Arithmetic, values: &[f64]| {
        let mut terms = Terms::default();
        for &value in values {
            terms.push(arithmetic.exact(value));
        }
        arithmetic.sum(terms).error
    };
    let in_halves = Arithmetic::F32.accumulating_in(ScalarType::F16);
    assert_eq!(error(in_halves, &[2000.0, -48.0]), 0.0);
    assert!(error(in_halves, &[2000.0, -49.0]) > 2.0);
    assert!(error(in_halves, &[2.0, 0.5]) > 0.0);
    assert_eq!(error(Arithmetic::F32, &[2000.0, -49.0]), 0.0);
}

#[test]
fn only_factors_that_lose_bits_widen_a_dot_product() {
    let narrowing = Arithmetic::F32.rounding_factors_to(ScalarType::F16);
    let short = narrowing.dot_product(8, 0, [ScalarType::F16, ScalarType::Bf16]);
    assert_eq!((short.share / format::F32.epsilon).round(), 8.0);
    let one_long = narrowing.dot_product(8, 0, [ScalarType::F16, ScalarType::F32]);
    assert_eq!((one_long.share / power_of_two(-10)).round(), 1.0);
}

#[test]
fn a_quantized_activation_is_off_by_a_share_of_its_blocks_largest() {
    let quantizing = Arithmetic::F32.quantizing_activations(2);
    let mut row = [127.0, 0.25, 0.0, 1.0];
    let product = quantizing.dot_product(4, 0, [ScalarType::F32; 2]);
    product.replace_with_errors(&mut row);
    assert!(row[1] > 0.5 && row[1] < 1.0, "{row:?}");
    assert!(row[2] == 0.0 && row[3] < 0.01, "{row:?}");
}
