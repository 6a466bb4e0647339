//! What must raise no alarm, and how far an allowance goes.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::fault::Fault;
use crate::{bounds, races, unwritten};

#[gputest(name("HAZARD_ALLOWED"), category("smoke"))]
fn an_allowance_is_for_one_kind(gpu: &Gpu) {
    gpu.waive(
        Warning::NotSanitized,
        "it ends by allowing every kind of fault",
    );
    let one_of_each_kind = [
        (
            Hazard::OutOfBoundsLoad,
            bounds::FAULTS,
            "discarded_by_select",
            bounds::WGSL,
        ),
        (
            Hazard::OutOfBoundsStore,
            bounds::FAULTS,
            "four_items_each",
            bounds::WGSL,
        ),
        (
            Hazard::WorkgroupRace,
            races::FAULTS,
            "neighbour",
            races::WGSL,
        ),
        (
            Hazard::StorageRace,
            races::FAULTS,
            "local_for_global",
            races::WGSL,
        ),
        (
            Hazard::UnwrittenRead,
            unwritten::FAULTS,
            "accumulator",
            unwritten::WGSL,
        ),
    ];
    // Each fault must be reported although all the kinds before it are allowed.
    for (hazard, faults_of_file, name, wgsl) in one_of_each_kind {
        let fault = |gpu: &Gpu| Fault::find(faults_of_file, name).run_faulty(gpu, wgsl);
        if gpu.is_sanitizing() {
            let report = gpu.must_fail(fault);
            assert!(report.contains(&format!("Hazard::{hazard:?}")), "{report}");
            assert_eq!(report.matches("gpu.allow").count(), 1, "{report}");
        }
        gpu.allow(hazard);
        fault(gpu);
    }
}

const COPY: &str = "
@group(0) @binding(0) var<storage> x: array<u32>;
@group(1) @binding(0) var<storage, read_write> y: array<u32>;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) at: u32) { y[at] = x[at]; }";

#[gputest(name("HAZARD_UNSEEN_WRITE"), category("smoke"))]
fn what_the_host_wrote_is_written(gpu: &Gpu) {
    let x = gpu.scratch::<u32>(4);
    let y = gpu.output::<u32>(4);
    gpu.queue()
        .write_buffer(x.buffer(), 0, bytemuck::cast_slice(&[1u32, 2, 3, 4]));
    gpu.kernel(COPY)
        .bind(&x)
        .bind_at(1, 0, &y)
        .dispatch([1, 1, 1]);
    y.assert_eq([1, 2, 3, 4]);
}

#[gputest(name("HAZARD_CHAIN"), category("smoke"))]
fn dispatches_are_ordered_and_the_first_fault_is_told(gpu: &Gpu) {
    let chain = |gpu: &Gpu, lengths: [usize; 2]| {
        let x = gpu.input(&[1u32, 2, 3, 4]);
        let y = gpu.output::<u32>(4);
        let between = gpu.scratch::<u32>(4);
        let copy = gpu.kernel(COPY);
        // Two dispatches that write one buffer do not race, and an empty one does no harm.
        for workgroups in [1, 1, 0] {
            copy.clone()
                .bind(&x)
                .bind_at(1, 0, &between)
                .dispatch([workgroups, 1, 1]);
        }
        // A length below 4 makes the copy store out of bounds.
        for length in lengths {
            copy.clone()
                .bind(&x)
                .bind_at(1, 0, &gpu.scratch::<u32>(length))
                .dispatch([1, 1, 1]);
        }
        copy.bind(&between).bind_at(1, 0, &y).dispatch([1, 1, 1]);
        y.assert_eq(x.host());
    };
    chain(gpu, [4, 5]);
    if gpu.is_sanitizing() {
        let report = gpu.must_fail(|gpu| chain(gpu, [3, 2]));
        assert!(report.contains("index 3, length 3"), "{report}");
        assert!(!report.contains("length 2"), "{report}");
    }
}
