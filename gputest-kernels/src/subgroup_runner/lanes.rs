//! Sets of lanes, and the activity masks that cases sweep.

use std::fmt;
use std::ops::{BitAnd, BitOr, Not};

use gputest_runtime::Rng;

/// The most lanes that WGSL allows in a subgroup.
pub const MAX_WIDTH: usize = 128;

/// A set of lanes: lane `i` is bit `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes(pub u128);

impl Lanes {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);
    pub const EVEN: Self = Self::repeating(0x5555_5555);
    pub const ODD: Self = Self::repeating(0xaaaa_aaaa);

    /// The set that has the same `word` for each 32 lanes.
    const fn repeating(word: u32) -> Self {
        Self(word as u128 * 0x1_0000_0001_0000_0001_0000_0001)
    }

    pub fn below(lane: usize) -> Self {
        if lane < MAX_WIDTH {
            Self((1 << lane) - 1)
        } else {
            Self::ALL
        }
    }

    /// The set of that one lane, which is empty if there can be no such lane.
    pub fn only(lane: usize) -> Self {
        if lane < MAX_WIDTH {
            Self(1 << lane)
        } else {
            Self::NONE
        }
    }

    /// The aligned block of `size` lanes that holds `lane`.
    pub fn block(lane: usize, size: usize) -> Self {
        let start = lane - lane % size;
        Self::below(start + size) & !Self::below(start)
    }

    pub fn random(rng: &mut Rng) -> Self {
        Self(u128::from(rng.bits()) << 64 | u128::from(rng.bits()))
    }

    pub fn from_words(words: [u32; 4]) -> Self {
        let mut bits = 0;
        for (index, word) in words.into_iter().enumerate() {
            bits |= u128::from(word) << (32 * index);
        }
        Self(bits)
    }

    /// The set as the four words of a ballot.
    pub fn words(self) -> [u32; 4] {
        std::array::from_fn(|word| (self.0 >> (32 * word)) as u32)
    }

    pub fn has(self, lane: usize) -> bool {
        self & Self::only(lane) != Self::NONE
    }

    pub fn has_all(self, other: Self) -> bool {
        self & other == other
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The lanes in rising order.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            if rest == 0 {
                return None;
            }
            let lane = rest.trailing_zeros() as usize;
            rest &= !(1 << lane);
            Some(lane)
        })
    }

    pub fn filter(self, keep: impl Fn(usize) -> bool) -> Self {
        let mut kept = Self::NONE;
        for lane in self.iter() {
            if keep(lane) {
                kept = kept | Self::only(lane);
            }
        }
        kept
    }
}

impl BitAnd for Lanes {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Lanes {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Lanes {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// The OpenCL suite's 14 masks, with the full one first.
const OPENCL_MASKS: [Lanes; 14] = [
    Lanes::ALL,
    Lanes::repeating(0xf0f0_f0f0),
    Lanes::repeating(0x0f0f_0f0f),
    Lanes::ODD,
    Lanes::EVEN,
    Lanes::repeating(0x0f0f_f0f0),
    Lanes::repeating(0xff00_00ff),
    Lanes::repeating(0xff00_ff00),
    Lanes::repeating(0x00ff_ff00),
    Lanes::repeating(0x8080_8080),
    Lanes::repeating(0x8000_8000),
    Lanes::repeating(0x8000_0000),
    Lanes(1 << 63 | 1 << 127),
    Lanes(1 << 127),
];

const RANDOM_MASKS: usize = 4;

/// Distinct masks over the first `lanes` lanes, none of them empty. The first is the full one.
pub fn activity_masks(lanes: usize, rng: &mut Rng) -> Vec<Lanes> {
    let all = Lanes::below(lanes);
    let half = Lanes::below(lanes / 2);
    let relative = [
        half,
        !half,
        Lanes::only(0),
        !Lanes::only(0),
        Lanes::below(2),
    ];
    let random = std::iter::repeat_with(|| Lanes::random(rng)).take(RANDOM_MASKS);
    let mut masks = Vec::new();
    for mask in OPENCL_MASKS.into_iter().chain(relative).chain(random) {
        // A mask that misses a narrow subgroup is read further up, where it has bits.
        let mut windows = (0..MAX_WIDTH)
            .step_by(lanes)
            .map(|start| Lanes(mask.0 >> start) & all);
        if let Some(fitted) = windows.find(|&window| window != Lanes::NONE)
            && !masks.contains(&fitted)
        {
            masks.push(fitted);
        }
    }
    masks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mask_is_empty_at_any_width() {
        for lanes in 1..=MAX_WIDTH {
            let masks = activity_masks(lanes, &mut Rng::new(0));
            let all = Lanes::below(lanes);
            assert_eq!(masks[0], all);
            assert!(
                masks
                    .iter()
                    .all(|&mask| mask != Lanes::NONE && all.has_all(mask)),
                "{lanes}"
            );
        }
    }

    #[test]
    fn the_widest_subgroup_gets_opencls_masks_unchanged() {
        assert_eq!(
            activity_masks(MAX_WIDTH, &mut Rng::new(0))[..14],
            OPENCL_MASKS
        );
        assert!(activity_masks(4, &mut Rng::new(0)).contains(&Lanes::only(3)));
    }

    #[test]
    fn words_are_laid_out_as_a_ballot() {
        let lanes = Lanes::from_words([1, 2, 0, 1 << 31]);
        assert_eq!(Vec::from_iter(lanes.iter()), [0, 33, 127]);
        assert_eq!(lanes.words(), [1, 2, 0, 1 << 31]);
        assert_eq!(Lanes::block(13, 4), Lanes(0xf000));
    }
}
