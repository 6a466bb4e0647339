//! The kernels under test.

pub const AFFINE: &str = include_str!("affine.wgsl");
pub const BODIES: &str = include_str!("bodies.wgsl");
pub const SUM: &str = include_str!("sum.wgsl");

#[cfg(test)]
mod tests {
    use gputest_runtime::prelude::*;

    /// No suite holds this case, which was no error.
    #[gputest]
    fn in_the_library(gpu: &Gpu) {
        gpu.check(super::SUM.contains("@compute"), "there is an entry point");
    }

    #[test]
    fn the_sum_has_a_barrier() {
        assert!(super::SUM.contains("workgroupBarrier"));
    }
}
