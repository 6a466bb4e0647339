//! Invocations that return before a barrier. Each control does so too, and harmlessly.

use gputest_runtime::prelude::*;

use crate::fault::Fault;

const FAULTS: &[Fault] = &[
    Fault::new(
        "wrote_and_returned",
        "workgroupBarrier(); // for the slots",
        "",
    )
    .says(&[
        "race in workgroup memory on `tile`: an invocation returns without a barrier",
        "written by invocation 60 of",
        "wgsl:9 | tile[ids.local] = 7u;",
        "ends after 0 of the `workgroupBarrier()` calls",
        "4 times in that workgroup",
        "Hazard::WorkgroupRace",
    ]),
    Fault::new(
        "guard",
        "50u { return; }",
        "50u { tile[ids.local] = 0u; return; }",
    )
    .says(&["written by invocation 50 of", "14 times"]),
    Fault::new(
        "whole_workgroup",
        "ids.global.x >= 64u",
        "ids.global.x >= 65u",
    )
    .says(&["written by invocation 1 of workgroup 1", "63 times"]),
    Fault::new(
        "thinning_reduction",
        "// before the last barrier",
        "if ids.local == 7u { return; }",
    )
    .says(&[
        "written by invocation 7 of",
        "tile[local] = max(",
        "ends after 2 of",
        "once in",
    ]),
    Fault::new(
        "read_and_returned",
        "workgroupBarrier(); // after the readers",
        "",
    )
    .says(&["on `count`", "read by invocation 32 of", "32 times"]),
    Fault::new("through_storage", "storageBarrier(); // for the words", "").says(&[
        "race in a storage buffer on `t`",
        "written by invocation 63 of",
        "`storageBarrier()` calls",
        "Hazard::StorageRace",
    ]),
];

#[gputest(name("HAZARD_RETURN"), fault = Fault::names(FAULTS), category("smoke"))]
fn returns(gpu: &Gpu, fault: String) {
    Fault::find(FAULTS, &fault).check(gpu, include_str!("returns.wgsl"));
}
