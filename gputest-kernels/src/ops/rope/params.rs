//! The parameters, and which of their values make sense.

use std::f64::consts::TAU;

use gputest_runtime::prelude::*;
use strum::VariantArray;

use crate::ops::view::View;
use crate::param::FloatType;
use crate::tensor::{self, Layout, Shape, repeated};

/// The `freq_base` of a name that gives none.
const USUAL_BASE: f32 = 10_000.0;

/// A ramp that would be shorter, or run backwards, is a step of this length, as in ggml.
const SHORTEST_RAMP: f64 = 0.001;

/// The largest angle. Past it, the error that WGSL allows in an angle could hide a fault.
const MAX_ANGLE: f64 = 32_768.0;

/// How a head's elements are paired, and what turns each pair. Names give ggml's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, VariantArray)]
pub enum Mode {
    /// Neighbours are paired.
    #[param(name = "0")]
    Normal = 0,
    /// The two halves of the window are paired, as in all the modes below.
    #[param(name = "2")]
    Neox = 2,
    /// A token has four positions, each of which turns a section of the pairs.
    #[param(name = "8")]
    Sections = 8,
    /// The same, but each section starts again from the highest frequency.
    #[param(name = "24")]
    Vision = 24,
    /// The first three positions take turns while their sections last. The fourth has the rest.
    #[param(name = "40")]
    Interleaved = 40,
}

/// The parameters of `ROPE`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Rope {
    /// The type of the input and the result.
    pub r#type: FloatType,
    /// Head size, heads, tokens and batch.
    pub ne_a: Shape,
    /// How many of a head's elements are rotated. The rest are copied.
    pub n_dims: usize,
    /// How they are paired and turned.
    pub mode: Mode,
    /// Each position is drawn below this.
    pub n_ctx: u32,
    /// What every angle is scaled by.
    pub fs: f32,
    /// YaRN: how much of `fs` is undone at high frequencies.
    pub ef: f32,
    /// What every rotated element is scaled by.
    pub af: f32,
    /// Whether each pair's angle is divided by a random factor of its own.
    pub ff: bool,
    /// 1 makes the input a corner of a larger tensor, and 2 the second half of its rows.
    pub v: u8,
    /// Whether the result replaces the input.
    #[param(default = false)]
    pub inplace: bool,
    /// Where the rotated window starts in a head.
    #[param(default = 0)]
    pub n_offs: usize,
    /// The pairs that each position turns. Zeros stand for the split that ggml's tests use.
    #[param(default = [0; 4])]
    pub sections: [usize; 4],
    /// YaRN: the context that the model was trained on.
    #[param(default = 0)]
    pub n_ctx_orig: u32,
    /// YaRN: `ef` fades out between the pairs that turn this often in that context.
    #[param(default = [1, 1])]
    pub beta: [u32; 2],
    /// Frequency `i` is `freq_base^(-2i / width)` radians for each position.
    #[param(default = USUAL_BASE)]
    pub freq_base: f32,
    /// ggml's key for `beta[0]`.
    #[param(default = 1.0)]
    pub beta_fast: f32,
    /// YaRN: whether the pairs between which `ef` fades out are rounded outwards to whole ones.
    #[param(default = true)]
    pub truncate: bool,
}

impl Rope {
    /// A case in f32 and the normal mode, with nothing scaled.
    pub const fn plain(ne_a: Shape, n_dims: usize) -> Self {
        Self {
            r#type: FloatType::F32,
            ne_a,
            n_dims,
            mode: Mode::Normal,
            n_ctx: 512,
            fs: 1.0,
            ef: 0.0,
            af: 1.0,
            ff: false,
            v: 0,
            inplace: false,
            n_offs: 0,
            sections: [0; 4],
            n_ctx_orig: 0,
            beta: [1, 1],
            freq_base: USUAL_BASE,
            beta_fast: 1.0,
            truncate: true,
        }
    }

