//! The size and layout of shadow memory.

use super::{Y, plan, program, shader_with_output, try_instrument};
use crate::{Bound, Options, Oversized, SHADOW_LIMIT, Unsupported, Watch};

#[test]
fn overrides_size_the_shadow() {
    let source = "@id(7) override N: u32; var<workgroup> w: array<f32, 2 * N>;
        @compute @workgroup_size(N) fn main() { w[3] = 1.0; }
        @compute @workgroup_size(1) fn other() {}";
    let constants = [("7".to_owned(), 48.0)];
    let (module, program) = try_instrument(source, &constants, &Options::default()).unwrap();
    assert_eq!(program.description.workgroup_size, [48, 1, 1]);
    assert_eq!(module.entry_points.len(), 1);
    let plan = program.plan([5, 1, 1], &[], SHADOW_LIMIT).unwrap();
    assert_eq!(plan.size, 5 * 96 * 4);

    let without_constant = try_instrument(source, &[], &Options::default());
    assert!(matches!(without_constant, Err(Unsupported::Refused(_))));
}

#[test]
fn padding_is_out_of_bounds_unless_the_shader_measures_it() {
    const WITH_PADDING: u32 = u32::MAX;
    let declared = "enable f16; struct Tail { head: u32, rest: array<f16> }";
    for (ty, body, [filled, bytes], length) in [
        ("array<f16>", "y[i] = f16(x[0]);", [130, 132], 65),
        ("array<f16>", "y[i] = f16(arrayLength(&x));", [130, 132], 65),
        (
            "array<f16>",
            "y[i] = f16(x[arrayLength(&y)]);",
            [130, 132],
            WITH_PADDING,
        ),
        ("array<u32>", "y[i] = x[0];", [130, 132], 33),
        ("array<atomic<u32>>", "atomicAdd(&y[i], x[0]);", [0, 4], 0),
        ("Tail", "y.rest[i] = f16(x[0]);", [10, 12], 3),
    ] {
        let source = shader_with_output(declared, ty, body);
        let (_, program) = try_instrument(&source, &[], &Options::default()).unwrap();
        let output = Bound {
            filled,
            ..Bound::whole(Y, bytes, 0)
        };
        let plan = program.plan([1, 1, 1], &[output], SHADOW_LIMIT).unwrap();
        assert_eq!(plan.lengths[..2], [WITH_PADDING, length], "{body}");
    }
}

#[test]
fn shadow_memory_is_bounded() {
    const BUFFER: u64 = 1 << 20;
    // The output has a word for each of its own, and a bit for every two bytes.
    const STORAGE_SHADOW: u64 = BUFFER + BUFFER / 16;
    const WORKGROUP_SHADOW: u64 = 16 << 10;
    let program = program(
        "var<workgroup> w: array<u32, 4096>;",
        "w[i] = 1u; y[i] = 1u;",
    );
    let watch = Watch::default();

    let small = plan(&program, 3, BUFFER, u64::MAX).unwrap();
    assert_eq!(small.size, STORAGE_SHADOW + 3 * WORKGROUP_SHADOW);
    assert_eq!(small.written.len(), 1);

    // Workgroups take turns in 32 MiB.
    let large = plan(&program, 5000, BUFFER, u64::MAX).unwrap();
    assert_eq!(
        large.per_launch,
        STORAGE_SHADOW..STORAGE_SHADOW + (32 << 20)
    );
    let first_groups: Vec<u32> = large.launches(0, &watch).map(|params| params[0]).collect();
    assert_eq!(first_groups, [0, 2048, 4096]);

    let room_for_one = plan(&program, 9, BUFFER, STORAGE_SHADOW + WORKGROUP_SHADOW).unwrap();
    assert_eq!(room_for_one.launches(0, &watch).count(), 9);

    let room_for_none = plan(&program, 9, BUFFER, STORAGE_SHADOW);
    assert_eq!(
        room_for_none.unwrap_err(),
        Oversized::Shadow(STORAGE_SHADOW)
    );
    let huge_buffer = plan(&program, 9, 1 << 30, u64::MAX);
    assert_eq!(huge_buffer.unwrap_err(), Oversized::Shadow(SHADOW_LIMIT));
    let huge_grid = plan(&program, 1 << 28, 4, u64::MAX);
    assert_eq!(huge_grid.unwrap_err(), Oversized::Invocations);
}
