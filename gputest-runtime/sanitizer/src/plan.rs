//! Laying out the shadow memory of one dispatch, within a bound.

use std::ops::Range;

use naga::ResourceBinding;

use crate::MOST_VARIABLES;
use crate::program::{Level, Program, Variable};

/// The most shadow memory that a dispatch is given, in bytes.
pub const SHADOW_LIMIT: u64 = 1 << 30;

/// The most of it that stands for workgroup memory. A larger dispatch runs in several launches.
const WORKGROUP_LIMIT: u64 = 32 << 20;

/// A buffer that a dispatch binds.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// Where.
    pub binding: ResourceBinding,
    /// Its size.
    pub bytes: u64,
    /// How much of that is not padding, which a binding needs when it is empty or ends within a word.
    pub filled: u64,
    /// The same for two bindings of one buffer, and only for those.
    pub identity: usize,
}

/// Why a dispatch cannot be checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Oversized {
    /// Its invocations cannot all be numbered.
    #[error("a dispatch has 2^30 invocations or more")]
    Invocations,
    /// Its buffers need more than this many bytes of shadow memory.
    #[error("a dispatch needs more than {} MiB of shadow memory", .0 >> 20)]
    Shadow(u64),
}

/// The shadow memory of one dispatch. It must start as zeros, but for `written`.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Its size in bytes.
    pub size: u64,
    /// For each output, by identity, the bytes that say what has been written. They are to be carried
    /// from one dispatch to the next, and start as zeros.
    pub written: Vec<(usize, Range<u64>)>,
    /// The bytes to clear between launches.
    pub per_launch: Range<u64>,
    /// What it adds to [`Alarm::ended`](crate::Alarm::ended), unless invocations are abandoned.
    pub ending: u32,
    pub(crate) workgroups: [u32; 3],
    /// The size of each variable's buffer.
    pub(crate) bytes: Vec<u64>,
    /// For each variable, the first word of its cells and of its written bits.
    pub(crate) starts: Vec<[u32; 2]>,
    /// By the number of each binding, the length of its array without the padding.
    pub(crate) lengths: [u32; MOST_VARIABLES],
    pub(crate) groups: u32,
    pub(crate) groups_per_launch: u32,
    pub(crate) group_words: u32,
}

impl Program {
    /// Plans a dispatch, with at most `limit` bytes of shadow memory.
    pub fn plan(
        &self,
        workgroups: [u32; 3],
        buffers: &[Bound],
        limit: u64,
    ) -> Result<Plan, Oversized> {
        let groups: u128 = workgroups.iter().map(|&count| u128::from(count)).product();
        let invocations = groups * u128::from(self.invocations_per_group());
        // The upper half of the numbers is for cooperative matrices.
        if invocations > (Level::Whole.many() / 2).into() {
            return Err(Oversized::Invocations);
        }
        let buffer = |of: &Variable| {
            buffers
                .iter()
                .find(|bound| Some(bound.binding) == of.binding)
        };
        let bytes: Vec<_> = self
            .variables
            .iter()
            .map(|v| buffer(v).map_or(0, |b| b.bytes))
            .collect();

        // In words: what is shared by all workgroups, then what each has of its own.
        let (mut shared, mut group_words) = (0, self.ordered.len() as u64);
        let take = |from: &mut u64, words: u64| std::mem::replace(from, *from + words);
        let (mut starts, mut written) = (Vec::new(), Vec::<(usize, Range<u64>)>::new());
        for (variable, &bytes) in self.variables.iter().zip(&bytes) {
            let words = variable.shape.cells(bytes) * variable.levels.len() as u64;
            let from = if variable.binding.is_some() {
                &mut shared
            } else {
                &mut group_words
            };
            let cells = take(from, words);
            let bits = buffer(variable)
                .filter(|_| variable.is_output)
                .map_or(0, |bound| {
                    if let Some((_, known)) = written.iter().find(|(of, _)| *of == bound.identity) {
                        return known.start / 4;
                    }
                    let start = take(&mut shared, bytes.div_ceil(64));
                    written.push((bound.identity, 4 * start..4 * shared));
                    start
                });
            starts.push([cells, bits]);
        }

        let limit = limit.min(SHADOW_LIMIT);
        let room = (limit / 4).saturating_sub(shared).min(WORKGROUP_LIMIT / 4);
        let fitting = room.checked_div(group_words).unwrap_or(u64::MAX);
        if shared > limit / 4 || fitting == 0 {
            return Err(Oversized::Shadow(limit));
        }
        let groups_per_launch = fitting.min(groups as u64).max(1);
        let end = 4 * (shared + groups_per_launch * group_words);
        let starts = self
            .variables
            .iter()
            .zip(starts)
            .map(|(variable, [cells, bits])| {
                let origin = if variable.binding.is_some() {
                    0
                } else {
                    shared
                };
                [(origin + cells) as u32, bits as u32]
            });
        Ok(Plan {
            size: end.max(4),
            written,
            per_launch: 4 * shared..end,
            ending: if self.can_be_abandoned {
                invocations as u32
            } else {
                0
            },
            workgroups,
            starts: starts.collect(),
            bytes,
            lengths: self.lengths(buffers),
            groups: groups as u32,
            groups_per_launch: groups_per_launch as u32,
            group_words: group_words as u32,
        })
    }

    fn lengths(&self, buffers: &[Bound]) -> [u32; MOST_VARIABLES] {
        let padded = |binding: &ResourceBinding| {
            buffers
                .iter()
                .find(|bound| bound.binding == *binding && bound.filled < bound.bytes)
        };
        let mut lengths = [u32::MAX; MOST_VARIABLES];
        // `arrayLength` counts padding, and one array's length rightly guards the accesses to another.
        if self
            .measured
            .iter()
            .any(|binding| padded(binding).is_some())
        {
            return lengths;
        }
        for (binding, array) in &self.arrays {
            let Some(bound) = padded(binding) else {
                continue;
            };
            // An element that holds any data is in bounds, like a word with the last of some bytes.
            let data = bound.filled.saturating_sub(array.offset.into());
            let length = data.div_ceil(array.stride.into());
            lengths[array.number as usize] = length.try_into().unwrap_or(u32::MAX);
        }
        lengths
    }
}
