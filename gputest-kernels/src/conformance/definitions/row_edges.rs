//! What the ops that reduce a row share.

use crate::bound::Arithmetic;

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

/// How far a lone logit lies above the rest of its row, with `extreme=1`. The `exp` of that
/// overflows, unless the peak that is subtracted has taken this logit in.
pub fn extreme_rise(arithmetic: Arithmetic) -> f64 {
    arithmetic.format.either(128.0, 24.0)
}

/// Where a whole row of logits lies, with `extreme=1`. It is below the numbers that kernels take
/// for -∞. In f16, logits so low would have no bound.
pub fn extreme_depth(arithmetic: Arithmetic) -> f64 {
    arithmetic.format.either(-60_000.0, -100.0)
}
