//! Laying out the shadow memory of one dispatch, within a bound, and telling the shader of it.
//!
//! The shadow of the storage buffers comes first, and lasts through the dispatch. After it, each
//! workgroup of one launch has a stretch of its own, for its workgroup memory.

use std::ops::Range;

use naga::ResourceBinding;

use crate::description::{Description, Level, SharedMemory};
use crate::watch::Watch;
use crate::{MOST_VARIABLES, alarm};

/// The most shadow memory that a dispatch is given, in bytes.
pub const SHADOW_LIMIT: u64 = 1 << 30;

/// The most of it that stands for workgroup memory. A larger dispatch runs in several launches.
const WORKGROUP_LIMIT: u64 = 32 << 20;

const WORD_BYTES: u64 = 4;

/// An output has a bit for every two bytes, so one word says whether this many have been written.
const BYTES_PER_WRITTEN_WORD: u64 = 64;

/// A buffer or a storage texture that a dispatch binds.
#[derive(Clone, Debug)]
pub struct Bound {
    /// Where the buffer is bound.
    pub binding: ResourceBinding,
    /// The size of the binding. For a texture, it is the number of texels.
    pub bytes: u64,
    /// How much of that is not padding, which a binding needs when it is empty or ends within a word.
    pub filled: u64,
    /// A number that is the same for two bindings of one buffer, and only for those.
    pub identity: usize,
    /// Where the binding starts in its buffer.
    pub offset: u64,
    /// The size of all of that buffer.
    pub buffer_size: u64,
    /// The width and height of a texture.
    pub extent: [u32; 2],
}

impl Bound {
    /// All of a buffer of `bytes`, none of which are padding.
    pub fn whole(binding: ResourceBinding, bytes: u64, identity: usize) -> Self {
        Self {
            binding,
            bytes,
            filled: bytes,
            identity,
            offset: 0,
            buffer_size: bytes,
            extent: [0, 0],
        }
    }
}

/// The size of the bits that say what has been written in a buffer of this size, in bytes.
pub fn written_bits_size(buffer_size: u64) -> u64 {
    buffer_size.div_ceil(BYTES_PER_WRITTEN_WORD) * WORD_BYTES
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
    /// The size of the shadow memory, in bytes.
    pub size: u64,
    /// For each output, by identity, the bytes that say what has been written. They are to be carried
    /// from one dispatch to the next, and start as zeros.
    pub written: Vec<(usize, Range<u64>)>,
    /// The bytes to clear between launches.
    pub per_launch: Range<u64>,
    /// What the dispatch adds to [`Alarm::ended`](crate::Alarm::ended), unless invocations are abandoned.
    pub ending: u32,
    pub(crate) workgroups: [u32; 3],
    /// By the number of each binding, the length of its array without the padding.
    pub(crate) lengths: [u32; MOST_VARIABLES],
    variables: Vec<VariableShadow>,
    groups: u32,
    groups_per_launch: u32,
    words_per_group: u32,
    /// How many of a workgroup's words record its exits. The next records its arrivals.
    exit_words: u32,
}

/// Where the shadow of one variable lies.
#[derive(Clone, Copy, Debug)]
struct VariableShadow {
    /// The size of the variable's buffer, or 0 in workgroup memory.
    buffer_bytes: u64,
    memory: SharedMemory,
    /// The first word of its cells. In workgroup memory, this counts from a workgroup's own start.
    cells_start: u64,
    /// The first word of the bits that say what has been written, if it has those. It counts alike.
    written_start: u64,
    first_byte: u32,
    extent: [u32; 2],
}

/// The shadow that a dispatch needs, before it is known how many workgroups can run in one launch.
struct ShadowLayout {
    storage_words: u64,
    words_per_group: u64,
    variables: Vec<VariableShadow>,
    /// It becomes [`Plan::written`].
    written: Vec<(usize, Range<u64>)>,
}

impl ShadowLayout {
    fn new(shader: &Description, buffers: &[Bound]) -> Self {
        let mut layout = Self {
            storage_words: 0,
            // A workgroup starts with the words in which its invocations record their exits and arrivals.
            words_per_group: shader.memories_with_barriers.len() as u64
                + u64::from(shader.checks_arrivals),
            variables: Vec::new(),
            written: Vec::new(),
        };
        for variable in &shader.variables {
            let buffer = buffers
                .iter()
                .find(|buffer| Some(buffer.binding) == variable.binding);
            let buffer_bytes = match buffer {
                Some(buffer) => buffer.bytes,
                None => 0,
            };
            let cell_words = variable.cells.count(buffer_bytes) * variable.levels.len() as u64;
            let cells_start = layout.reserve(variable.memory, cell_words);
            let written_start = match buffer {
                _ if !variable.starts_unwritten => 0,
                Some(buffer) => layout.reserve_written_bits(buffer),
                None => {
                    let bytes = written_bits_size(u64::from(variable.size * variable.scale));
                    layout.reserve(SharedMemory::Workgroup, bytes / WORD_BYTES)
                }
            };
            layout.variables.push(VariableShadow {
                buffer_bytes,
                memory: variable.memory,
                cells_start,
                written_start,
                first_byte: buffer.map_or(0, |buffer| buffer.offset as u32),
                extent: buffer.map_or([0, 0], |buffer| buffer.extent),
            });
        }
        layout
    }

