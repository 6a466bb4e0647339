//! SYCL's non-uniform groups for WGSL.

/// Sets of lanes, the four kinds of group, and their ids, sources and votes.
pub const WGSL: &str = concat!(include_str!("lanes.wgsl"), include_str!("group.wgsl"));

/// Reductions and scans over a group.
pub const FOLD_WGSL: &str = include_str!("fold.wgsl");
