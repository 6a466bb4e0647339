//! The sizes at which kernels tend to go wrong.

use std::ops::RangeInclusive;

use fastrand::Rng;
use gputest_metadata::domain::Domain;

/// A product from here on does not fit an `i32`.
const OVERFLOW: f64 = (1_u64 << 31) as f64;

/// After so many candidates outside the wanted range, any value in it will do.
const MOST_TRIES: usize = 8;

/// What is known of a case, beside the size that is to be chosen.
pub struct Hints<'a> {
    /// The workgroup sizes, array lengths and constants of its shaders.
    pub constants: &'a [u64],
    /// The product of its other sizes.
    pub other_sizes: f64,
}

/// Chooses a value of `domain`, within `range` as far as the domain has any there.
pub fn choose(
    domain: &Domain,
    range: RangeInclusive<u64>,
    hints: &Hints<'_>,
    rng: &mut Rng,
) -> u64 {
    let mut landmarks = std::iter::repeat_with(|| landmark(&range, hints, rng)).take(MOST_TRIES);
    let found = landmarks.find(|(value, _)| range.contains(value));
    let (value, has_neighbours) = found.unwrap_or_else(|| (any_in(&range, rng), false));

    let mut index = domain.count_below(value);
    if has_neighbours {
        // Just past an edge is where most faults show.
        index = index.saturating_add_signed([-1, 0, 1, 1, 2][rng.usize(..5)]);
    }
    let last = domain
        .count_below(range.end().saturating_add(3))
        .saturating_sub(1);
    domain.at(index.min(last))
}

/// A value of some kind, and whether its neighbours are as telling as it is.
fn landmark(range: &RangeInclusive<u64>, hints: &Hints<'_>, rng: &mut Rng) -> (u64, bool) {
    let constant = |rng: &mut Rng| rng.choice(hints.constants).copied().unwrap_or(64);
    match rng.u32(..10) {
        0..=2 => (1 << any_in(range, rng).ilog2(), true),
        3 => (constant(rng).saturating_mul(rng.u64(1..=4)), true),
        // A tile is often a workgroup's size times the items of an invocation.
        4 => (constant(rng).saturating_mul(constant(rng)), true),
        5 => {
            let step = constant(rng).max(1);
            (any_in(range, rng) / step * step, true)
        }
        6 => (next_prime(any_in(range, rng)), false),
        7 => (any_in(range, rng) | 1, false),
        8 => {
            let overflowing = [
                OVERFLOW / hints.other_sizes,
                OVERFLOW.sqrt(),
                OVERFLOW.cbrt(),
            ];
            let least = overflowing[rng.usize(..3)] * [1.0, 1.1, 2.1][rng.usize(..3)];
            (least.ceil() as u64, true)
        }
        _ => (any_in(range, rng), false),
    }
}

/// Each order of magnitude is as likely as the next. It is never 0.
fn any_in(range: &RangeInclusive<u64>, rng: &mut Rng) -> u64 {
    let start = (*range.start()).max(1) as f64;
    let end = (*range.end() as f64).max(start) + 1.0;
    (start * (end / start).powf(rng.f64())) as u64
}

fn next_prime(from: u64) -> u64 {
    let is_prime =
        |number: &u64| (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor));
    // Trial division is slow for larger numbers, which no device could hold anyway.
    (from.max(2)..1 << 40).find(is_prime).unwrap_or(from)
}
