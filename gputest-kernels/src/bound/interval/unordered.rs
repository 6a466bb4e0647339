//! Sums and products whose order is up to the device.

use std::ops::{Add, Mul};

use super::Interval;

/// Combines up to four terms in every order and grouping, since a device may reassociate.
fn any_order(terms: &[Interval], combine: impl Fn(Interval, Interval) -> Interval) -> Interval {
    // Each subset of the terms, as a set of bits, has its partial result at that index.
    let mut partial = [terms[0]; 16];
    for set in 1usize..1 << terms.len() {
        // Each way to part the set in two, without its mirror image.
        let mut splits = (1..set).filter(|&part| part & set == part && part < set ^ part);
        let joined = |part: usize| combine(partial[part], partial[set ^ part]);
        partial[set] = match splits.next() {
            Some(first) => splits.map(joined).fold(joined(first), Interval::or),
            None => terms[set.ilog2() as usize],
        };
    }
    partial[(1 << terms.len()) - 1]
}

pub fn sum(terms: &[Interval]) -> Interval {
    any_order(terms, Interval::add)
}

pub fn product(factors: &[Interval]) -> Interval {
    any_order(factors, Interval::mul)
}

/// The sum of `len` terms.
pub fn sum_of(len: usize, term: impl Fn(usize) -> Interval) -> Interval {
    let mut terms = [term(0); 4];
    for (index, place) in terms[..len].iter_mut().enumerate().skip(1) {
        *place = term(index);
    }
    sum(&terms[..len])
}
