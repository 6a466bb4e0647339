//! Faults in kernels that need a feature.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::fault::Fault;

const HALVES: &[Fault] = &[
    Fault::new(
        "halves_of_a_word",
        "[ids.global.x] = 7.0h",
        "[ids.global.x | 1u] = 7.0h",
    )
    .says(&[
        "race in a storage buffer on `halves[",
        "length 2048",
        "64 times",
    ]),
    Fault::new("other_half_unwritten", "x * 2u]", "x * 2u + 1u]")
        .says(&["written in `halves` (storage): index 1 to 255", "128 times"]),
    Fault::new("odd_length", "< 65u", "<= 65u")
        .scratch_halves(65)
        .says(&["store to `halves` (storage): index 65, length 65", "once"]),
    Fault::new("measured_odd_length", "< arrayLength", "<= arrayLength")
        .scratch_halves(65)
        .says(&["store to `halves` (storage): index 66, length 66", "once"]),
];

#[gputest(name("HAZARD_F16"), fault = Fault::names(HALVES), requires(SHADER_F16), category("smoke"))]
fn halves(gpu: &Gpu, fault: String) {
    Fault::find(HALVES, &fault).check(gpu, include_str!("halves.wgsl"));
}

const SUBGROUPS: &[Fault] = &[
    Fault::new(
        "within_a_subgroup",
        "subgroupBarrier(); // for the partner\n",
        "\n",
    )
    .says(&[
        "| tile[ids.local] = 7u;",
        "value = tile[partner];",
        "384 times",
    ]),
    // A subgroup operation exchanges values, and orders no memory.
    Fault::new(
        "operation_for_barrier",
        "subgroupBarrier(); // for the partner\n",
        "value = subgroupMax(value);\n",
    )
    .in_entry_point("within_a_subgroup")
    .says(&["race in workgroup memory on `tile[", "384 times"]),
    Fault::new(
        "across_subgroups",
        "workgroupBarrier(); // for the other subgroups",
        "",
    )
    .says(&[
        "`tile[9]`",
        "written by invocation 0 of",
        "read by invocation 192 of",
        "2 times",
    ]),
    // No backend gives `subgroupBarrier` a fence for storage.
    Fault::new(
        "storage_within_a_subgroup",
        "storageBarrier();",
        "subgroupBarrier();",
    )
    .says(&["race in a storage buffer on `t[", "t[partner]", "128 times"]),
];

#[gputest(
    name("HAZARD_SUBGROUP"),
    fault = Fault::names(SUBGROUPS),
    requires(SUBGROUP, SUBGROUP_BARRIER),
    category("smoke")
)]
fn subgroups(gpu: &Gpu, fault: String) {
    gpu.waive(
        Warning::NotSanitized,
        "its controls rely on `subgroupBarrier`",
    );
    Fault::find(SUBGROUPS, &fault).check(gpu, include_str!("subgroups.wgsl"));
}

const MATRICES: &[Fault] = &[
    Fault::new("stride_too_long", "SIDE + 0u", "SIDE + 8u")
        .in_entry_point("through_a_matrix")
        .workgroups([1, 1, 1])
        .says(&["out-of-bounds load from `source` (workgroup)", "coopLoadT"]),
    Fault::new("loaded_too_soon", "workgroupBarrier(); // for the load", "")
        .in_entry_point("through_a_matrix")
        .workgroups([1, 1, 1])
        .says(&[
            "race in workgroup memory on `source[",
            "written by invocation 0 of",
            "coopLoadT",
        ]),
    Fault::new(
        "own_element",
        "workgroupBarrier(); // for the first element",
        "",
    )
    .workgroups([1, 1, 1])
    .says(&[
        "race in workgroup memory on `copy[0]`",
        "copy[0] = 7.0h;",
        "coopLoadT",
        "once in",
    ]),
];

#[gputest(
    name("HAZARD_MATRIX"),
    fault = Fault::names(MATRICES),
    requires(SUBGROUP, SHADER_F16, EXPERIMENTAL_COOPERATIVE_MATRIX),
    category("smoke")
)]
fn matrices(gpu: &Gpu, fault: String) {
    // WGSL has only square matrices, of 8 or 16.
    let square = gpu.cooperative_matrices().iter().find(|shape| {
        shape.ab_type == wgpu::CooperativeScalarType::F16
            && [8, 16].contains(&shape.m_size)
            && shape.m_size == shape.k_size
    });
    let side = square
        .expect("the device has a square matrix of f16")
        .m_size;
    let width = *gpu.subgroup_sizes().end();
    let wgsl = format!(
        "{}const SIDE = {side}u;\nconst WIDTH = {width}u;\nalias Tile = coop_mat{side}x{side}<f16, A>;\n",
        include_str!("matrices.wgsl")
    );
    Fault::find(MATRICES, &fault).check(gpu, &wgsl);
}
