//! Rotating a head in f64, and the error that WGSL allows in it.

use std::f64::consts::TAU;
use std::iter::zip;

use super::params::{Mode, Rope};
use crate::bound::{Arithmetic, Estimate, Weight};
use crate::ops::expected::ExpectedRow;

/// Two elements that are rotated together.
struct Pair<'a> {
    real: usize,
    imaginary: usize,
    /// The position of each token that turns them.
    positions: &'a [u32],
    /// The radians that they turn by for each position.
    rate: Estimate,
}

/// A pair's scaled sine and cosine at one token.
struct Wave {
    sin: Weight,
    cos: Weight,
}

/// Which of a token's positions turns a pair.
#[derive(Clone, Copy)]
struct Section {
    axis: usize,
    /// How many pairs of the section come before this one.
    place: usize,
}

/// The reference for one case.
pub struct Rotation<'a> {
    pairs: Vec<Pair<'a>>,
    magnitude: Estimate,
    /// The waves of the latest token, which its heads share.
    waves: Vec<Wave>,
    token: Option<usize>,
}

impl<'a> Rotation<'a> {
    pub fn new(rope: &Rope, positions: &'a [u32], factors: &[f32]) -> Self {
        let positions: Vec<_> = positions.chunks(rope.ne_a[2]).collect();
        let sections = sections(rope.mode, rope.section_sizes());
        let mut pairs = Vec::new();
        for (number, &factor) in factors.iter().enumerate() {
            let section = sections[number % sections.len()];
            let (real, imaginary) = match rope.mode {
                Mode::Normal => (2 * number, 2 * number + 1),
                _ => (number, number + rope.n_dims / 2),
            };
            let rank = if rope.mode == Mode::Vision {
                section.place
            } else {
                number
            };
            let frequency = (exact(rank as f64) * constant(rope.log2_ratio())).exp2();
            let rate = frequency_scale(rope, number) * frequency / exact(factor);
            pairs.push(Pair {
                real: rope.n_offs + real,
                imaginary: rope.n_offs + imaginary,
                positions: positions[section.axis],
                // The kernel converts each angle to turns and back. That costs the same relative
                // error at every position, so it is counted here once.
                rate: rate * constant(1.0 / TAU) * constant(TAU),
            });
        }
        Self {
            pairs,
            magnitude: magnitude(rope),
            waves: Vec::new(),
            token: None,
        }
    }

    /// Rotates a head of that token.
    pub fn apply(&mut self, token: usize, mut head: ExpectedRow<'_>) {
        if self.token != Some(token) {
            self.move_to(token);
        }
        for (pair, wave) in zip(&self.pairs, &self.waves) {
            let real = head.values[pair.real];
            let imaginary = head.values[pair.imaginary];
            head.set(pair.real, wave.cos.times(real).plus(wave.sin, -imaginary));
            head.set(
                pair.imaginary,
                wave.sin.times(real).plus(wave.cos, imaginary),
            );
        }
    }

    fn move_to(&mut self, token: usize) {
        self.token = Some(token);
        self.waves.clear();
        for pair in &self.pairs {
            let angle = exact(pair.positions[token]) * pair.rate;
            let (sin, cos) = angle.sin_cos();
            self.waves.push(Wave {
                sin: (sin * self.magnitude).weight(2),
                cos: (cos * self.magnitude).weight(2),
            });
        }
    }
}

fn exact(value: impl Into<f64>) -> Estimate {
    Arithmetic::F32.exact(value.into())
}

fn constant(value: f64) -> Estimate {
    Arithmetic::F32.constant(value)
}

/// What the frequency of a `pair` is scaled by. YaRN undoes some of `fs` in the fast pairs.
fn frequency_scale(rope: &Rope, pair: usize) -> Estimate {
    if rope.ef == 0.0 {
        return exact(rope.fs);
    }
    let one = exact(1.0);
    let (ramp_start, ramp_length) = rope.ramp();
    let faded = ((exact(pair as f64) - exact(ramp_start)) / exact(ramp_length)).saturate();
    let undone = (one - faded) * exact(rope.ef);
    exact(rope.fs) * (one - undone) + undone
}

/// What every rotated element is scaled by.
fn magnitude(rope: &Rope) -> Estimate {
    if rope.ef == 0.0 {
        return exact(rope.af);
    }
    let temperature = exact(1.0) - constant(0.1) * exact(rope.fs).log();
    exact(rope.af) * temperature
}

/// The section of each pair, until the pattern repeats.
fn sections(mode: Mode, sizes: [usize; 4]) -> Vec<Section> {
    let mut sections = Vec::new();
    if mode != Mode::Interleaved {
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
    use crate::ops::expected::{AllowedError, apply_to_row};

    fn assert_near(found: &[f64], expected: &[f64]) {
        assert_eq!(found.len(), expected.len());
        assert!(
            zip(found, expected).all(|(found, expected)| (found - expected).abs() < 1e-12),
            "{found:?}"
        );
    }

    fn angles(rope: Rope, positions: &[u32]) -> Vec<f64> {
        let rotation = Rotation::new(&rope, positions, &vec![1.0; rope.n_dims / 2]);
        rotation
            .pairs
            .iter()
            .map(|pair| f64::from(pair.positions[0]) * pair.rate.value)
            .collect()
    }

    #[test]
    fn each_mode_rotates_its_own_pairs_within_the_window() {
        // At position 100, the two pairs turn by 100 and by 1.
        let (sin_100, cos_100) = 100_f64.sin_cos();
        let (sin_1, cos_1) = 1_f64.sin_cos();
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
            let mut rotation = Rotation::new(&rope, &[100], &[1.0; 2]);
            let mut head = [5.0, 6.0, 1.0, 0.0, 0.0, 1.0, 7.0, 8.0];
            let errors = apply_to_row(&mut head, |row| rotation.apply(0, row));
            assert_near(&head, &expected);
            for (column, error) in errors.into_iter().enumerate() {
                let is_rotated = (2..6).contains(&column);
                assert_eq!(error != AllowedError::NONE, is_rotated, "{column}");
            }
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
