//! Barriers that only part of a workgroup reaches. In each control, all of it does or none.

use gputest_runtime::prelude::*;

use crate::fault::Fault;

const WGSL: &str = include_str!("returns.wgsl");

const FAULTS: &[Fault] = &[
    Fault::new(
        "wrote_and_returned",
        "> 63u { return; } // with",
        "> 59u { return; } // with",
    )
    .says(&[
        "race in workgroup memory on `tile`: an invocation returns without a barrier",
        "written by invocation 60 of",
        "wgsl:9 | tile[ids.local] = 7u;",
        "ends after 0 of the `workgroupBarrier()` calls",
        "4 times in that workgroup",
        "Hazard::WorkgroupRace",
    ]),
    Fault::new("guard", ">= 640u", ">= 50u").says(&[
        "sanitizer: only part of a workgroup reaches a `workgroupBarrier()`",
        "14 of 64 ended instead, the first being invocation 50 of",
        "wgsl:19 | if ids.local >= 50u { return; }",
        "50 of 64 came here, the first being invocation 0 of",
        "wgsl:21 | workgroupBarrier();",
        "Hazard::DivergentBarrier",
    ]),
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
        "they had passed 2 barriers together",
    ]),
    Fault::new("read_and_returned", "count + 63u", "count + 31u").says(&[
        "on `count`",
        "read by invocation 32 of",
        "32 times",
    ]),
    Fault::new("through_storage", "ids.local == 64u", "ids.local == 63u").says(&[
        "race in a storage buffer on `t`",
        "written by invocation 63 of",
        "`storageBarrier()` calls",
        "Hazard::StorageRace",
    ]),
    Fault::new(
        "in_each_arm",
        "ids.group.x == 0u { // either",
        "ids.local < 32u { // either",
    )
    .says(&[
        "32 of 64 came here, the first being invocation 0 of",
        "// of the first arm",
        "32 of 64 came here, the first being invocation 32 of",
        "// of the second arm",
    ]),
    Fault::new(
        "through_two_calls",
        "ids.group.x == 0u { wait",
        "ids.local < 32u { wait",
    )
    .says(&["64 of 64 came here", "through different calls"]),
    Fault::new(
        "in_another_round",
        "round == ids.group.x",
        "round == ids.local / 32u",
    )
    .says(&["in different rounds of a loop"]),
    Fault::new("after_uneven_loop", "x[0] == 8u", "x[0] == 7u").says(&["Hazard::DivergentBarrier"]),
    Fault::new("uniform_load", "ids.group.x < 5u", "ids.local < 32u")
        .says(&["reaches a `workgroupUniformLoad`", "32 of 64 ended instead"]),
];

#[gputest(name("HAZARD_RETURN"), fault = Fault::names(FAULTS), category("smoke"))]
fn returns(gpu: &Gpu, fault: String) {
    Fault::find(FAULTS, &fault).check(gpu, WGSL);
}
