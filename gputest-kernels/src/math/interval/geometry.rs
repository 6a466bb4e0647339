//! WGSL's builtins on vectors, which all inherit their bounds.

use std::ops::{Add, Mul};

use super::Interval;

/// Combines up to four terms in every order and grouping, since a device may reassociate.
fn any_order(terms: &[Interval], combine: impl Fn(Interval, Interval) -> Interval) -> Interval {
    // By the set of terms that has gone into it.
    let mut partial = [terms[0]; 16];
    for set in 1usize..1 << terms.len() {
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
    (1..len).for_each(|i| terms[i] = term(i));
    sum(&terms[..len])
}

pub fn dot(x: &[Interval], y: &[Interval]) -> Interval {
    sum_of(x.len(), |i| x[i] * y[i])
}

pub fn length(x: &[Interval]) -> Interval {
    dot(x, x).sqrt()
}

pub fn distance(x: &[Interval], y: &[Interval]) -> Interval {
    sum_of(x.len(), |i| (x[i] - y[i]) * (x[i] - y[i])).sqrt()
}

pub fn cross(x: &[Interval], y: &[Interval], out: &mut [Interval]) {
    fill(out, |at| {
        let (i, j) = ((at + 1) % 3, (at + 2) % 3);
        x[i] * y[j] - x[j] * y[i]
    });
}

pub fn normalize(x: &[Interval], out: &mut [Interval]) {
    let length = length(x);
    fill(out, |i| x[i] / length);
}

pub fn face_forward(x: &[Interval], y: &[Interval], z: &[Interval], out: &mut [Interval]) {
    let facing = dot(z, y).less(x[0].constant(0.0));
    fill(out, |i| facing.choose(x[i], -x[i]));
}

pub fn reflect(x: &[Interval], y: &[Interval], out: &mut [Interval]) {
    let (two, along) = (x[0].constant(2.0), dot(x, y));
    fill(out, |i| x[i] - product(&[two, along, y[i]]));
}

pub fn refract(x: &[Interval], y: &[Interval], ratio: Interval, out: &mut [Interval]) {
    let (zero, along) = (ratio.constant(0.0), dot(y, x));
    let k = 1.0 - product(&[ratio, ratio, 1.0 - along * along]);
    let bend = ratio * along + k.sqrt();
    fill(out, |i| k.less(zero).choose(zero, ratio * x[i] - bend * y[i]));
}

pub fn fill(out: &mut [Interval], element: impl Fn(usize) -> Interval) {
    out.iter_mut().enumerate().for_each(|(i, out)| *out = element(i));
}
