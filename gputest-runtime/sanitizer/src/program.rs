//! What the host must know of an instrumented shader.

use naga::{AddressSpace, GlobalVariable, Handle, ResourceBinding, Span};

use crate::access::Verb;
use crate::cells::Shape;
use crate::{Hazard, Pass};

/// Describes one instrumented entry point.
#[derive(Clone, Debug)]
pub struct Program {
    /// Where the sanitizer's own buffers go.
    pub bindings: Bindings,
    /// Every binding that the instrumented shader uses, which may not be all of `bindings`.
    pub used: Vec<ResourceBinding>,
    /// Whether `subgroupBarrier` is taken to order workgroup memory, which not every backend does.
    pub trusts_subgroup_barriers: bool,
    pub(crate) pass: Pass,
    pub(crate) source: String,
    pub(crate) entry_point: String,
    pub(crate) workgroup_size: [u32; 3],
    pub(crate) variables: Vec<Variable>,
    pub(crate) sites: Vec<Site>,
    /// The kinds of race for which an invocation can return before a barrier.
    pub(crate) ordered: Vec<Hazard>,
    pub(crate) can_be_abandoned: bool,
    pub(crate) arrays: Vec<(ResourceBinding, RuntimeArray)>,
    /// The bindings whose `arrayLength` the shader asks for.
    pub(crate) measured: Vec<ResourceBinding>,
}

/// An array that fills its buffer from `offset` on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RuntimeArray {
    /// Among the variables that have a binding.
    pub number: u32,
    pub offset: u32,
    pub stride: u32,
}

/// Three places in group 0 that the shader left free.
#[derive(Clone, Copy, Debug)]
pub struct Bindings {
    /// A uniform buffer, which holds one of [`Plan::launches`](crate::Plan::launches).
    pub params: ResourceBinding,
    /// A storage buffer, as [`Plan`](crate::Plan) lays it out.
    pub shadow: ResourceBinding,
    /// A storage buffer of [`Program::findings_size`] bytes, which starts as zeros.
    pub findings: ResourceBinding,
}

/// A variable that has shadow state.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub handle: Handle<GlobalVariable>,
    pub name: String,
    /// None in workgroup memory.
    pub binding: Option<ResourceBinding>,
    pub shape: Shape,
    /// Each cell has a shadow word for each. None if it cannot race.
    pub levels: &'static [Level],
    pub is_output: bool,
    pub read_atomically: bool,
}

/// See `library/common.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Whole,
    Epoch,
    Step,
}

/// One check at one place in the source.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub hazard: Hazard,
    pub verb: Verb,
    pub span: Span,
    pub in_tile: bool,
    pub subject: String,
    pub space: Option<AddressSpace>,
    /// Its number among the variables that have shadow state.
    pub variable: Option<usize>,
}

impl Level {
    /// The agent that stands for several, and the mask of all agents.
    pub const fn many(self) -> u32 {
        match self {
            Self::Whole => 0x7fff_ffff,
            Self::Epoch => 0x7ff,
            Self::Step => 0xff,
        }
    }
}

impl Variable {
    pub fn race(&self) -> Hazard {
        if self.binding.is_some() {
            Hazard::StorageRace
        } else {
            Hazard::WorkgroupRace
        }
    }

    pub fn can_have(&self, race: Hazard) -> bool {
        self.race() == race && !self.levels.is_empty()
    }
}

impl Program {
    pub(crate) fn invocations_per_group(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}
