//! How `reduce.wgsl` shares a row among a workgroup, and what that costs in accuracy.

use gputest_runtime::prelude::*;

use super::{access, launch};
use crate::bound::{Arithmetic, SumOrder};
use crate::param::FloatType;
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
pub fn dispatch(gpu: &Gpu, kernel: Kernel, shape: Shape, bytes: usize) {
    let [width, rows, planes, batches] = shape;
    let kernel = kernel.constant("LANES", lanes(width) as u32);
    launch::dispatch(gpu, &kernel, rows * planes * batches, bytes);
}

/// The arithmetic of a kernel that adds up rows of this `width`, and stores results of type `out`.
pub fn arithmetic(out: FloatType, width: usize) -> Arithmetic {
    Arithmetic {
        sum_order: SumOrder::Tree {
            lanes: lanes(width),
        },
        ..access::arithmetic(out)
    }
}
