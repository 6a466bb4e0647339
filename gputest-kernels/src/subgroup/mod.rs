//! The `SUBGROUP_*` families: OpenCL's subgroup conformance tests, as far as WGSL can say them.
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::subgroup);
//! ```

mod ballot;
mod barrier;
mod broadcast;
mod fold;
mod ids;
mod reconvergence;
mod shuffle;
mod vote;

/// What the `planted` suite needs of each family.
pub(crate) mod planted {
    pub use super::ballot::Ballot;
    pub use super::barrier::{Barrier, BarrierScope};
    pub use super::broadcast::Broadcast;
    pub use super::fold::{ClusteredReduce, Reduce, Scan};
    pub use super::ids::{IdOp, Ids};
    pub use super::reconvergence::Flow;
    pub use super::shuffle::{Quad, Rotate, Shuffle};
    pub use super::vote::Vote;
}
