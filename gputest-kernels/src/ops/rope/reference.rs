//! Rotating a head in f64, and the error that WGSL allows in it.

use std::iter::zip;

use super::params::{Mode, Rope};
use crate::ops::slack::{Slack, ULP};

/// Two elements that are rotated together.
struct Pair<'a> {
    real: usize,
    imaginary: usize,
    /// The position of each token that turns them.
    positions: &'a [u32],
    /// Radians for each position, and how far off that may be.
    rate: f64,
    rate_error: f64,
}

/// A pair's scaled sine and cosine at one token, and how far off each may be.
struct Wave {
    sin: f64,
    cos: f64,
    error: f64,
}

/// The reference for one case.
pub struct Rotation<'a> {
    pairs: Vec<Pair<'a>>,
    magnitude: f64,
    /// The waves of the latest token, which its heads share.
    waves: Vec<Wave>,
    token: Option<usize>,
}

impl<'a> Rotation<'a> {
    pub fn new(rope: &Rope, positions: &'a [u32], factors: &[f32]) -> Self {
        let positions: Vec<_> = positions.chunks(rope.ne_a[2]).collect();
        let (fs, ef, af) = (f64::from(rope.fs), f64::from(rope.ef), f64::from(rope.af));
        let (ramp_start, ramp_length) = rope.ramp();
        let slots = slots(rope.mode, rope.section_sizes());
        let pair = |(number, (&factor, &(axis, in_section)))| {
            let (real, imaginary) = match rope.mode {
                Mode::Normal => (2 * number, 2 * number + 1),
                _ => (number, number + rope.n_dims / 2),
            };
            let rank: usize = if rope.mode == Mode::Vision {
                in_section
            } else {
                number
            };
            let frequency = f64::from(rope.freq_base).powf(-2.0 * rank as f64 / rope.spectrum());
            let original = frequency / f64::from(factor);
            // YaRN blends the scaled rate with the original one.
            let faded = (number as f64 - f64::from(ramp_start)) / f64::from(ramp_length);
            let blend = ef * (1.0 - faded.clamp(0.0, 1.0));
            let rate = fs * original + blend * (original - fs * original);
            let blend_error = if ef > 0.0 {
                8.0 * ULP * (fs + 1.0) * original
            } else {
                0.0
            };
            Pair {
                real: rope.n_offs + real,
                imaginary: rope.n_offs + imaginary,
                positions: positions[axis],
                rate,
                rate_error: rate * angle_ulps(frequency) * ULP + blend_error,
            }
        };
        let pairs = zip(factors, slots.iter().cycle())
            .enumerate()
            .map(pair)
            .collect();
        let temperature = if ef > 0.0 {
            1.0 + 0.1 * fs.recip().ln()
        } else {
            1.0
        };
        Self {
            pairs,
            magnitude: af * temperature,
            waves: Vec::new(),
            token: None,
        }
    }

    /// Rotates a head of that token.
    pub fn apply(&mut self, token: usize, head: &mut [f64], slacks: &mut [Option<Slack>]) {
        if self.token.replace(token) != Some(token) {
            self.waves = self
                .pairs
                .iter()
                .map(|pair| self.wave(pair, token))
                .collect();
        }
        for (pair, &Wave { sin, cos, error }) in zip(&self.pairs, &self.waves) {
            let (real, imaginary) = (head[pair.real], head[pair.imaginary]);
            head[pair.real] = real * cos - imaginary * sin;
            head[pair.imaginary] = real * sin + imaginary * cos;
            let slack = Slack::of((real.abs() + imaginary.abs()) * error);
            (slacks[pair.real], slacks[pair.imaginary]) = (slack, slack);
        }
    }

    fn wave(&self, pair: &Pair<'_>, token: usize) -> Wave {
        let position = f64::from(pair.positions[token]);
        let (sin, cos) = (position * pair.rate).sin_cos();
        // A sine moves no faster than its angle, and has 2^-11 of its own. YaRN's magnitude has at
        // most 16 ULP, and two products and a sum follow.
        let error = position * pair.rate_error + 1.0 / 2048.0 + 19.0 * ULP;
        Wave {
            sin: self.magnitude * sin,
            cos: self.magnitude * cos,
            error: self.magnitude * error,
        }
    }
}

