//! The keys, and which of their values make sense.

use gputest_runtime::prelude::*;

use crate::conformance::operation::{Pairing, Rotation};
use crate::param::FloatType;
use crate::tensor::{Layout, Shape, repeated};

/// The `freq_base` of a name that gives none.
const USUAL_BASE: f32 = 10_000.0;

/// The largest angle. Past it, the error that WGSL allows in an angle could hide a fault.
const MAX_ANGLE: f64 = 32_768.0;

/// The keys of `ROPE`.
#[derive(Clone, Copy, Debug, Params)]
pub struct RopeKeys {
    /// The type of the input and the result.
    pub r#type: FloatType,
    /// Head size, heads, tokens and batch.
    pub ne_a: Shape,
    /// How many of a head's elements are rotated. The rest are copied.
    pub n_dims: usize,
    /// How they are paired and turned.
    pub mode: Pairing,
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

impl RopeKeys {
    /// A case in f32 and the normal mode, with nothing scaled.
    pub const fn plain(ne_a: Shape, n_dims: usize) -> Self {
        Self {
            r#type: FloatType::F32,
            ne_a,
            n_dims,
            mode: Pairing::Normal,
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

    pub(super) fn layout(&self) -> Layout {
        let (larger, offset) = match self.v {
            0 => ([1; 4], 0),
            1 => ([2, 4, 3, 1], 0),
            2 => ([2, 1, 1, 1], self.ne_a[0]),
            _ => panic!("v must be 0, 1 for a strided view, or 2 for the second half of each row"),
        };
        let parent = Layout::dense(self.r#type, repeated(self.ne_a, larger));
        parent
            .corner(self.ne_a)
            .moved_by(parent.element.bytes(offset))
            .trimmed()
    }

    pub(super) fn positions_per_token(&self) -> usize {
        if matches!(self.mode, Pairing::Normal | Pairing::Neox) {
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
            Pairing::Normal | Pairing::Neox => [self.n_dims / 2, 0, 0, 0],
            Pairing::Sections | Pairing::Interleaved => [third, third, third, 0],
            Pairing::Vision => [quarter, quarter, 0, 0],
        }
    }

    pub(super) fn rotation(&self) -> Rotation {
        let fast = if self.beta == [1, 1] {
            self.beta_fast
        } else {
            self.beta[0] as f32
        };
        Rotation {
            pairing: self.mode,
            start: self.n_offs,
            width: self.n_dims,
            sections: self.section_sizes(),
            base: self.freq_base,
            freq_scale: self.fs,
            magnitude: self.af,
            extrapolation: self.ef,
            original_context: self.n_ctx_orig,
            beta_fast: fast,
            beta_slow: self.beta[1] as f32,
            truncates: self.truncate,
        }
    }

    /// Panics at values that make no sense.
    pub(super) fn validate(&self) {
        self.assert_window_fits();
        self.assert_frequencies_fall();
        self.assert_angles_can_be_judged();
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
            mode != Pairing::Vision || (n_dims == head && head.is_multiple_of(4)),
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
    use std::f64::consts::TAU;

    use super::*;

    #[test]
    fn the_ramp_lies_between_the_pairs_that_turn_beta_times() {
        // In 4096 positions, pair 10 of 32 turns 36.7 times, and pair 23 turns 0.87 times.
        let plain = RopeKeys::plain([64, 1, 1, 1], 64);
        assert_eq!(
            RopeKeys {
                n_ctx_orig: 4096,
                beta: [32, 1],
                ..plain
            }
            .rotation()
            .ramp(),
            (10.0, 13.0)
        );
        assert_eq!(
            RopeKeys {
                n_ctx_orig: 4096,
                beta_fast: 32.0,
                ..plain
            }
            .rotation()
            .ramp(),
            (10.0, 13.0)
        );
        assert_eq!(plain.rotation().ramp(), (0.0, 0.001));
        assert_eq!(
            RopeKeys {
                truncate: false,
                ..plain
            }
            .rotation()
            .ramp(),
            (0.0, 0.001)
        );
    }

    #[test]
    fn an_untruncated_ramp_ends_where_the_turns_are_exact() {
        let yarn = RopeKeys {
            n_ctx_orig: 4096,
            beta_fast: 32.0,
            ..RopeKeys::plain([128, 1, 1, 1], 128)
        };
        let (start, length) = RopeKeys {
            freq_base: 1e6,
            truncate: false,
            ..yarn
        }
        .rotation()
        .ramp();
        let turns = |pair: f32| 4096.0 * 1e6_f64.powf(-f64::from(pair) / 64.0) / TAU;
        assert!((turns(start) - 32.0).abs() < 1e-4, "{start}");
        assert!((turns(start + length) - 1.0).abs() < 1e-5, "{length}");
    }
}
