//! The judge against a slow one that shares nothing with it: that walks a sorted list of every
//! value of a type, and does its arithmetic in whole numbers.

mod edges;
mod pairings;
mod streaming;
mod tolerances;

use std::sync::LazyLock;

use half::{bf16, f16};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::comparison::{Comparison, Expected};
use super::poison::Poison;
use super::{Bounds, Element, Layout, Number, Rng, Tolerance, Values};

/// A tolerance in numbers that both judges can work with exactly.
#[derive(Clone, Copy, Debug, Default)]
struct Rule {
    half_ulps: u8,
    /// A power of two, as is `relative`.
    absolute: Option<i32>,
    relative: Option<i32>,
    flushing: bool,
    signed_zeros: bool,
}

impl Rule {
    fn tolerance(self) -> Tolerance {
        let power = |exponent: Option<i32>| match exponent {
            Some(exponent) => 2f64.powi(exponent),
            None => 0.0,
        };
        let mut tolerance = Tolerance::ulps(f64::from(self.half_ulps) / 2.0)
            + Tolerance::absolute(power(self.absolute))
            + Tolerance::relative(power(self.relative));
        if self.flushing {
            tolerance = tolerance.flushing();
        }
        if self.signed_zeros {
            tolerance = tolerance.signed_zeros();
        }
        tolerance
    }
}

/// Every f16 and every expected value here is a whole number of 2^-40.
fn units(x: f64) -> i128 {
    (x * 2f64.powi(40)) as i128
}

/// The magnitudes of f16 in order, which is that of their bits, with 2^16 for infinity.
static MAGNITUDES: LazyLock<Vec<i128>> = LazyLock::new(|| {
    (0..0x7c00)
        .map(|bits| f16::from_bits(bits).to_f64())
        .chain([65536.0])
        .map(units)
        .collect()
});

/// Whether `found` is right for `expected`.
fn slow_f16(rule: Rule, expected: f64, found: f16) -> bool {
    if expected.is_nan() || found.is_nan() {
        return expected.is_nan() && found.is_nan();
    }
    if expected.is_infinite() {
        return found.to_f64() == expected;
    }
    let same_sign = expected.is_sign_negative() == found.is_sign_negative();
    if expected == 0.0 && found == f16::ZERO {
        return same_sign || !rule.signed_zeros;
    }
    let all = &*MAGNITUDES;
    let size = units(expected.abs());
    let below = all.partition_point(|&value| value <= size) - 1;
    let down = size - all[below];
    let up = all[below + 1] - size;
    // A tie goes to the even neighbour.
    let nearest = below + usize::from(up < down || (up == down && below % 2 == 1));
    if usize::from(found.to_bits() & 0x7fff) == nearest && (same_sign || nearest == 0) {
        return true;
    }
    if found.is_infinite() {
        return false;
    }
    let inward = !same_sign || units(found.to_f64().abs()) < size;
    // From a value of the type, the gap that counts is the one on the side of the result.
    let from = if down == 0 && inward {
        below.saturating_sub(1)
    } else {
        below
    };
    let mut allowed = i128::from(rule.half_ulps) * (all[from + 1] - all[from]) / 2;
    if let Some(exponent) = rule.absolute {
        allowed += 1 << (40 + exponent);
    }
    if let Some(exponent) = rule.relative {
        allowed += size >> -exponent;
    }
    let subnormal_passes = size - allowed < all[0x400];
    (units(found.to_f64()) - units(expected)).abs() <= allowed
        || (rule.flushing && found == f16::ZERO && subnormal_passes)
}

/// The arguments of a comparison that most tests leave alone.
#[derive(Clone, Copy, Default)]
struct Options {
    poison: Option<u64>,
    keep_all: bool,
}

