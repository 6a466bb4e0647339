//! What a family gives the runner.

use super::{Claim, Lane, LaneType, TrialPlan};

/// One operation of a family: its kernel, its inputs and its reference.
pub trait Family {
    /// Defines the `run` that `frame.wgsl` calls.
    fn wgsl(&self, value_type: LaneType) -> String;

    /// Adds the trials.
    fn plan(&self, plan: &mut TrialPlan);

    /// What the lane's results must be.
    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim>;

    /// How many results an invocation has room for.
    fn slots(&self) -> usize {
        1
    }

    /// Whether the operation is defined for the type.
    fn accepts(&self, _value_type: LaneType) -> bool {
        true
    }

    /// Whether the kernel has a divergent branch of its own before it reports the active lanes.
    fn diverges(&self) -> bool {
        false
    }

    /// A sentence that ends each of its failure reports.
    fn remark(&self) -> Option<&'static str> {
        None
    }
}

/// `kernels`, with the one called `function` as the `operation`.
pub fn choose(kernels: &str, function: &str) -> String {
    format!("{kernels}fn operation() {{ {function}(); }}\n")
}

/// A `run` in which the lanes of the trial's mask call `function` of `kernels`.
pub fn in_branch(kernels: &str, function: &str) -> String {
    choose(kernels, function) + include_str!("branch.wgsl")
}
