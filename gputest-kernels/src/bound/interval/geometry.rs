//! WGSL's builtins on vectors, which all inherit their bounds.

use super::Interval;
use super::unordered::{product, sum_of};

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
        let i = (at + 1) % 3;
        let j = (at + 2) % 3;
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
    let two = x[0].constant(2.0);
    let along = dot(x, y);
    fill(out, |i| x[i] - product(&[two, along, y[i]]));
}

pub fn refract(x: &[Interval], y: &[Interval], ratio: Interval, out: &mut [Interval]) {
    let zero = ratio.constant(0.0);
    let along = dot(y, x);
    let k = 1.0 - product(&[ratio, ratio, 1.0 - along * along]);
    let bend = ratio * along + k.sqrt();
    fill(out, |i| {
        k.less(zero).choose(zero, ratio * x[i] - bend * y[i])
    });
}

/// Sets each component of `out` to the `element` at its index.
pub fn fill(out: &mut [Interval], element: impl Fn(usize) -> Interval) {
    for (index, place) in out.iter_mut().enumerate() {
        *place = element(index);
    }
}
