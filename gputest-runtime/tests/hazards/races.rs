//! Races in workgroup memory and in storage buffers.

use gputest_runtime::prelude::*;

use crate::fault::Fault;

pub const WGSL: &str = include_str!("races.wgsl");

pub const FAULTS: &[Fault] = &[
    // ggml-org/llama.cpp 26434: every slot races in each of the 63 rounds that another follows.
    Fault::new(
        "reused_too_soon",
        "workgroupBarrier(); // before the next round",
        "",
    )
    .workgroups([1, 1, 1])
    .says(&[
        "race in workgroup memory on `ring[",
        "length 256",
        "wgsl:7 | ring[ids.local] = value;",
        "wgsl:9 | value = ring[(ids.local + 128u) % 256u];",
        "no `workgroupBarrier()` lies between them",
        "16128 times",
    ]),
    Fault::new("neighbour", "workgroupBarrier(); // for the neighbour", "").says(&[
        "| tile[ids.local] = 7u;",
        "tile[ids.local ^ 1u]",
        "128 times",
    ]),
    Fault::new(
        "storage_barrier_for_workgroup",
        "workgroupBarrier(); // for the neighbour",
        "storageBarrier();",
    )
    .in_entry_point("neighbour")
    .says(&["race in workgroup memory on `tile[", "128 times"]),
    // The diagonal is read by its own writers.
    Fault::new("transpose", "workgroupBarrier(); // for the transpose", "").says(&[
        "written by invocation [",
        "read by invocation [",
        "112 times",
    ]),
    Fault::new("reduction", "reach != 0u", "reach != 2u").says(&[
        "`tile[1]`",
        "written by invocation 1 of",
        "read by invocation 0 of",
        "passed 5",
        "2 times",
    ]),
    Fault::new("everyone_writes", "ids.local == 0u {", "ids.local < 2u {").says(&[
        "on `flag`\n",
        "written by invocation 0 of",
        "written by invocation 1 of",
    ]),
    Fault::new(
        "one_of_many_readers_writes",
        "workgroupBarrier(); // after the readers",
        "",
    )
    .says(&["let before = flag;", "flag = 7u;", "2 times"]),
    // A store to one component of a vector may touch them all.
    Fault::new(
        "swizzled_neighbour",
        "bodies[ids.local ^ 0u]",
        "bodies[ids.local ^ 1u]",
    )
    .says(&["on `bodies[", "bodies[ids.local].w = 7u;", "128 times"]),
    Fault::new("broadcast", "workgroupUniformLoad(&flag)", "flag")
        .says(&["flag = x[5];", "2 times"]),
    Fault::new("vector_components", "ids.local / 1u", "ids.local / 4u").says(&[
        "on `quads[",
        "length 64",
        "32 times",
    ]),
    Fault::new("whole_array", "    wait();", "").says(&[
        "`stats.peaks[6]`, length 8",
        "written by invocation 9 of",
        "let peaks = stats.peaks;",
    ]),
    Fault::new("last_of_many_workgroups", "== 132000u", "== 131999u")
        .workgroups([44000, 3, 1])
        .says(&[
            "`tile[63]`",
            "invocation 1 of workgroup [43999, 2, 0]",
            "once in",
        ]),
    Fault::new(
        "local_for_global",
        "t[ids.global.x] = 7u",
        "t[ids.local] = 7u",
    )
    .says(&[
        "race in a storage buffer on `t[",
        "length 1024",
        "nothing orders two workgroups",
        "64 times",
    ]),
    Fault::new("no_storage_barrier", "storageBarrier();", "")
        .in_entry_point("through_storage")
        .says(&["no `storageBarrier()` lies between them", "128 times"]),
    Fault::new(
        "workgroup_barrier_for_storage",
        "storageBarrier();",
        "workgroupBarrier();",
    )
    .in_entry_point("through_storage")
    .says(&[
        "t[ids.global.x] = x[ids.global.x];",
        "t[ids.global.x ^ 63u]",
        "128 times",
    ]),
    Fault::new(
        "storage_barrier_too_early",
        "t[ids.global.x] = x[ids.global.x];\n    storageBarrier();",
        "storageBarrier();\n    t[ids.global.x] = 7u;",
    )
    .in_entry_point("through_storage")
    .says(&[
        "no `storageBarrier()` lies between them; both have passed 1",
        "128 times",
    ]),
    Fault::new("storage_barrier_across_workgroups", "^ 63u", "^ 64u")
        .in_entry_point("through_storage")
        .says(&["nothing orders two workgroups", "128 times"]),
    Fault::new(
        "plain_for_atomic",
        "atomicStore(&counters[3], 7u)",
        "t[3] = 7u",
    )
    .says(&["`t[3]`", "once in"]),
    Fault::new("in_place", "ids.global.x + 0u", "(ids.global.x + 1u) % N")
        .says(&["race in a storage buffer on `y[", "128 times"]),
];

#[gputest(name("HAZARD_RACE"), fault = Fault::names(FAULTS), category("smoke"))]
fn races(gpu: &Gpu, fault: String) {
    Fault::find(FAULTS, &fault).check(gpu, WGSL);
}
