//! What the host must know of an instrumented shader, to plan its dispatches and to report on them.

use std::collections::BTreeSet;

use naga::{Barrier, GlobalVariable, Handle, ResourceBinding, Span};

use crate::access::Operation;
use crate::atomics::Role;
use crate::cells::Cells;
use crate::ir::Space;
use crate::{Discards, Hazard, Pass};

/// Describes one instrumented entry point.
#[derive(Clone, Debug)]
pub(crate) struct Description {
    pub pass: Pass,
    pub discards: Discards,
    pub source: String,
    pub entry_point: String,
    pub workgroup_size: [u32; 3],
    /// The variables that have shadow state. Instrumented code names one by its position here.
    pub variables: Vec<Variable>,
    /// All the checks. Instrumented code names one by its position here.
    pub sites: Vec<Site>,
    /// The kinds of memory that can race and have a barrier, which an invocation can return before.
    pub memories_with_barriers: Vec<SharedMemory>,
    /// Whether its invocations record their arrivals at barriers.
    pub checks_arrivals: bool,
    /// Whether a device can stop an invocation before it comes to any end of the shader.
    pub can_be_abandoned: bool,
    pub runtime_arrays: Vec<RuntimeArray>,
    /// The bindings whose `arrayLength` the shader asks for.
    pub measured_bindings: Vec<ResourceBinding>,
}

impl Description {
    pub fn invocations_per_group(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}

/// An array that fills its buffer from `offset` on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RuntimeArray {
    pub binding: ResourceBinding,
    /// Its variable's number among those that have a binding.
    pub number: u32,
    pub offset: u32,
    pub stride: u32,
}

/// A variable that has shadow state.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub handle: Handle<GlobalVariable>,
    pub name: String,
    /// A variable in workgroup memory has none.
    pub binding: Option<ResourceBinding>,
    pub memory: SharedMemory,
    pub cells: Cells,
    /// Each cell has a shadow word for each of these. There are none if the variable cannot race.
    pub levels: &'static [Level],
    pub has_plain_store: bool,
    /// The roles of its atomics that can race. There are none, or at least two.
    pub roles: BTreeSet<Role>,
    pub has_exchange: bool,
    /// Whether it started with nothing written, and reads of it are checked for that.
    pub starts_unwritten: bool,
    /// The size of its type, in bytes.
    pub size: u32,
    /// What its offsets are multiplied by, so that its smallest scalar has a bit that says if it is written.
    pub scale: u32,
    pub is_read_atomically: bool,
}

impl Variable {
    pub fn can_race(&self) -> bool {
        !self.levels.is_empty()
    }
}

/// A kind of memory that invocations share, and so can race in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SharedMemory {
    Workgroup,
    Storage,
    Texture,
}

impl SharedMemory {
    pub const ALL: [Self; 3] = [Self::Workgroup, Self::Storage, Self::Texture];

    /// The kind of memory that `space` is, if invocations can write it for each other.
    pub fn of(space: Space) -> Option<Self> {
        match space {
            Space::Workgroup => Some(Self::Workgroup),
            Space::Storage => Some(Self::Storage),
            Space::Texture => Some(Self::Texture),
            Space::Uniform | Space::Immediate | Space::Private | Space::Function => None,
        }
    }

    /// The name in WGSL of the barrier that orders it.
    pub fn barrier_name(self) -> &'static str {
        match self {
            Self::Workgroup => "workgroupBarrier()",
            Self::Storage => "storageBarrier()",
            Self::Texture => "textureBarrier()",
        }
    }

    /// The kind of fault that a race in it is.
    pub fn hazard(self) -> Hazard {
        match self {
            Self::Workgroup => Hazard::WorkgroupRace,
            Self::Storage | Self::Texture => Hazard::StorageRace,
        }
    }

    /// The barrier that orders it.
    pub fn barrier(self) -> Barrier {
        match self {
            Self::Workgroup => Barrier::WORK_GROUP,
            Self::Storage => Barrier::STORAGE,
            Self::Texture => Barrier::TEXTURE,
        }
    }

    /// The library's variable that counts those barriers.
    pub fn clock(self) -> &'static str {
        match self {
            Self::Workgroup => "workgroup_clock",
            Self::Storage => "storage_clock",
            Self::Texture => "texture_clock",
        }
    }

    /// Whether one of `variables` is in this memory, and has atomics that can race.
    pub fn has_racing_atomics(self, variables: &[Variable]) -> bool {
        variables
            .iter()
            .any(|variable| variable.memory == self && !variable.roles.is_empty())
    }

    /// Whether one of `variables` is in this memory and can race.
    pub fn can_race(self, variables: &[Variable]) -> bool {
        variables
            .iter()
            .any(|variable| variable.memory == self && variable.can_race())
    }
}

/// A level at which accesses can be unordered. `library/common.wgsl` describes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    /// The period is the whole dispatch.
    Whole,
    /// The period is from one barrier to the next.
    Epoch,
    /// The period is from one subgroup barrier to the next.
    Step,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Whole, Self::Epoch, Self::Step];

    /// The agent that stands for several, which is also the mask of all agents.
    pub const fn many(self) -> u32 {
        match self {
            Self::Whole => 0x7fff_ffff,
            Self::Epoch => 0x7ff,
            Self::Step => 0xff,
        }
    }
}

/// One check at one place in the source.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub check: Check,
    pub operation: Operation,
    pub span: Span,
    /// Whether the access is to one element of a cooperative matrix.
    pub in_tile: bool,
    /// What a report calls the variable or array.
    pub name: String,
    /// The memory that the access is to. A value is in none.
    pub space: Option<Space>,
    /// In a texture, what the index counts along.
    pub axis: Option<&'static str>,
    /// For a race of atomics, what this one is for.
    pub role: Option<Role>,
    /// Whether it is a load whose value may be discarded.
    pub may_be_discarded: bool,
    /// Whether the access is to one component of a vector.
    pub is_component: bool,
    /// The function that it is in, which is all that is known of its place in a shader without text.
    pub function: String,
}

/// What a site looks for. `variable` is a position in [`Description::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    Bounds,
    Race {
        variable: usize,
        memory: SharedMemory,
    },
    Written {
        variable: usize,
    },
    /// The arrival at a barrier.
    Barrier,
    /// The arrival at an end of the entry point.
    Exit,
}

impl Check {
    /// The kind of fault that it finds in an access that does `operation`.
    pub fn hazard(self, operation: Operation) -> Hazard {
        match self {
            Self::Bounds if operation == Operation::Load => Hazard::OutOfBoundsLoad,
            Self::Bounds => Hazard::OutOfBoundsStore,
            Self::Race { memory, .. } => memory.hazard(),
            Self::Written { .. } => Hazard::UnwrittenRead,
            Self::Barrier | Self::Exit => Hazard::DivergentBarrier,
        }
    }
}

impl Site {
    /// A site that is no access.
    pub fn of_control(check: Check, name: &str, span: Span) -> Self {
        Self {
            check,
            operation: Operation::Load,
            span,
            in_tile: false,
            name: name.to_owned(),
            space: None,
            axis: None,
            role: None,
            may_be_discarded: false,
            is_component: false,
            function: String::new(),
        }
    }

    pub fn hazard(&self) -> Hazard {
        self.check.hazard(self.operation)
    }
}
