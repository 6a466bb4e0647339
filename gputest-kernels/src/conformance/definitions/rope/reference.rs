//! Rotating a head in f64, and the error that WGSL allows in it.

use std::f64::consts::TAU;
use std::iter::zip;

use crate::bound::{Arithmetic, Estimate};
use crate::conformance::expected::ExpectedRow;
use crate::conformance::operation::{Pairing, Rotation};

/// Two elements that are rotated together.
#[derive(Clone)]
struct Pair<'a> {
    real: usize,
    imaginary: usize,
    /// The position of each token that turns them.
    positions: &'a [f64],
    /// The radians that they turn by for each position.
    rate: Estimate,
}

/// A pair's scaled sine and cosine at one token.
#[derive(Clone)]
struct Wave {
    sin: Estimate,
    cos: Estimate,
}

/// Which of a token's positions turns a pair.
#[derive(Clone, Copy)]
struct Section {
    axis: usize,
    /// How many pairs of the section come before this one.
    place: usize,
}

/// The reference for one case.
#[derive(Clone)]
pub struct Turner<'a> {
    arithmetic: Arithmetic,
    pairs: Vec<Pair<'a>>,
    magnitude: Estimate,
    /// The waves of the latest token, which its heads share.
    waves: Vec<Wave>,
    token: Option<usize>,
}

