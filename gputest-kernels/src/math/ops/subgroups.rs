//! The subgroup builtins on floats, among the first four lanes of a subgroup.

use gputest_runtime::wgpu::Features;

use super::op::{Op, WIDTHS, call, on_values};
use crate::math::interval::Interval;
use crate::math::interval::geometry::fill;
use crate::math::interval::unordered::{product, sum};
use crate::math::judge::shader::{Call, Dealing};

pub fn ops() -> Vec<Op> {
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

/// The formula is given one component from each lane, and the lane that asks.
fn op(
    name: &'static str,
    after_x: &'static str,
    formula: fn([Interval; 4], usize) -> Interval,
) -> Op {
    let op = Op::new(name, WIDTHS, move |float, shape| {
        let own = call(&format!("{name}(x{after_x})"), float, &[shape], shape);
        let width = shape.len();
        let source = "fn lanes_present() -> u32 { return subgroupBallot(true).x; }".to_owned();
        on_values(
            Call {
                source,
                dealing: Dealing::Quad,
                ..own
            },
            move |x, out| {
                fill(out, |at| {
                    formula(
                        [0, 1, 2, 3].map(|lane| x[lane * width + at % width]),
                        at / width,
                    )
                });
            },
        )
    });
    Op {
        features: |_| Features::SUBGROUP,
        ..op
    }
}
