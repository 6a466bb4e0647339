//! Intervals against figures worked out from the specification.

use gputest_runtime::prelude::*;

use super::{Interval, unordered};
use crate::bound::format::power_of_two as two;

fn single(x: f32) -> Interval {
    Interval::of(x)
}

fn half(x: f64) -> Interval {
    Interval::of(f16::nearest(x))
}

#[track_caller]
fn is(interval: Interval, low: f64, high: f64) {
    assert_eq!(interval.range(), Some(low..=high));
}

#[track_caller]
fn is_about(interval: Interval, centre: f64, error: f64) {
    is(interval, centre - error, centre + error);
}

#[test]
fn correct_rounding_allows_both_neighbours_and_no_more() {
    is(single(1.5) + single(2.0), 3.5, 3.5);
    is(single(1.0) + single(1e-10), 1.0, 1.0 + two(-23));
    is(half(2048.0) + half(1.0), 2048.0, 2050.0);
    is(single(-1.0001).convert::<f16>(), -1.0 - two(-10), -1.0);
}

#[test]
fn a_sum_that_f64_cannot_hold_keeps_its_second_neighbour() {
    is(single(1.0) - single(f32::MIN_POSITIVE), 1.0 - two(-24), 1.0);
    is(
        single(-1.0) - single(f32::MIN_POSITIVE),
        -1.0 - two(-23),
        -1.0,
    );
}

#[test]
fn subnormals_may_be_flushed_going_in_and_coming_out() {
    is(single(two(-130) as f32) * single(1024.0), 0.0, two(-120));
    is(single(-f32::MIN_POSITIVE) * 0.5, -two(-127), 0.0);
    is(single(f32::MIN_POSITIVE).abs(), two(-126), two(-126));
    is(half(two(-20)).min(half(two(-18))), 0.0, two(-18));
}

#[test]
fn each_bound_has_the_size_that_wgsl_gives() {
    is_about(single(3.0) / single(2.0), 1.5, 2.5 * two(-23));
    is_about(single(0.0).exp(), 1.0, 3.0 * two(-24));
    is_about(single(-5.0).exp2(), two(-5), 13.0 * two(-29));
    is_about(half(3.0).exp2(), 8.0, 7.0 * two(-8));
    is_about(single(2.0).log2(), 1.0, two(-21));
    is_about(half(1.0).log(), 0.0, two(-7));
    is_about(single(8.0).log2(), 3.0, 3.0 * two(-22));
    is_about(single(4.0).inverse_sqrt(), 0.5, 2.0 * two(-25));
    is_about(single(0.0).sin(), 0.0, two(-11));
    is_about(half(0.0).cos(), 1.0, two(-7));
    is_about(single(1.0).atan(), 1f64.atan(), 4096.0 * two(-24));
    is_about(half(1.0).atan2(half(-1.0)), 1f64.atan2(-1.0), 5.0 * two(-9));
    is_about(single(0.0).tanh(), 0.0, 1e-5);
    is_about(single(two(-40) as f32).asin(), two(-40), 6.81e-5);
}

#[test]
fn an_inherited_bound_adds_up_its_steps() {
    // inverseSqrt(4) is 0.5 ± 2^-24, and the ULP above 2 is 2^-22.
    is(
        single(4.0).sqrt(),
        1.0 / (0.5 + two(-24)) - 2.5 * two(-22),
        1.0 / (0.5 - two(-24)) + 2.5 * two(-22),
    );
    is(single(-1e-30).fract(), 1.0 - two(-24), 1.0);
    // Fused, this is 2^-46. Otherwise the product is rounded first, either way.
    let x = single(1.0 + f32::EPSILON);
    let square = single(1.0 + 2.0 * f32::EPSILON);
    is(x.fma(x, -square), 0.0, two(-23));
}