impl<'a> Turner<'a> {
    /// `positions` has one run of a position for each token, or four.
    pub fn new(
        rotation: &Rotation,
        arithmetic: Arithmetic,
        positions: &[&'a [f64]],
        factors: &[f64],
    ) -> Self {
        let constant = |value| arithmetic.constant(value);
        let sections = sections(rotation.pairing, rotation.sections);
        let mut pairs = Vec::new();
        for (number, &factor) in factors.iter().enumerate() {
            let section = sections[number % sections.len()];
            let (real, imaginary) = match rotation.pairing {
                Pairing::Normal => (2 * number, 2 * number + 1),
                _ => (number, number + rotation.width / 2),
            };
            let rank = if rotation.pairing == Pairing::Vision {
                section.place
            } else {
                number
            };
            let frequency = (arithmetic.load(rank as f64) * constant(rotation.log2_ratio())).exp2();
            let rate =
                frequency_scale(rotation, arithmetic, number) * frequency / arithmetic.load(factor);
            pairs.push(Pair {
                real: rotation.start + real,
                imaginary: rotation.start + imaginary,
                positions: positions[section.axis],
                // A kernel converts each angle to turns and back. That costs the same relative
                // error at every position, so it is counted here once.
                rate: rate * constant(1.0 / TAU) * constant(TAU),
            });
        }
        Self {
            arithmetic,
            pairs,
            magnitude: magnitude(rotation, arithmetic),
            waves: Vec::new(),
            token: None,
        }
    }

    /// Rotates a `head` of that token, and copies what lies outside the window.
    pub fn apply(&mut self, token: usize, head: &[f64], mut result: ExpectedRow<'_>) {
        if self.token != Some(token) {
            self.move_to(token);
        }
        let load = |column: usize| self.arithmetic.load(head[column]);
        if head.len() > 2 * self.pairs.len() {
            for column in 0..head.len() {
                result.set(column, load(column));
            }
        }
        for (pair, wave) in zip(&self.pairs, &self.waves) {
            let real = load(pair.real);
            let imaginary = load(pair.imaginary);
            result.set(pair.real, wave.cos * real - wave.sin * imaginary);
            result.set(pair.imaginary, wave.sin * real + wave.cos * imaginary);
        }
    }

    fn move_to(&mut self, token: usize) {
        self.token = Some(token);
        self.waves.clear();
        for pair in &self.pairs {
            let angle = self.arithmetic.load(pair.positions[token]) * pair.rate;
            let (sin, cos) = self.arithmetic.sin_cos(angle);
            self.waves.push(Wave {
                sin: sin * self.magnitude,
                cos: cos * self.magnitude,
            });
        }
    }
}

/// What the frequency of a `pair` is scaled by. YaRN undoes some of the scale in the fast pairs.
fn frequency_scale(rotation: &Rotation, arithmetic: Arithmetic, pair: usize) -> Estimate {
    let given = |value: f32| arithmetic.load(value.into());
    if rotation.extrapolation == 0.0 {
        return given(rotation.freq_scale);
    }
    let one = given(1.0);
    let (ramp_start, ramp_length) = rotation.ramp();
    let faded = ((given(pair as f32) - given(ramp_start)) / given(ramp_length)).saturate();
    let undone = (one - faded) * given(rotation.extrapolation);
    given(rotation.freq_scale) * (one - undone) + undone
}

/// What every rotated element is scaled by.
fn magnitude(rotation: &Rotation, arithmetic: Arithmetic) -> Estimate {
    let given = |value: f32| arithmetic.load(value.into());
    if rotation.extrapolation == 0.0 {
        return given(rotation.magnitude);
    }
    let temperature = given(1.0) - arithmetic.constant(0.1) * given(rotation.freq_scale).log();
    given(rotation.magnitude) * temperature
}

/// The section of each pair, until the pattern repeats.
fn sections(mode: Pairing, sizes: [usize; 4]) -> Vec<Section> {
    let mut sections = Vec::new();
    if mode != Pairing::Interleaved {
        for (axis, size) in sizes.into_iter().enumerate() {
            sections.extend((0..size).map(|place| Section { axis, place }));
        }
        return sections;
    }
    // The first three positions take every third pair, and the fourth has whatever they leave.
    sections.resize(sizes.iter().sum(), Section { axis: 3, place: 0 });
    for (axis, &size) in sizes[..3].iter().enumerate() {
        let every_third = sections.iter_mut().skip(axis).step_by(3);
        for (section, place) in zip(every_third, 0..size) {
            *section = Section { axis, place };
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conformance::definitions::RopeKeys;

    fn assert_near(found: &[f64], expected: &[f64]) {
        assert_eq!(found.len(), expected.len());
        assert!(
            zip(found, expected).all(|(found, expected)| (found - expected).abs() < 1e-12),
            "{found:?}"
        );
    }

    fn angles(keys: RopeKeys, positions: &[f64]) -> Vec<f64> {
        let positions: Vec<_> = positions.chunks(1).collect();
        let factors = vec![1.0; keys.n_dims / 2];
        let turner = Turner::new(&keys.rotation(), Arithmetic::F32, &positions, &factors);
        let angle = |pair: &Pair<'_>| pair.positions[0] * pair.rate.value;
        turner.pairs.iter().map(angle).collect()
    }

    #[test]
    fn sections_choose_the_position_and_in_vision_the_frequency() {
        let plain = RopeKeys::plain([8, 1, 1, 1], 8);
        for (mode, sections, expected) in [
            (Pairing::Sections, [1, 2, 0, 0], [2.0, 0.3, 0.03, 0.002]),
            (Pairing::Vision, [0; 4], [2.0, 0.02, 3.0, 0.03]),
            (Pairing::Interleaved, [2, 1, 0, 1], [2.0, 0.3, 0.07, 0.002]),
        ] {
            assert_near(
                &angles(
                    RopeKeys {
                        mode,
                        sections,
                        ..plain
                    },
                    &[2.0, 3.0, 5.0, 7.0],
                ),
                &expected,
            );
        }
    }

    #[test]
    fn yarn_scales_only_the_slow_pairs() {
        let yarn = RopeKeys {
            fs: 0.5,
            ef: 1.0,
            n_ctx_orig: 4096,
            ..RopeKeys::plain([8, 1, 1, 1], 8)
        };
        let angles = angles(
            RopeKeys {
                beta: [32, 1],
                ..yarn
            },
            &[1000.0],
        );
        assert_near(&angles, &[1000.0, 100.0, 7.5, 0.5]);
    }

    #[test]
    fn frequencies_fall_by_the_base() {
        let rope = RopeKeys {
            freq_base: 16.0,
            ..RopeKeys::plain([8, 1, 1, 1], 8)
        };
        assert_near(&angles(rope, &[8.0]), &[8.0, 4.0, 2.0, 1.0]);
    }
}
