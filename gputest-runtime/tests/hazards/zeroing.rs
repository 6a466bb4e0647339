//! Reads of workgroup memory that nothing wrote, which are faults only where zeroing is not trusted.

use gputest_runtime::prelude::*;

use crate::fault::Fault;

const WGSL: &str = include_str!("zeroing.wgsl");

const FAULTS: &[Fault] = &[
    Fault::new(
        "half_cleared",
        "128u; bin += 64u) { // all",
        "64u; bin += 64u) { // all",
    )
    .says(&[
        "read of what nothing has written in `bins` (workgroup): index 64 to 126, length 128",
        "wgsl:21 | atomicAdd(",
        "64 times",
        "Hazard::UnwrittenRead",
    ]),
    Fault::new("tail_of_tile", "2u, 63u)", "2u, 99u)")
        .says(&["index 64 to 65, length 100", "4 times"]),
    Fault::new("only_one_workgroup", "ids.group.x < 2u", "ids.group.x < 1u")
        .says(&["64 times, from invocation 0 of workgroup 1"]),
    Fault::new("one_flag", "state.is_done = true;", "").says(&["`state.is_done` (workgroup)"]),
    Fault::new("broadcast", "ids.local == 63u", "ids.local == 64u").says(&["`state.total`"]),
    Fault::new("no_store_at_all", "x[0] == 9u", "x[0] == 7u").says(&["`never`", "128 times"]),
];

#[gputest(name("HAZARD_ZEROING"), fault = Fault::names(FAULTS), category("smoke"))]
fn zeroing(gpu: &Gpu, fault: String) {
    let fault = Fault::find(FAULTS, &fault);
    // Where zeroing is trusted, it is no fault.
    fault.run_faulty(gpu, WGSL);
    fault.without_zeroing().check(gpu, WGSL);
}
