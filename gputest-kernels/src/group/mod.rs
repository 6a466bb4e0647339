//! SYCL's non-uniform groups for WGSL: a library to include in shaders, and the `GROUP_*` families
//! that test it.
//!
//! A group is a part of a subgroup that votes, shuffles, reduces and scans on its own. Append the
//! parts of the library that you use to your shader, on a device with `Features::SUBGROUP`:
//!
//! ```
//! use gputest_kernels::group;
//!
//! let shader = [
//!     "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
//!
//!     alias fold_value = f32;
//!     fn fold_combine(a: f32, b: f32) -> f32 { return a + b; }
//!     fn fold_identity() -> f32 { return 0.0; }
//!
//!     // Sums the positive and the other values of each subgroup apart.
//!     @compute @workgroup_size(64)
//!     fn main(@builtin(global_invocation_id) id: vec3u, @builtin(subgroup_invocation_id) lane: u32) {
//!         let side = ballot_group(lane, data[id.x] > 0.0);
//!         data[id.x] = fold_reduce(side, data[id.x], fold_identity());
//!     }",
//!     group::WGSL,
//!     group::FOLD_WGSL,
//! ]
//! .concat();
//! # gputest_runtime::wgpu::naga::front::wgsl::parse_str(&shader).unwrap();
//! ```
//!
//! All members of a group must call each function together.
//!
//! Names that start with `_group_`, `_fold_` or `_joint_` are internal. They can change in any
//! release, so neither call them nor start a name of your own that way.
//!
//! This runs the `GROUP_*` cases:
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::group);
//! ```

mod barrier;
mod config;
mod fold;
mod ids;
mod moves;
mod vote;

pub use crate::group_library::{FOLD_WGSL, JOINT_FOLD_WGSL, JOINT_VOTE_WGSL, WGSL};

/// What the `planted` suite needs of each family.
pub(crate) mod planted {
    pub use super::barrier::GroupBarrier;
    pub use super::config::GroupKind;
    pub use super::fold::{FoldForm, GroupFold};
    pub use super::moves::Move;
    pub use super::vote::{GroupVote, JointVote};
}
