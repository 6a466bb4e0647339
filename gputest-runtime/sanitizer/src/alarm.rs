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
    /// The same for a load out of bounds that is no fault, unless `fault` has it too.
    pub discarded_load: Option<(usize, usize)>,
    /// Where all the faults of all dispatches are to be looked for.
    pub suspects: Suspects,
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

/// The checks that may have failed. Many share each bit, so it has some that have not.
///
/// The code that explains a check is large, and a software driver takes minutes to compile that for
/// every check of a large shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Suspects {
    sites: u32,
    /// The highest bit is for barriers.
    variables: u32,
}

impl Suspects {
    /// Whether the check of bounds or of unwritten memory with this number is one.
    pub(crate) fn has_site(self, site: usize) -> bool {
        // Invocations that a device abandons at a barrier never tell what else they have found.
        self.has_barriers() || self.sites & (1 << (site % 32)) != 0
    }

    /// Whether races on the variable with this number are.
    pub(crate) fn has_variable(self, variable: usize) -> bool {
        self.variables & (1 << (variable % 31)) != 0
    }

    pub(crate) fn has_barriers(self) -> bool {
        self.variables >> 31 != 0
    }

    /// Those that either has.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            sites: self.sites | other.sites,
            variables: self.variables | other.variables,
        }
    }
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
    pub const SIZE: u64 = 28;

    /// How many dispatches can share one.
    pub const MOST_DISPATCHES: usize = (1 << (32 - SITE_BITS)) - 1;

    /// Decodes the buffer.
    pub fn read(
        [
            first_fault,
            first_cut,
            gaps,
            ended,
            first_discard,
            sites,
            variables,
        ]: [u32; 7],
    ) -> Self {
        let before_any_cut = |word: u32| {
            let dispatch = stamped_dispatch(word);
            let site = ((word & SITE_MASK) as usize).checked_sub(1)?;
            (dispatch < stamped_dispatch(first_cut)).then_some((dispatch, site))
        };
        Self {
            fault: before_any_cut(first_fault),
            discarded_load: before_any_cut(first_discard),
            suspects: Suspects { sites, variables },
            blind: gaps & CLOCK_OVERFLOWED != 0,
            split_barrier: gaps & SPLIT_BARRIER != 0,
            skipped_barrier: gaps & SKIPPED_BARRIER != 0,
            atomic_start: gaps & ATOMIC_START != 0,
            loop_cut: first_cut != 0,
            ended,
        }
    }
}
