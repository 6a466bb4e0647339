//! What the `SUBGROUP_*` and `GROUP_*` families run on.
//!
//! A case compiles one shader. A first dispatch finds its subgroups, the family plans trials for
//! them, and a second runs each trial as a workgroup. Every invocation reports its lane, subgroup
//! and active set; those reports are checked, and the family's oracle works from them alone.

mod claim;
mod explain;
mod inputs;
mod judge;
mod lanes;
mod memory;
mod op;
mod plan;
mod reports;
mod value;
mod variant;

pub use claim::{Claim, Lane, Want};
use gputest_runtime::Param;
pub use inputs::Votes;
pub use lanes::{Lanes, MAX_WIDTH};
pub use memory::Memory;
pub use op::Op;
pub use plan::{Plan, Trial};
pub use value::{Type, Value};
pub use variant::{OTHER_SHAPES, Shape, USUAL, Variant, variants};

/// One operation of a family: its kernel, its inputs and its oracle.
pub trait Family {
    /// Defines the `run` that `frame.wgsl` calls.
    fn wgsl(&self, of: Type) -> String;

    /// Adds the trials.
    fn plan(&self, plan: &mut Plan);

    /// What the lane's results must be.
    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim>;

    /// How many results an invocation has room for.
    fn slots(&self) -> usize {
        1
    }

    /// Whether the operation is defined for the type.
    fn accepts(&self, _of: Type) -> bool {
        true
    }

    /// Whether the kernel has a divergent branch of its own before it reports the active lanes.
    fn diverges(&self) -> bool {
        false
    }

    /// Lines that end each of its failure reports.
    fn remark(&self) -> &'static str {
        ""
    }
}

/// A value as a case's name spells it.
pub fn word(value: &impl Param) -> String {
    let mut text = String::new();
    value.write_value(&mut text);
    text
}

/// `kernels`, with the one called `function` as the `operation`.
pub fn choose(kernels: &str, function: &str) -> String {
    format!("{kernels}fn operation() {{ {function}(); }}\n")
}

/// A `run` in which the lanes of the trial's mask call `function` of `kernels`.
pub fn in_branch(kernels: &str, function: &str) -> String {
    choose(kernels, function) + include_str!("branch.wgsl")
}
