//! How `reduce.wgsl` shares a row among a workgroup, and what that costs in accuracy.

use gputest_runtime::prelude::*;

use super::launch;
use super::slack::ULP;
use crate::tensor::{FULL_AXIS, Shape};

/// llvmpipe ends an invocation's loops after 65,535 rounds in all. Three passes over this fit.
const MAX_ROW: usize = 1 << 22;

/// In longer rows, one term can be smaller than the error allowed in their sum. So the last one,
/// which is the one that gets dropped, is made heavy.
pub const LONG_ROW: usize = 4096;

const FEW_LANES: usize = 32;
const MANY_LANES: usize = 256;

/// Row lengths around each width of a workgroup, and the change from one to the other.
pub const EDGES: [usize; 9] = [1, 2, 31, 32, 33, 255, 256, 257, 513];

/// Shapes that fill one axis of a dispatch, and that overshoot it.
pub const MANY_ROWS: [Shape; 2] = [[3, FULL_AXIS, 1, 1], [3, FULL_AXIS + 2, 1, 1]];

fn lanes(width: usize) -> usize {
    if width < MANY_LANES {
        FEW_LANES
    } else {
        MANY_LANES
    }
}

/// Panics at a row that is too long.
pub fn assert_fits(width: usize) {
    assert!(
        width <= MAX_ROW,
        "a row of {width} elements is too long: the most is 2^22"
    );
}

/// Dispatches a workgroup for each row of `shape`.
#[track_caller]
pub fn dispatch(gpu: &Gpu, kernel: Kernel, [width, y, z, w]: Shape, bytes: usize) {
    launch::dispatch(
        gpu,
        &kernel.constant("LANES", lanes(width) as u32),
        y * z * w,
        bytes,
    );
}

/// The relative error in the sum of a row of positive terms: an addition for each term of a lane,
/// then one for each level of the tree.
pub fn sum_error(width: usize) -> f64 {
    let lanes = lanes(width);
    let additions = (width.div_ceil(lanes) + lanes.ilog2() as usize) as f64;
    additions * ULP / (1.0 - additions * ULP)
}