    pub(super) fn view(&self) -> View {
        let (larger, offset) = match self.v {
            0 => ([1; 4], 0),
            1 => ([2, 4, 3, 1], 0),
            2 => ([2, 1, 1, 1], self.ne_a[0]),
            _ => panic!("v must be 0, 1 for a strided view, or 2 for the second half of each row"),
        };
        let parent = Layout::dense(self.r#type, repeated(self.ne_a, larger));
        let layout = parent
            .corner(self.ne_a)
            .moved_by(parent.element.bytes(offset));
        View::new(layout, self.inplace)
    }

    pub(super) fn positions_per_token(&self) -> usize {
        if matches!(self.mode, Mode::Normal | Mode::Neox) {
            1
        } else {
            4
        }
    }

    /// How many pairs follow each position.
    pub(super) fn section_sizes(&self) -> [usize; 4] {
        if self.sections != [0; 4] {
            return self.sections;
        }
        let third = self.n_dims / 3;
        let quarter = self.n_dims / 4;
        match self.mode {
            Mode::Normal | Mode::Neox => [self.n_dims / 2, 0, 0, 0],
            Mode::Sections | Mode::Interleaved => [third, third, third, 0],
            Mode::Vision => [quarter, quarter, 0, 0],
        }
    }

    /// The width over which frequencies fall from 1 to `1 / freq_base`.
    fn spectrum(&self) -> f64 {
        if self.mode == Mode::Vision {
            (self.n_dims / 2) as f64
        } else {
            self.n_dims as f64
        }
    }

    /// The binary logarithm of the ratio from each frequency to the next.
    pub(super) fn log2_ratio(&self) -> f64 {
        -2.0 * f64::from(self.freq_base).log2() / self.spectrum()
    }

    /// The pair at which YaRN starts to fade out, and over how many. Without `n_ctx_orig` it reaches
    /// only the first pair. The op is defined by these two numbers as f32 holds them.
    pub(super) fn ramp(&self) -> (f32, f32) {
        let pair_that_turns = |turns: f64| {
            let wavelength = f64::from(self.n_ctx_orig) / turns;
            self.spectrum() / 2.0 * (wavelength / TAU).log(self.freq_base.into())
        };
        let fast = if self.beta == [1, 1] {
            self.beta_fast.into()
        } else {
            self.beta[0].into()
        };
        let mut start = pair_that_turns(fast).max(0.0);
        let mut end = pair_that_turns(self.beta[1].into()).min(self.spectrum() - 1.0);
        if self.truncate {
            start = start.floor();
            end = end.ceil();
        }
        (start as f32, (end - start).max(SHORTEST_RAMP) as f32)
    }

    pub(super) fn requirements(&self) -> Requirements {
        let view = self.view();
        self.assert_window_fits();
        self.assert_frequencies_fall();
        self.assert_angles_can_be_judged();
        let positions = tensor::words(self.ne_a[2] * self.positions_per_token());
        view.requirements(&[positions, tensor::words(self.n_dims / 2)])
    }

    fn assert_window_fits(&self) {
        let Self {
            ne_a: [head, ..],
            n_dims,
            n_offs,
            mode,
            sections,
            ..
        } = *self;
        assert!(
            [head, n_dims, n_offs]
                .iter()
                .all(|size| size.is_multiple_of(2)),
            "elements are rotated in pairs, so ne_a[0], n_dims and n_offs must be even"
        );
        assert!(
            n_dims > 0 && n_offs.saturating_add(n_dims) <= head,
            "n_dims must be at least 2, and n_offs + n_dims at most the head size, ne_a[0]"
        );
        assert!(
            mode != Mode::Vision || (n_dims == head && head.is_multiple_of(4)),
            "mode=24 rotates whole heads: n_dims must be ne_a[0], and a multiple of 4"
        );
        assert!(
            self.positions_per_token() > 1 || sections == [0; 4],
            "sections are for modes 8, 24 and 40"
        );
        let sizes = self.section_sizes();
        assert!(
            (1..=head).contains(&sizes.into_iter().fold(0, usize::saturating_add)),
            "the sections, {sizes:?}, must add up to between 1 and the head size"
        );
    }

    fn assert_frequencies_fall(&self) {
        let Self {
            freq_base,
            beta,
            beta_fast,
            ..
        } = *self;
        assert!(
            (2.0..=1e12).contains(&freq_base),
            "freq_base must be from 2 to 1e12"
        );
        assert!(
            beta[0] >= beta[1] && beta[1] > 0,
            "beta must be [fast,slow], with fast >= slow >= 1"
        );
        assert!(
            (1.0..=1e9).contains(&beta_fast),
            "beta_fast must be from 1 to 1e9"
        );
        assert!(
            beta == [1, 1] || beta_fast == 1.0,
            "beta and beta_fast both say where YaRN starts to fade out: give one"
        );
    }

    fn assert_angles_can_be_judged(&self) {
        let Self {
            n_ctx, fs, ef, af, ..
        } = *self;
        assert!(
            (1..=1 << 24).contains(&n_ctx),
            "n_ctx must be from 1 to 2^24, as f32 can count"
        );
        let scales = 1.0 / 1024.0..=1024.0;
        assert!(
            scales.contains(&fs) && scales.contains(&af),
            "fs and af must be 1/1024 to 1024"
        );
        assert!((0.0..=1.0).contains(&ef), "ef must be from 0 to 1");
        let fastest = if ef > 0.0 { fs.max(1.0) } else { fs };
        assert!(
            f64::from(n_ctx) * f64::from(fastest) <= MAX_ANGLE,
            "n_ctx * fs, and with ef also n_ctx, must be at most {MAX_ANGLE}: larger angles are \
             too inexact in f32 to judge"
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ramp_lies_between_the_pairs_that_turn_beta_times() {
        // In 4096 positions, pair 10 of 32 turns 36.7 times, and pair 23 turns 0.87 times.
        let plain = Rope::plain([64, 1, 1, 1], 64);
        assert_eq!(
            Rope {
                n_ctx_orig: 4096,
                beta: [32, 1],
                ..plain
            }
            .ramp(),
            (10.0, 13.0)
        );
        assert_eq!(
            Rope {
                n_ctx_orig: 4096,
                beta_fast: 32.0,
                ..plain
            }
            .ramp(),
            (10.0, 13.0)
        );
        assert_eq!(plain.ramp(), (0.0, 0.001));
        assert_eq!(
            Rope {
                truncate: false,
                ..plain
            }
            .ramp(),
            (0.0, 0.001)
        );
    }

    #[test]
    fn an_untruncated_ramp_ends_where_the_turns_are_exact() {
        let yarn = Rope {
            n_ctx_orig: 4096,
            beta_fast: 32.0,
            ..Rope::plain([128, 1, 1, 1], 128)
        };
        let (start, length) = Rope {
            freq_base: 1e6,
            truncate: false,
            ..yarn
        }
        .ramp();
        let turns = |pair: f32| 4096.0 * 1e6_f64.powf(-f64::from(pair) / 64.0) / TAU;
        assert!((turns(start) - 32.0).abs() < 1e-4, "{start}");
        assert!((turns(start + length) - 1.0).abs() < 1e-5, "{length}");
    }

    #[test]
    fn impossible_values_are_refused() {
        let fine = Rope::plain([8, 1, 1, 1], 8);
        crate::ops::catalog::assert_refused(
            Rope::requirements,
            &[
                (Rope { v: 3, ..fine }, "v must"),
                (Rope::plain([9, 1, 1, 1], 8), "even"),
                (Rope { n_dims: 3, ..fine }, "even"),
                (Rope { n_offs: 2, ..fine }, "head size"),
                (
                    Rope {
                        n_offs: usize::MAX - 1,
                        ..fine
                    },
                    "head size",
                ),
                (
                    Rope {
                        mode: Mode::Vision,
                        n_dims: 4,
                        ..fine
                    },
                    "whole heads",
                ),
                (
                    Rope {
                        mode: Mode::Sections,
                        n_dims: 2,
                        ..fine
                    },
                    "add up",
                ),
                (
                    Rope {
                        mode: Mode::Sections,
                        sections: [usize::MAX; 4],
                        ..fine
                    },
                    "add up",
                ),
                (
                    Rope {
                        sections: [1; 4],
                        ..fine
                    },
                    "modes 8",
                ),
                (Rope { n_ctx: 0, ..fine }, "n_ctx must"),
                (Rope { fs: 128.0, ..fine }, "too inexact"),
                (
                    Rope {
                        n_ctx: 65_536,
                        fs: 0.25,
                        ef: 1.0,
                        ..fine
                    },
                    "too inexact",
                ),
                (
                    Rope {
                        af: f32::NAN,
                        ..fine
                    },
                    "af must",
                ),
                (Rope { ef: -1.0, ..fine }, "ef must"),
                (
                    Rope {
                        beta: [1, 32],
                        ..fine
                    },
                    "beta must",
                ),
                (
                    Rope {
                        beta_fast: 0.5,
                        ..fine
                    },
                    "beta_fast must",
                ),
                (
                    Rope {
                        beta_fast: f32::NAN,
                        ..fine
                    },
                    "beta_fast must",
                ),
                (
                    Rope {
                        beta: [32, 1],
                        beta_fast: 32.0,
                        ..fine
                    },
                    "give one",
                ),
                (
                    Rope {
                        freq_base: 1.0,
                        ..fine
                    },
                    "freq_base must",
                ),
                (
                    Rope {
                        freq_base: f32::INFINITY,
                        ..fine
                    },
                    "freq_base must",
                ),
            ],
        );
    }
}
