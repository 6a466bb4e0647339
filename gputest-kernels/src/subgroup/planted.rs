//! What the `planted` suite needs of the `SUBGROUP_*` and `GROUP_*` families.

pub use super::ballot::Ballot;
pub use super::barrier::{Barrier, Scope};
pub use super::broadcast::Broadcast;
pub use super::fold::{ClusteredReduce, Reduce, Scan};
pub use super::ids::{IdOp, Ids};
pub use super::reconvergence::Flow;
pub use super::rig::{Family, Memory, Op, Type, USUAL, Variant};
pub use super::shuffle::{Quad, Rotate, Shuffle};
pub use super::vote::Vote;
pub use crate::group::families::barrier::GroupBarrier;
pub use crate::group::families::config::Kind;
pub use crate::group::families::fold::{Form, GroupFold};
pub use crate::group::families::moves::Move;
pub use crate::group::families::vote::{GroupVote, JointVote};
