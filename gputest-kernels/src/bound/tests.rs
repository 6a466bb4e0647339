//! Estimates against intervals, which are the rule, and the tolerances of an arithmetic.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;

use super::format::{self, Format, power_of_two};
use super::interval::{Interval, unordered};
use super::{Arithmetic, Estimate, Rounding, SumOrder, Terms};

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
    for format in [&format::F32, &format::F16] {
        let arithmetic = Arithmetic {
            format,
            ..Arithmetic::F32
        };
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
        let x = positive(x);
        assert_encloses(x.estimate.log(), x.interval.log());
        assert_encloses(x.estimate.inverse_sqrt(), x.interval.inverse_sqrt());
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
fn products_with_loaded_values_enclose_their_intervals() {
    for_random_operands(|arithmetic, [a, b, x, y]| {
        let x = x.estimate.value;
        let y = y.estimate.value;
        let loaded = |value| Interval::point(arithmetic.format, value);
        assert_encloses(a.estimate.weight(1).times(x), a.interval * loaded(x));
        assert_encloses(
            a.estimate.weight(2).times(x).plus(b.estimate.weight(2), y),
            a.interval * loaded(x) + b.interval * loaded(y),
        );
        let squares = Terms {
            count: 2,
            total: x * x + y * y,
            magnitude: x * x + y * y,
            error: 0.0,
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
        (exact(3.0).weight(1).times(5.0), 1.0),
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
        error: 0.0,
    };
    for (sum_order, additions) in [
        (SumOrder::Any, 1023.0),
        (SumOrder::Tree { lanes: 256 }, 12.0),
    ] {
        let arithmetic = Arithmetic {
            sum_order,
            ..Arithmetic::F32
        };
        let roundings = arithmetic.sum(ones).error / (1024.0 * format::F32.epsilon);
        assert_eq!(roundings.floor(), additions);
    }
}

#[test]
fn a_store_adds_its_rounding() {
    let either = Arithmetic::F32;
    let nearest = Arithmetic {
        store: Rounding::Nearest,
        ..either
    };
    let one_ulp = Tolerance::ulps(1).flushing();
    let half_ulp = Tolerance::ulps(0.5).flushing();
    let step = format::F32.epsilon;
    assert_eq!(either.tolerance(0.25), Tolerance::absolute(0.25) + one_ulp);
    assert_eq!(nearest.tolerance(0.25), Tolerance::absolute(0.5) + half_ulp);
    assert_eq!(either.tolerance_of_steps(1), one_ulp);
    assert_eq!(
        nearest.tolerance_of_steps(1),
        Tolerance::relative(2.0 * step) + half_ulp
    );
}

#[test]
fn only_factors_that_lose_bits_widen_a_dot_product() {
    let narrowing = Arithmetic {
        narrows_factors_to: Some(&format::F16),
        ..Arithmetic::F32
    };
    let short = narrowing.dot_product(8, [ScalarType::F16, ScalarType::Bf16]);
    assert_eq!(short(1.0), Tolerance::sum::<f32>(8, 1.0));
    let one_long = narrowing.dot_product(8, [ScalarType::F16, ScalarType::F32]);
    let lost = power_of_two(-10);
    assert_eq!(
        one_long(1.0),
        Tolerance::sum::<f32>(8, 1.0 + lost) + Tolerance::absolute(lost)
    );
}
