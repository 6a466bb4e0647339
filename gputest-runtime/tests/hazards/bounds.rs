//! Indexes out of bounds.

use gputest_runtime::prelude::*;

use crate::fault::Fault;

pub const WGSL: &str = include_str!("bounds.wgsl");

pub const FAULTS: &[Fault] = &[
    // CNugteren/CLBlast 368: the invocation is checked against n, where it has four items.
    Fault::new("four_items_each", "id.x < N / 4u", "id.x < N").says(&[
        "out-of-bounds store to `y` (storage): index 128 to 511, length 128",
        "out-of-bounds load from `x` (storage): index 128 to 511, length 128",
        "wgsl:5 | y[4u * id.x + item] = x[4u * id.x + item];",
        "384 times, from invocation 32 of workgroup 0 to invocation 63 of workgroup 1",
    ]),
    Fault::new("one_past_the_end", ">= arrayLength", "> arrayLength").says(&[
        "store to `y` (storage): index 128, length 128",
        "once, by invocation 48 of workgroup 1",
    ]),
    Fault::new("negative_index", "- 2, 0)", "- 2, -9)").says(&[
        "load from `x` (storage): index -2 to -1, length 128",
        "2 times",
    ]),
    Fault::new("constant_index", "x[127]", "x[128]").says(&["index 128, length 128", "128 times"]),
    Fault::new(
        "discarded_by_select",
        "u32(next < N && x[next] == 7u)",
        "select(0u, x[next], next < N)",
    )
    .says(&[
        "load from `x`",
        "once, by invocation 63 of workgroup 1",
        "Hazard::OutOfBoundsLoad",
    ]),
    Fault::new("loop_condition", "at == 127u", "at == 128u")
        .says(&["break if x[at]", "index 128,"]),
    Fault::new(
        "uniform_array",
        "table[ids.local % 4u]",
        "table[ids.local % 5u]",
    )
    .says(&["`table` (uniform): index 4, length 4", "24 times"]),
    Fault::new("vector_component", "ids.local & 3u", "ids.local & 7u")
        .says(&["`table[..]` (uniform): index 4 to 7, length 4"]),
    Fault::new(
        "constant_array",
        "WEIGHTS[ids.local % 3u]",
        "WEIGHTS[ids.local % 4u]",
    )
    .says(&["(a value): index 3, length 3", "32 times"]),
    Fault::new("matrix_column", "/ 22u", "/ 21u")
        .says(&["store to `basis` (function): index 3, length 3"]),
    Fault::new("workgroup_halo", "+ 2u] = 7u", "+ 3u] = 7u").says(&[
        "store to `halo` (workgroup): index 66, length 66",
        "2 times",
    ]),
    Fault::new("inner_array", "[ids.local % 8u]", "[ids.local % 8u + 1u]")
        .says(&["`rows[..]` (workgroup): index 8, length 8", "16 times"]),
    Fault::new("override_sized", "% (SLOTS / 2u)", "% SLOTS")
        .says(&["`sized` (workgroup): index 48 to 63, length 48"]),
    Fault::new("uniform_load", "groups.x - 1u", "groups.x")
        .says(&["`limits` (workgroup): index 2, length 2"]),
    Fault::new("private_stack", "depth < 4u", "depth <= 4u")
        .says(&["store to `stack` (private): index 4, length 4", "128 times"]),
    Fault::new("through_a_pointer", "count - 1u", "count").says(&[
        "load from `list` (function): index 4, length 4",
        "return (*list)[count];",
    ]),
    Fault::new(
        "nested_struct",
        "items[ids.local % 3u]",
        "items[ids.local % 4u]",
    )
    .says(&["store to `grid.cells[..].items` (storage): index 3, length 3"]),
    Fault::new(
        "array_after_a_header",
        "2u * ids.global.x]",
        "2u * ids.global.x + 1u]",
    )
    .says(&["`grid.cells` (storage): index 255, length 255", "once"]),
    Fault::new(
        "histogram",
        "bins[x[ids.global.x]]",
        "bins[x[ids.global.x] + 1u]",
    )
    .says(&["out-of-bounds atomic on `bins` (workgroup): index 8, length 8"]),
    Fault::new("empty_buffer", "< table[0].x - 7u", "<= table[0].x - 7u")
        .scratch_halves(0)
        .says(&["store to `t` (storage): index 0, length 0", "once"]),
];

#[gputest(name("HAZARD_BOUNDS"), fault = Fault::names(FAULTS), category("smoke"))]
fn bounds(gpu: &Gpu, fault: String) {
    Fault::find(FAULTS, &fault).check(gpu, WGSL);
}
