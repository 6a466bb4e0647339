//! What the ops that reduce a row share.

/// Row lengths around the usual widths of a subgroup and a workgroup, as a pattern's choices.
pub const WIDTHS: &str = "{1,2,31,32,33,255,256,257,513}";

/// Shapes that fill one axis of a dispatch, and that overshoot it.
pub const MANY_ROWS: &str = "[3,{65535,65537},1,1]";

/// A row of this length is the longest whose sum has a bound in f32, whatever the order.
const MAX_ROW: usize = 1 << 22;

/// Panics at a row that is too long.
pub fn assert_fits(width: usize) {
    assert!(
        width <= MAX_ROW,
        "a row of {width} elements is too long: the most is 2^22"
    );
}

/// Rows of logits take these offsets in turn. They cancel, but only for a kernel that subtracts the
/// peak.
pub const ROW_OFFSETS: [f64; 5] = [0.0, 0.0, 100.0, 0.0, -100.0];
