//! The WGSL that `group` offers to users, and on which every shader of `subgroup_runner` is built.

/// Sets of lanes, the four kinds of group, their votes, and the sources of their shuffles.
///
/// ```
/// use gputest_kernels::group;
///
/// let own = "
///     fn first_of_four(lane: u32, x: f32) -> f32 {
///         return subgroupShuffle(x, group_lane(fixed_size_group(lane, 4u), 0u));
///     }";
/// let shader = [own, group::WGSL].concat();
/// # gputest_runtime::wgpu::naga::front::wgsl::parse_str(&shader).unwrap();
/// ```
///
/// ```wgsl
#[doc = include_str!("lanes.wgsl")]
#[doc = include_str!("group.wgsl")]
/// ```
pub const WGSL: &str = concat!(include_str!("lanes.wgsl"), include_str!("group.wgsl"));

/// Reductions and scans over a group, for one type and operator. It needs [`WGSL`].
///
/// Every name in it has `fold_`. For a second type or operator, append a copy with that replaced:
///
/// ```
/// let maxima = gputest_kernels::group::FOLD_WGSL.replace("fold_", "most_");
/// assert!(maxima.contains("fn most_reduce("));
/// ```
///
/// ```wgsl
#[doc = include_str!("fold.wgsl")]
/// ```
pub const FOLD_WGSL: &str = include_str!("fold.wgsl");

/// Reductions and scans of an array by a group. It needs [`FOLD_WGSL`], and is copied likewise.
///
/// ```
/// use gputest_kernels::group;
///
/// let own = "
///     @group(0) @binding(0) var<storage, read_write> data: array<u32, 100>;
///     alias fold_value = u32;
///     fn fold_combine(a: u32, b: u32) -> u32 { return a + b; }
///     fn fold_identity() -> u32 { return 0u; }
///     fn fold_load(at: u32) -> u32 { return data[at]; }
///     fn fold_store(at: u32, value: u32) { data[at] = value; }
///     fn total(group: Group) -> u32 { return fold_joint_reduce(group, 100u, 0u); }";
/// let shader = [own, group::WGSL, group::FOLD_WGSL, group::JOINT_FOLD_WGSL].concat();
/// # gputest_runtime::wgpu::naga::front::wgsl::parse_str(&shader).unwrap();
/// ```
///
/// ```wgsl
#[doc = include_str!("joint_fold.wgsl")]
/// ```
pub const JOINT_FOLD_WGSL: &str = include_str!("joint_fold.wgsl");

/// Votes on an array by a group. It needs [`WGSL`].
///
/// Every name in it has `joint_`. For a second predicate, append a copy with that replaced.
///
/// ```
/// use gputest_kernels::group;
///
/// let own = "
///     @group(0) @binding(0) var<storage> data: array<f32, 100>;
///     fn joint_predicate(at: u32) -> bool { return data[at] < 0.0; }
///     fn has_negative(group: Group) -> bool { return joint_any(group, 100u); }";
/// let shader = [own, group::WGSL, group::JOINT_VOTE_WGSL].concat();
/// # gputest_runtime::wgpu::naga::front::wgsl::parse_str(&shader).unwrap();
/// ```
///
/// ```wgsl
#[doc = include_str!("joint_vote.wgsl")]
/// ```
pub const JOINT_VOTE_WGSL: &str = include_str!("joint_vote.wgsl");
