//! Missing barriers between atomics, and the uses of atomics that need none.

use gputest_runtime::prelude::*;

use crate::fault::Fault;

const WGSL: &str = include_str!("atomics.wgsl");

const FAULTS: &[Fault] = &[
    Fault::new(
        "clear_and_update",
        "workgroupBarrier(); // after the clearing",
        "",
    )
    .says(&[
        "race in workgroup memory on `bins[0]`, length 64",
        "written by invocation 0 of",
        "wgsl:17 | atomicStore(&bins[ids.local], 0u);",
        "updated by invocation",
        "wgsl:19 | atomicOr(&bins[0], 1u);",
        "both are atomic",
        "2 times in `bins`",
    ]),
    Fault::new(
        "update_and_read",
        "workgroupBarrier(); // after the updates",
        "",
    )
    .says(&["updated by", "read by", "64 times in `bins`"]),
    Fault::new(
        "reset_and_tickets",
        "workgroupBarrier(); // before the tickets",
        "",
    )
    .says(&["on `count`", "written by invocation 5 of"]),
    Fault::new(
        "tickets_and_total",
        "workgroupBarrier(); // before the total",
        "",
    )
    .says(&["on `count`", "read by"]),
    Fault::new(
        "next_round",
        "workgroupBarrier(); // before the next round",
        "",
    )
    .says(&["earlier barrier", "256 times in `bins`"]),
    Fault::new(
        "counter_of_a_workgroup",
        "storageBarrier(); // after the reset",
        "",
    )
    .says(&[
        "race in a storage buffer on `words[",
        "no `storageBarrier()`",
    ]),
    Fault::new(
        "counter_of_a_dispatch",
        "words[1], 0u); // for",
        "words[0], 0u); // for",
    )
    .says(&["on `words[0]`", "Hazard::StorageRace"]),
    Fault::new(
        "read_and_reset",
        "workgroupBarrier(); // after the readers",
        "",
    )
    .says(&["written by invocation 0 of", "read by"]),
    Fault::new(
        "who_has_the_most",
        "workgroupBarrier(); // before the comparison",
        "",
    )
    .says(&["updated by", "read by"]),
    Fault::new(
        "flush_by_exchange",
        "workgroupBarrier(); // before the flush",
        "",
    )
    .says(&["atomicExchange(", "128 times"]),
];

#[gputest(name("HAZARD_ATOMIC"), fault = Fault::names(FAULTS), category("smoke"))]
fn atomics(gpu: &Gpu, fault: String) {
    Fault::find(FAULTS, &fault).check(gpu, WGSL);
}

#[gputest(
    name("HAZARD_ATOMIC_IDIOM"),
    idiom = [
        "last_ticket_resets", "last_workgroup_resets", "test_before_update", "flag_of_many",
        "compare_and_exchange", "look_back", "bounded_wait", "relaxation", "hash_table"
    ],
    category("smoke")
)]
fn idioms(gpu: &Gpu, idiom: &str) {
    crate::fault::check_clean(gpu, WGSL, idiom);
}