    /// Reserves `words` in the shadow of `memory`, and gives the first of them.
    fn reserve(&mut self, memory: SharedMemory, words: u64) -> u64 {
        let used = match memory {
            SharedMemory::Storage | SharedMemory::Texture => &mut self.storage_words,
            SharedMemory::Workgroup => &mut self.words_per_group,
        };
        let start = *used;
        *used += words;
        start
    }

    /// Reserves the bits that say what has been written of `buffer`, and gives their first word.
    fn reserve_written_bits(&mut self, buffer: &Bound) -> u64 {
        // What is written through one binding of a buffer is written for the others too.
        for (identity, bytes) in &self.written {
            if *identity == buffer.identity {
                return bytes.start / WORD_BYTES;
            }
        }
        let words = written_bits_size(buffer.buffer_size) / WORD_BYTES;
        let start = self.reserve(SharedMemory::Storage, words);
        let bytes = start * WORD_BYTES..(start + words) * WORD_BYTES;
        self.written.push((buffer.identity, bytes));
        start
    }

    /// How many workgroups can have their shadow at once, within `limit` bytes in all.
    fn groups_that_fit(&self, limit: u64) -> u64 {
        let Some(free_words) = (limit / WORD_BYTES).checked_sub(self.storage_words) else {
            return 0;
        };
        if self.words_per_group == 0 {
            return u64::MAX;
        }
        free_words.min(WORKGROUP_LIMIT / WORD_BYTES) / self.words_per_group
    }
}

impl Plan {
    pub(crate) fn new(
        shader: &Description,
        workgroups: [u32; 3],
        buffers: &[Bound],
        limit: u64,
    ) -> Result<Self, Oversized> {
        // The product of three `u32` and a workgroup's size can overflow 64 bits.
        let groups: u128 = workgroups.iter().map(|&count| u128::from(count)).product();
        let invocations = groups * u128::from(shader.invocations_per_group());
        // The upper half of the numbers is for cooperative matrices.
        if invocations > u128::from(Level::Whole.many() / 2) {
            return Err(Oversized::Invocations);
        }

        let limit = limit.min(SHADOW_LIMIT);
        let layout = ShadowLayout::new(shader, buffers);
        let groups_that_fit = layout.groups_that_fit(limit);
        if groups_that_fit == 0 {
            return Err(Oversized::Shadow(limit));
        }
        // `launches` steps by this, so it is not 0 even in a dispatch of no workgroups.
        let groups_per_launch = groups_that_fit.min(groups as u64).max(1);
        let storage_end = layout.storage_words * WORD_BYTES;
        let end = storage_end + groups_per_launch * layout.words_per_group * WORD_BYTES;

        // Only such a shader counts the invocations that come to their end.
        let ending = if shader.can_be_abandoned {
            invocations as u32
        } else {
            0
        };
        Ok(Self {
            // A binding cannot be empty.
            size: end.max(WORD_BYTES),
            written: layout.written,
            per_launch: storage_end..end,
            ending,
            workgroups,
            lengths: lengths_without_padding(shader, buffers),
            variables: layout.variables,
            groups: groups as u32,
            groups_per_launch: groups_per_launch as u32,
            words_per_group: layout.words_per_group as u32,
            exit_words: shader.memories_with_barriers.len() as u32,
        })
    }

    /// The size of the buffer of the variable with this number.
    pub(crate) fn buffer_bytes(&self, variable: usize) -> u64 {
        self.variables[variable].buffer_bytes
    }

    /// The coordinates of a cell of the variable with this number, which is a texture.
    pub(crate) fn texel(&self, variable: usize, cell: u32) -> Vec<u32> {
        let VariableShadow {
            extent,
            buffer_bytes: texels,
            ..
        } = self.variables[variable];
        let [width, height] = extent.map(|side| side.max(1));
        let mut coordinates = vec![cell % width, cell / width % height];
        if texels > u64::from(width) * u64::from(height) {
            coordinates.push(cell / width / height);
        }
        coordinates
    }

