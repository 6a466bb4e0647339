//! The subgroup builtins on floats, among the first four lanes of a subgroup.

use gputest_runtime::wgpu::Features;

use super::op::{MathOp, SCALAR_AND_VECTORS, on_values, simple_call};
use crate::bound::interval::Interval;
use crate::bound::interval::geometry::fill;
use crate::bound::interval::unordered::{product, sum};
use crate::math::judge::shader::{QUAD_LANES, RowMapping};

pub fn ops() -> Vec<MathOp> {
    vec![
        op("subgroupAdd", "", |x, _| sum(&x)),
        op("subgroupInclusiveAdd", "", |x, lane| sum(&x[..=lane])),
        op("subgroupExclusiveAdd", "", |x, lane| match lane {
            0 => x[0].constant(0.0),
            _ => sum(&x[..lane]),
        }),
        op("subgroupMul", "", |x, _| product(&x)),
        op("subgroupInclusiveMul", "", |x, lane| product(&x[..=lane])),
        op("subgroupExclusiveMul", "", |x, lane| match lane {
            0 => x[0].constant(1.0),
            _ => product(&x[..lane]),
        }),
        op("subgroupMin", "", |[a, b, c, d], _| a.min(b).min(c).min(d)),
        op("subgroupMax", "", |[a, b, c, d], _| a.max(b).max(c).max(d)),
        op("subgroupBroadcast", ", 2u", |x, _| x[2]),
        op("subgroupBroadcastFirst", "", |x, _| x[0]),
        op("subgroupShuffle", ", (lane + 1u) % 4u", |x, lane| {
            x[(lane + 1) % 4]
        }),
        op("subgroupShuffleXor", ", 3u", |x, lane| x[lane ^ 3]),
        // A lane that reads from outside the quad may get any value.
        op("subgroupShuffleUp", ", 1u", |x, lane| {
            if lane > 0 { x[lane - 1] } else { x[0].free() }
        }),
        op("subgroupShuffleDown", ", 1u", |x, lane| {
            if lane < 3 { x[lane + 1] } else { x[0].free() }
        }),
        op("quadBroadcast", ", 1u", |x, _| x[1]),
        op("quadSwapX", "", |x, lane| x[lane ^ 1]),
        op("quadSwapY", "", |x, lane| x[lane ^ 2]),
        op("quadSwapDiagonal", "", |x, lane| x[lane ^ 3]),
    ]
}

/// Makes the operation that calls the builtin `name` with `x` and then `other_arguments`.
///
/// The formula is given one component from each lane, and the lane whose result is wanted.
fn op(
    name: &'static str,
    other_arguments: &'static str,
    formula: fn([Interval; QUAD_LANES], usize) -> Interval,
) -> MathOp {
    let op = MathOp::new(name, SCALAR_AND_VECTORS, move |float, shape| {
        let expression = format!("{name}(x{other_arguments})");
        let mut call = simple_call(&expression, float, &[shape], shape);
        call.source = "fn lanes_present() -> u32 { return subgroupBallot(true).x; }".to_owned();
        call.row_mapping = RowMapping::OnePerQuad;
        let width = shape.len();
        on_values(call, move |row, allowed| {
            // Both the arguments and the results hold one lane's vector after another.
            fill(allowed, |index| {
                let own_lane = index / width;
                let component = index % width;
                let values = std::array::from_fn(|lane| row[lane * width + component]);
                formula(values, own_lane)
            });
        })
    });
    op.with_features(|_| Features::SUBGROUP)
}