/// Feeds `found` in pieces of uneven size, and then asks `question`.
fn compare<T: Element, E: Element, R>(
    expected: &[E],
    found: &[T],
    bounds: Bounds<'_>,
    options: Options,
    question: impl FnOnce(&mut Comparison<'_>) -> R,
) -> R {
    let mut pieces = expected.chunks(333);
    let draw = &mut |window: &mut Vec<u8>| {
        window.extend_from_slice(bytemuck::cast_slice(pieces.next().unwrap_or_default()));
    };
    let source = Expected::Undrawn(Layout::of::<E>().scalar, draw);
    let mut comparison = Comparison::new(
        Layout::of::<T>(),
        found.len(),
        source,
        bounds,
        options.poison,
        options.keep_all,
    );
    for (index, bytes) in Values::of(found).bytes.chunks(5000).enumerate() {
        comparison.feed(index * 5000, bytes);
    }
    question(&mut comparison)
}

/// Whether the comparison passes, and which scalars it finds wrong.
fn judge<T: Element, E: Element>(
    expected: &[E],
    found: &[T],
    bounds: Bounds<'_>,
) -> (bool, Vec<usize>) {
    compare(expected, found, bounds, Options::default(), |comparison| {
        assert_eq!(comparison.expected_elements(), Some(found.len()));
        let passed = comparison.passed();
        let (whole, first) = comparison.whole(Values::of(found));
        (passed, whole.wrong(first, Values::of(found), None))
    })
}

fn passes<T: Element, E: Element>(expected: E, found: T, tolerance: Tolerance) -> bool {
    let (passed, wrong) = judge(&[expected], &[found], Bounds::Same(tolerance));
    assert_eq!(passed, wrong.is_empty());
    passed
}

fn rules() -> impl Strategy<Value = Rule> {
    let seldom = |range| proptest::option::weighted(0.3, range);
    let ulps = prop_oneof![Just(0u8), 0u8..8];
    (ulps, seldom(-26..4), seldom(-12..-2), any::<[bool; 2]>()).prop_map(
        |(half_ulps, absolute, relative, [flushing, signed_zeros])| Rule {
            half_ulps,
            absolute,
            relative,
            flushing,
            signed_zeros,
        },
    )
}

/// An expected value on or between f16's, and a found one, most often near it and near an edge.
fn pairs() -> impl Strategy<Value = (f64, f16)> {
    let near_power = (0u16..64, 0u16..5).prop_map(|(top, by)| (top << 10 | by).wrapping_sub(2));
    let edges = proptest::sample::select(&[0u16, 0x8000, 1, 0x400, 0x7bff, 0x7c00, 0xfc00, 0x7e00]);
    let bits = prop_oneof![any::<u16>(), near_power, edges].boxed();
    let eighths = prop_oneof![Just(0u8), 0u8..8];
    let other = proptest::option::weighted(0.2, bits.clone());
    (bits, eighths, -6i16..=6, other).prop_map(|(bits, eighths, steps, other)| {
        let base = f16::from_bits(bits);
        let place = usize::from(bits & 0x7fff);
        let gap = if base.is_finite() {
            MAGNITUDES[place + 1] - MAGNITUDES[place]
        } else {
            0
        };
        let part = (gap * i128::from(eighths) / 8) as f64 / 2f64.powi(40);
        let expected = (base.to_f64().abs() + part).copysign(base.to_f64());
        let found = f16::from_bits(other.unwrap_or(bits.wrapping_add_signed(steps)));
        (expected, found)
    })
}

/// Defines a slow judge of whole ULPs for a float type, which steps from the expected value.
macro_rules! by_stepping {
    ($name:ident, $type:ty) => {
        fn $name(expected: $type, found: $type, ulps: u8) -> bool {
            if !expected.is_finite() || !found.is_finite() {
                return expected == found || (expected.is_nan() && found.is_nan());
            }
            let next = if found > expected {
                expected.next_up()
            } else {
                expected.next_down()
            };
            found == expected || (found - expected).abs() <= (next - expected).abs() * ulps as $type
        }
    };
}
by_stepping!(slow_f32, f32);
by_stepping!(slow_f64, f64);

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn f16_is_judged_as_slowly(rule in rules(), pairs in prop::collection::vec(pairs(), 50)) {
        for (expected, found) in pairs {
            let right = slow_f16(rule, expected, found);
            prop_assert_eq!(passes(expected, found, rule.tolerance()), right);
            let own = f16::from_f64(expected);
            let right = slow_f16(rule, own.into(), found);
            prop_assert_eq!(passes(own, found, rule.tolerance()), right);
        }
    }

    #[test]
    fn each_vector_has_its_own_tolerance(
        rows in prop::collection::vec((rules(), [pairs(), pairs(), pairs()]), 1..20),
        spared in 0usize..300,
    ) {
        // Long enough that blocks and pieces end within a vector.
        let mut rows = rows.repeat(1 + 900 / rows.len());
        // One wrong value would hide another that is let through, so only one vector may have any.
        for (index, (rule, row)) in rows.iter_mut().enumerate() {
            if index == 3 * spared {
                continue;
            }
            for (expected, found) in row {
                if !slow_f16(*rule, *expected, *found) {
                    *found = f16::nearest(*expected);
                }
            }
        }
        let expected: Vec<_> = rows.iter().map(|(_, row)| row.map(|pair| pair.0)).collect();
        let found: Vec<_> = rows.iter().map(|(_, row)| row.map(|pair| pair.1)).collect();
        let each = |first: usize, into: &mut [Tolerance]| {
            for (tolerance, (rule, _)) in into.iter_mut().zip(&rows[first..]) {
                *tolerance = rule.tolerance();
            }
        };
        let is_wrong = |&i: &usize| {
            !slow_f16(rows[i / 3].0, expected[i / 3][i % 3], found[i / 3][i % 3])
        };
        let wrong: Vec<_> = (0..3 * rows.len()).filter(is_wrong).collect();
        prop_assert_eq!(judge(&expected, &found, Bounds::Each(&each)), (wrong.is_empty(), wrong));
    }

    #[test]
    fn wide_floats_are_judged_as_by_stepping(
        top in 0u64..4096,
        rest in prop_oneof![0u64..4, any::<u64>()],
        ulps in 0u8..5,
    ) {
        let double = top << 52 | rest & (u64::MAX >> 12);
        let single = (top as u32) << 23 | rest as u32 & (u32::MAX >> 9);
        let tolerance = Tolerance::ulps(ulps);
        for steps in -10..=10 {
            let expected = f32::from_bits(single);
            let found = f32::from_bits(single.wrapping_add_signed(steps));
            let right = slow_f32(expected, found, ulps);
            prop_assert_eq!(passes(expected, found, tolerance), right);
            prop_assert_eq!(passes(f64::from(expected), found, tolerance), right);
            let expected = f64::from_bits(double);
            let found = f64::from_bits(double.wrapping_add_signed(steps.into()));
            prop_assert_eq!(passes(expected, found, tolerance), slow_f64(expected, found, ulps));
        }
    }

    #[test]
    fn integers_are_judged_by_their_distance(bits: u64, shift in 0u32..64, allowed in 0u8..3) {
        let expected = bits >> shift;
        let tolerance = Tolerance::ulps(allowed);
        for found in (-3..=3).map(|by| expected.wrapping_add_signed(by)) {
            macro_rules! agree {
                ($($type:ty),+) => {$(
                    let expected = expected as $type;
                    let found = found as $type;
                    let right = expected.abs_diff(found) <= allowed.into();
                    prop_assert_eq!(passes(expected, found, tolerance), right);
                )+};
            }
            agree!(u64, i64, u32, i32, u16, i16, u8, i8);
        }
    }
}