#[test]
fn an_interval_argument_takes_in_the_turning_point() {
    let about_zero = single(-0.5).or(single(0.25));
    is(about_zero.cos(), 0.5f64.cos() - two(-11), 1.0 + two(-11));
    is(about_zero.abs(), 0.0, 0.5);
}

#[test]
fn crossed_limits_give_one_of_two_answers() {
    let clamped = |high| single(9.0).clamp(single(4.0), single(high));
    assert_eq!(
        [1.0, 2.5, 4.0].map(|x| clamped(1.0).contains(x)),
        [true, false, true]
    );
    assert_eq!(
        [-1.0, 0.0].map(|x| clamped(-1.0).contains(x)),
        [true, false]
    );
    let tiny = two(-130);
    assert_eq!(
        [0.0, tiny, 1.0].map(|x| clamped(tiny as f32).contains(x)),
        [true, true, false]
    );
    // The next step's own error lies between its ends.
    assert!(clamped(1.0).exp().contains(1f64.exp()));
}

#[test]
fn mix_may_be_reassociated_and_is_narrow_where_that_loses_nothing() {
    let lossy = single(-4.29e9).mix(single(-2.0), single(1.0));
    assert!(lossy.contains(-2.0) && lossy.contains(0.0));
    is(single(-4.0).mix(single(-2.0), single(1.0)), -2.0, -2.0);
}

#[test]
fn a_sum_may_be_taken_in_any_order() {
    is(unordered::sum(&[1e10, -1e10, 1.0].map(single)), 0.0, 1024.0);
    assert_eq!(
        unordered::sum(&[3e38, -3e38, 3e38].map(single)).range(),
        None
    );
}

#[test]
fn bounds_end_where_wgsl_ends_them() {
    let pairs = [
        (single(f32::MAX), single(f32::INFINITY)),
        (single(f32::MAX) + 0.0, single(f32::MAX) + 1.0),
        (
            1.0 / single(two(126) as f32),
            1.0 / single((two(126) as f32).next_up()),
        ),
        (1.0 / half(two(-14)), 1.0 / half(two(-15))),
        (single(3.0).sin(), single(std::f32::consts::PI).sin()),
        (single(1.57).tan(), single(1.5706).tan()),
        (single(f32::MIN_POSITIVE).sqrt(), single(0.0).sqrt()),
        (single(88.7).exp(), single(88.8).exp()),
        (single(88.0).tanh(), single(88.1).tanh()),
        (half(10.3).tanh(), half(10.5).tanh()),
        (single(0.5).pow(single(3.0)), single(-2.0).pow(single(3.0))),
        (
            single(1.0).atan2(single(1.0)),
            single(0.0).atan2(single(1.0)),
        ),
        (single(0.5).ldexp(128), single(0.25).ldexp(129)),
        (
            single(0.0).smoothstep(single(1.0), single(2.0)),
            single(1.0).smoothstep(single(1.0), single(2.0)),
        ),
    ];
    for (index, (inside, outside)) in pairs.into_iter().enumerate() {
        assert!(
            inside.range().is_some() && outside.range().is_none(),
            "pair {index}"
        );
    }
}

#[test]
fn nothing_constrains_what_follows_an_unconstrained_step() {
    let free = single(f32::NAN);
    let one = single(1.0);
    let after = [
        free * 0.0,
        free.saturate(),
        free.abs().sin(),
        one.min(free),
        one.clamp(free, one),
        one.step(free),
        free.sign(),
        free.ldexp(-200),
        (-free.exp()).exp(),
        free.atan(),
        one.atan2(free),
        one % free,
    ];
    assert_eq!(after.map(Interval::range), [const { None }; 12]);
}

#[test]
fn a_tolerance_reaches_the_further_end() {
    let sum = single(1.0) + single(two(-25) as f32);
    assert_eq!(sum.tolerance(), Tolerance::absolute(3.0 * two(-25)));
}

#[test]
#[should_panic(expected = "promises nothing")]
fn an_unconstrained_interval_is_no_tolerance() {
    _ = single(-1.0).log().tolerance();
}