/// For each pair until the pattern repeats: the position that turns it, and its place in a section.
fn slots(mode: Mode, sizes: [usize; 4]) -> Vec<(usize, usize)> {
    if mode != Mode::Interleaved {
        return (0..4)
            .flat_map(|axis| (0..sizes[axis]).map(move |place| (axis, place)))
            .collect();
    }
    let mut slots = vec![(3, 0); sizes.iter().sum()];
    for (axis, size) in sizes.into_iter().enumerate().take(3) {
        for (slot, place) in zip(slots.iter_mut().skip(axis).step_by(3), 0..size) {
            *slot = (axis, place);
        }
    }
    slots
}

/// The relative error that WGSL allows in an angle, in ULPs.
fn angle_ulps(frequency: f64) -> f64 {
    let exponent = -frequency.log2();
    // exp2's own 3 + 2|x|; two roundings of x, which exp2 scales by under |x| each; 2.5 for the
    // division; 2 pi, rounded, and its reciprocal; and four products.
    (3.0 + 2.0 * exponent) + 2.0 * exponent + 2.5 + 2.0 + 4.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: &[f64], expected: &[f64]) {
        assert_eq!(found.len(), expected.len());
        assert!(
            zip(found, expected).all(|(a, b)| (a - b).abs() < 1e-12),
            "{found:?}"
        );
    }

    fn angles(rope: Rope, positions: &[u32]) -> Vec<f64> {
        let rotation = Rotation::new(&rope, positions, &vec![1.0; rope.n_dims / 2]);
        rotation
            .pairs
            .iter()
            .map(|pair| f64::from(pair.positions[0]) * pair.rate)
            .collect()
    }

    #[test]
    fn each_mode_rotates_its_own_pairs_within_the_window() {
        // At position 100, the two pairs turn by 100 and by 1.
        let ((sin_100, cos_100), (sin_1, cos_1)) = (100_f64.sin_cos(), 1_f64.sin_cos());
        for (mode, expected) in [
            (
                Mode::Normal,
                [5.0, 6.0, cos_100, sin_100, -sin_1, cos_1, 7.0, 8.0],
            ),
            (
                Mode::Neox,
                [5.0, 6.0, cos_100, -sin_1, sin_100, cos_1, 7.0, 8.0],
            ),
        ] {
            let rope = Rope {
                mode,
                n_offs: 2,
                ..Rope::plain([8, 1, 1, 1], 4)
            };
            let (mut head, mut slacks) = ([5.0, 6.0, 1.0, 0.0, 0.0, 1.0, 7.0, 8.0], [None; 8]);
            Rotation::new(&rope, &[100], &[1.0; 2]).apply(0, &mut head, &mut slacks);
            assert_near(&head, &expected);
            assert_eq!(
                slacks.map(|slack| u8::from(slack.is_some())),
                [0, 0, 1, 1, 1, 1, 0, 0]
            );
        }
    }

    #[test]
    fn sections_choose_the_position_and_in_vision_the_frequency() {
        let plain = Rope::plain([8, 1, 1, 1], 8);
        for (mode, sections, expected) in [
            (Mode::Sections, [1, 2, 0, 0], [2.0, 0.3, 0.03, 0.002]),
            (Mode::Vision, [0; 4], [2.0, 0.02, 3.0, 0.03]),
            (Mode::Interleaved, [2, 1, 0, 1], [2.0, 0.3, 0.07, 0.002]),
        ] {
            assert_near(
                &angles(
                    Rope {
                        mode,
                        sections,
                        ..plain
                    },
                    &[2, 3, 5, 7],
                ),
                &expected,
            );
        }
    }

    #[test]
    fn yarn_scales_only_the_slow_pairs() {
        let yarn = Rope {
            fs: 0.5,
            ef: 1.0,
            n_ctx_orig: 4096,
            ..Rope::plain([8, 1, 1, 1], 8)
        };
        let angles = angles(
            Rope {
                beta: [32, 1],
                ..yarn
            },
            &[1000],
        );
        assert_near(&angles, &[1000.0, 100.0, 7.5, 0.5]);
    }

    #[test]
    fn frequencies_fall_by_the_base() {
        let rope = Rope {
            freq_base: 16.0,
            ..Rope::plain([8, 1, 1, 1], 8)
        };
        assert_near(&angles(rope, &[8]), &[8.0, 4.0, 2.0, 1.0]);
    }
}
