//! What the `SUBGROUP_*` and `GROUP_*` families run on.
//!
//! A case compiles one shader. A first dispatch finds its subgroups, the family plans trials for
//! them, and a second runs each trial as a workgroup. Every invocation reports its lane, subgroup
//! and active set; those reports are checked, and the family's reference works from them alone.

mod claim;
mod component;
mod explain;
mod family;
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
pub use family::{Family, choose, in_branch};
pub use inputs::Votes;
pub use lanes::{Lanes, MAX_WIDTH};
pub use memory::Memory;
pub use op::FoldOp;
pub use plan::{Trial, TrialPlan};
pub use value::{LaneType, Value};
pub use variant::{OTHER_SHAPES, USUAL, Variant, WorkgroupSize, variants};
