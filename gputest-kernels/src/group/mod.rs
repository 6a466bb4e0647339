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

pub(crate) mod families;

/// Sets of lanes, the four kinds of group, their votes, and the sources of their shuffles.
///
/// ```wgsl
#[doc = include_str!("lanes.wgsl")]
#[doc = include_str!("group.wgsl")]
/// ```
pub const WGSL: &str = concat!(include_str!("lanes.wgsl"), include_str!("group.wgsl"));

/// Reductions and scans over a group, for one type and operator. It needs [`WGSL`].
///
/// Every name in it starts with `fold_`: for a second operator, include a copy with that replaced.
///
/// ```wgsl
#[doc = include_str!("fold.wgsl")]
/// ```
pub const FOLD_WGSL: &str = include_str!("fold.wgsl");

/// Reductions and scans of an array by a group. It needs [`FOLD_WGSL`], and has the same prefix.
///
/// ```wgsl
#[doc = include_str!("joint.wgsl")]
/// ```
pub const JOINT_WGSL: &str = include_str!("joint.wgsl");

/// Votes on an array by a group. It needs [`WGSL`], and every name in it starts with `joint_`.
///
/// ```wgsl
#[doc = include_str!("joint_vote.wgsl")]
/// ```
pub const JOINT_VOTE_WGSL: &str = include_str!("joint_vote.wgsl");
