//! Reading what `library/detect.wgsl` recorded.

/// A site, counted from 1, takes this many of the lowest bits of a word. The library has it too.
pub(crate) const SITE_BITS: u32 = 13;
pub(crate) const SITE_MASK: u32 = (1 << SITE_BITS) - 1;

/// The most sites that a shader can have, since 0 stands for none.
pub(crate) const MOST_SITES: usize = SITE_MASK as usize;

// The bits that `finish` in `library/detect.wgsl` sets, each for a way in which faults were missed.
const CLOCK_OVERFLOWED: u32 = 1;
const SPLIT_BARRIER: u32 = 2;
const SKIPPED_BARRIER: u32 = 4;
const ATOMIC_START: u32 = 8;

/// What the dispatches of [`Pass::Detect`](crate::Pass::Detect) left in their one buffer of findings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alarm {
    /// The first dispatch that had a fault, and a site in its program. A fault in a dispatch that
    /// had a loop cut short, or in a later one, does not count.
    pub fault: Option<(usize, usize)>,
    /// Whether some invocation passed more barriers than can be counted, and so missed races.
    pub blind: bool,
    /// Whether only some lanes of a subgroup passed a subgroup barrier, which hides races.
    pub split_barrier: bool,
    /// Whether an invocation may have skipped one barrier and passed another, which hides races.
    pub skipped_barrier: bool,
    /// Whether a dispatch both initialized and read an output with atomics, in an order that is chance.
    pub atomic_start: bool,
    /// Whether the device ended a loop early, so that results and later faults mean nothing.
    pub loop_cut: bool,
    /// How many invocations of shaders with barriers came to their end. It wraps.
    pub ended: u32,
}

/// The bits above the site in the word of a fault. They are inverted, so that the `atomicMax` of all
/// dispatches keeps the earliest.
pub(crate) fn stamp(dispatch: usize) -> u32 {
    !(dispatch as u32) << SITE_BITS
}

/// The dispatch whose stamp a word has. A word of zeros gives one that is later than all others.
fn stamped_dispatch(word: u32) -> usize {
    (!word >> SITE_BITS) as usize
}

impl Alarm {
    /// The size of its buffer, in bytes.
    pub const SIZE: u64 = 16;

    /// How many dispatches can share one.
    pub const MOST_DISPATCHES: usize = (1 << (32 - SITE_BITS)) - 1;

    /// Decodes the buffer.
    pub fn read([first_fault, first_cut, gaps, ended]: [u32; 4]) -> Self {
        let dispatch = stamped_dispatch(first_fault);
        let site_from_one = (first_fault & SITE_MASK) as usize;
        let mut fault = None;
        if site_from_one != 0 && dispatch < stamped_dispatch(first_cut) {
            fault = Some((dispatch, site_from_one - 1));
        }
        Self {
            fault,
            blind: gaps & CLOCK_OVERFLOWED != 0,
            split_barrier: gaps & SPLIT_BARRIER != 0,
            skipped_barrier: gaps & SKIPPED_BARRIER != 0,
            atomic_start: gaps & ATOMIC_START != 0,
            loop_cut: first_cut != 0,
            ended,
        }
    }
}
