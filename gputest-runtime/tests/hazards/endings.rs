//! A fault is reported however the entry point ends.

use gputest_runtime::prelude::*;

use crate::fault::Fault;

const FAULTS: &[Fault] = &[
    Fault::new("last_switch", "127u - ids.local", "128u - ids.local")
        .says(&["index 128, length 128"]),
    Fault::new(
        "switch_in_a_last_branch",
        "workgroupBarrier(); // for the neighbour",
        "",
    )
    .says(&["race in workgroup memory on `tile[", "120 times"]),
    Fault::new("last_loop", "round == 2u", "round == 3u").says(&["index 128, length 128"]),
];

#[gputest(name("HAZARD_ENDING"), fault = Fault::names(FAULTS), category("smoke"))]
fn endings(gpu: &Gpu, fault: String) {
    Fault::find(FAULTS, &fault).check(gpu, include_str!("endings.wgsl"));
}