    /// The uniform for each launch, in order. Every launch is of the whole dispatch, so that the
    /// built-in inputs are true, and the workgroups whose turn it is not return at once.
    ///
    /// `dispatch` numbers the dispatches that share one buffer of findings.
    pub fn launches(&self, dispatch: usize, watch: &Watch) -> impl Iterator<Item = Vec<u32>> {
        let first_launch = self.params(dispatch, watch);
        let first_groups = (0..self.groups).step_by(self.groups_per_launch as usize);
        first_groups.map(move |first_group| {
            // Launches differ only in `Params::first_group`.
            let mut params = first_launch.clone();
            params[0] = first_group;
            params
        })
    }

    /// The words of `Params` in `library/common.wgsl`, for the first launch.
    fn params(&self, dispatch: usize, watch: &Watch) -> Vec<u32> {
        let first_group = 0;
        let [grid_x, grid_y, _] = self.workgroups;
        let exits_start = self.first_group_start();
        // No exit has the time 0, so zeros watch nothing.
        let mut watched_group = 0;
        let mut watched_exit_time = 0;
        if let Some(watched) = watch.early_return {
            watched_group = watched.group;
            watched_exit_time = watched.exit_time;
        }
        let (arrival_group, arrival) = watch.arrival.unwrap_or_default();
        let mut words = vec![
            first_group,
            self.groups_per_launch,
            grid_x,
            grid_y,
            self.words_per_group,
            alarm::stamp(dispatch),
            exits_start,
            watched_group,
            watched_exit_time,
            exits_start + self.exit_words,
            arrival_group,
            arrival,
        ];

        for (number, &length) in self.lengths.iter().enumerate() {
            words.extend(self.shadow_starts(number));
            words.extend(watched_race_words(watch, number));
            words.push(length);
            words.extend(self.geometry(number));
        }
        words
    }

    /// The word at which the shadow of the first workgroup of a launch starts.
    fn first_group_start(&self) -> u32 {
        (self.per_launch.start / WORD_BYTES) as u32
    }

    /// The members `cells` and `written` of the library's `Variable` with this number.
    fn shadow_starts(&self, number: usize) -> [u32; 2] {
        let Some(variable) = self.variables.get(number) else {
            return [0, 0];
        };
        let origin = match variable.memory {
            SharedMemory::Storage | SharedMemory::Texture => 0,
            SharedMemory::Workgroup => self.first_group_start(),
        };
        [
            origin + variable.cells_start as u32,
            origin + variable.written_start as u32,
        ]
    }

    /// The members `first_byte` to `height` of the library's `Variable` with this number.
    fn geometry(&self, number: usize) -> [u32; 4] {
        let Some(variable) = self.variables.get(number) else {
            return [0; 4];
        };
        let is_per_group = variable.memory == SharedMemory::Workgroup;
        let [width, height] = variable.extent;
        [variable.first_byte, is_per_group.into(), width, height]
    }
}

/// The members `cell` to `leader` of the library's `Variable` with this number.
fn watched_race_words(watch: &Watch, number: usize) -> [u32; 5] {
    match watch.race(number) {
        // The cell counts from 1, so that zeros watch nothing.
        Some(race) => [
            race.cell + 1,
            race.group,
            race.epoch,
            race.steps,
            race.leader,
        ],
        None => [0; 5],
    }
}

/// By the number of each binding, the length at which the padding of its runtime-sized array starts.
/// `u32::MAX` leaves an array as long as `arrayLength` says.
fn lengths_without_padding(shader: &Description, buffers: &[Bound]) -> [u32; MOST_VARIABLES] {
    let mut lengths = [u32::MAX; MOST_VARIABLES];
    // `arrayLength` counts padding, and one array's length rightly guards the accesses to another.
    for &binding in &shader.measured_bindings {
        if padded_buffer(buffers, binding).is_some() {
            return lengths;
        }
    }
    for array in &shader.runtime_arrays {
        let Some(buffer) = padded_buffer(buffers, array.binding) else {
            continue;
        };
        // An element that holds any data is in bounds, like a word with the last of some bytes.
        let data_bytes = buffer.filled.saturating_sub(array.offset.into());
        let length = data_bytes.div_ceil(array.stride.into());
        lengths[array.number as usize] = length.try_into().unwrap_or(u32::MAX);
    }
    lengths
}

/// The buffer at `binding`, if it ends in padding.
fn padded_buffer(buffers: &[Bound], binding: ResourceBinding) -> Option<&Bound> {
    buffers
        .iter()
        .find(|buffer| buffer.binding == binding && buffer.filled < buffer.bytes)
}
