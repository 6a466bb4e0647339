//! Numbering more workgroups than one axis of a dispatch holds.

/// Defines `workgroup_index` and `coordinates`.
pub const WGSL: &str = include_str!("tensor.wgsl");

/// The most workgroups along one axis of a dispatch.
const FULL_AXIS: usize = 65_535;

/// A dispatch of at least this many workgroups, as `workgroup_index` in `tensor.wgsl` numbers them.
pub fn grid(workgroups: usize) -> [u32; 3] {
    let rows = workgroups.div_ceil(FULL_AXIS);
    [workgroups.div_ceil(rows) as u32, rows as u32, 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_covers_its_workgroups_within_the_limit() {
        assert_eq!(
            [grid(1), grid(65_535), grid(65_537)],
            [[1, 1, 1], [65_535, 1, 1], [32_769, 2, 1]]
        );
        assert_eq!(grid(1 << 30), [65_533, 16_385, 1]);
    }
}
