//! The `GROUP_*` families, which test the library over SYCL's 14 configurations.

pub mod barrier;
pub mod config;
pub mod fold;
pub mod ids;
pub mod moves;
pub mod vote;

use crate::subgroup::rig::Plan;

/// Of the arrays that joint votes and reductions work on: empty, shorter than most groups, and up to
/// three times the largest.
fn joint_lengths(plan: &Plan) -> [usize; 6] {
    let lanes = plan.lanes();
    [0, 4, 5, lanes / 2, 2 * lanes, 3 * lanes + 1]
}
