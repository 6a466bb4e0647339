//! Reads of what nothing has written.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::fault::Fault;

pub const WGSL: &str = include_str!("unwritten.wgsl");

pub const FAULTS: &[Fault] = &[
    Fault::new(
        "earlier_dispatch",
        "(ids, t[ids.global.x])",
        "(ids, t[ids.global.x + 2u])",
    )
    .says(&[
        "read of what nothing has written in `t` (storage): index 128 to 129, length 1024",
        "2 times, from invocation 62 of workgroup 1 to invocation 63 of workgroup 1",
    ]),
    Fault::new("accumulator", "y[ids.global.x] = 7u;", "")
        .says(&["in `y` (storage): index 0 to 127"]),
    Fault::new("counter_never_cleared", "counters[127]", "counters[128]")
        .says(&["`counters` (storage): index 128,"]),
    Fault::new("part_of_a_vector", ".x].z", ".x].w").says(&["`quads` (storage): index 128 to 255"]),
    Fault::new("padded_struct", "16u + ids.local", "15u + ids.local")
        .says(&["`records` (storage): index 15, length 32"]),
    Fault::new("whole_array_stored", "blocks[10][19]", "blocks[11][0]")
        .says(&["`blocks` (storage): index 11,", "once"]),
    Fault::new(
        "exchanged",
        "atomicExchange(&counters[256u + ids.global.x], 7u);",
        "",
    )
    .says(&["`counters` (storage): index 256 to 383", "128 times"]),
    Fault::new("swizzle", "quad.zx", "quad.wx").says(&["`quads` (storage): index 128 to 255"]),
    Fault::new(
        "late_in_a_padded_array",
        "word < 3u",
        "word < 3u - u32(ids.global.x == 99u)",
    )
    .says(&["written in `column.triples` (storage)", "128 times"]),
];

#[gputest(name("HAZARD_UNWRITTEN"), fault = Fault::names(FAULTS), category("smoke"))]
fn unwritten(gpu: &Gpu, fault: String) {
    if fault == "exchanged" {
        gpu.waive(
            Warning::NotSanitized,
            "its control gives an output its first values with atomics",
        );
    }
    Fault::find(FAULTS, &fault).check(gpu, WGSL);
}