#[test]
fn bf16_has_ulps_of_its_own() {
    let one = bf16::from_bits(0x3f80);
    let next = bf16::from_bits(0x3f81);
    let second = bf16::from_bits(0x3f82);
    assert!(passes(one, next, Tolerance::ulps(1)) && !passes(one, second, Tolerance::ulps(1)));
    assert!(passes(1.0 + 0.49 / 128.0, one, Tolerance::exact()));
    assert!(!passes(1.0 + 0.51 / 128.0, one, Tolerance::exact()));
}

#[test]
fn one_wrong_value_is_found_wherever_it_lies_in_a_buffer_that_is_not_kept() {
    let found = Rng::new(1).values::<f32>(300_001, 1.0..2.0);
    let expected: Vec<_> = found.iter().map(|&x| f64::from(x.next_up())).collect();
    let bounds = Bounds::Same(Tolerance::ulps(1));
    assert_eq!(judge(&expected, &found, bounds), (true, vec![]));
    for index in [0, 1023, 1024, 1249, 1250, 150_000, 300_000] {
        let mut found = found.clone();
        found[index] = found[index].next_down();
        assert_eq!(judge(&expected, &found, bounds), (false, vec![index]));
    }
}

#[test]
fn poison_is_found_only_where_a_whole_value_has_its_bits() {
    let poison = Poison::First.bits(Layout::of::<u32>().scalar) as u32;
    let values = [poison << 16, poison >> 16, 7, poison];
    let mut places = Vec::new();
    super::poison::find(Values::of(&values), poison.into(), 10, &mut places);
    assert_eq!(places, [13]);
    // Here the first bytes that look like poison start within the value before it.
    super::poison::find(
        Values::of(&[poison << 16, poison]),
        poison.into(),
        20,
        &mut places,
    );
    assert_eq!(places, [13, 21]);
}

#[test]
fn the_bound_of_a_sum_holds_in_any_order_and_is_not_far_from_what_happens() {
    let mut rng = Rng::new(2);
    for terms in [2, 3, 17, 1000] {
        let mut values = rng.values::<f32>(terms, -1.0..1.0);
        let exact: f64 = values.iter().map(|&x| f64::from(x)).sum();
        let bound = Tolerance::sum::<f32>(terms, values.iter().map(|x| f64::from(x.abs())).sum());
        for _ in 0..200 {
            rng.shuffle(&mut values);
            assert!(passes(exact, values.iter().sum::<f32>(), bound));
        }
    }
    // Each small term is lost whole, which is half of what rounding the other way could lose.
    let small = f64::from(f32::EPSILON) / 2.0;
    let exact = 1.0 + 1000.0 * small;
    let bound = Tolerance::sum::<f32>(1001, exact);
    assert!(passes(exact, 1.0f32, bound) && !passes(exact + 1010.0 * small, 1.0f32, bound));
}
