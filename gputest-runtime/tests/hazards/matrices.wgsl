enable f16;
enable wgpu_cooperative_matrix;

// The test, which knows the device, adds `SIDE`, `Tile` and the subgroup's `WIDTH`.
var<workgroup> source: array<array<f16, SIDE>, SIDE>;
var<workgroup> copy: array<f16, SIDE * SIDE>;

@compute @workgroup_size(WIDTH)
fn through_a_matrix(@builtin(local_invocation_index) local: u32) {
    if local == 0u {
        source[SIDE - 1u][SIDE - 1u] = 7.0h;
    }
    workgroupBarrier(); // for the load
    let matrix = coopLoadT<Tile>(&source[0][0], SIDE + 0u);
    coopStoreT(matrix, &copy[0], SIDE);
    workgroupBarrier();
    for (var at = local; at < N; at += WIDTH) {
        y[at] = max(x[at], u32(copy[at % SIDE] > 6.0h));
    }
}

// The sanitizer gives lane 0 the first element, where the device may give it to any.
@compute @workgroup_size(WIDTH)
fn own_element(@builtin(local_invocation_index) local: u32) {
    if local == 0u {
        copy[0] = 7.0h;
    }
    workgroupBarrier(); // for the first element
    coopStoreT(coopLoadT<Tile>(&copy[0], SIDE), &source[0][0], SIDE);
    workgroupBarrier();
    for (var at = local; at < N; at += WIDTH) {
        y[at] = max(x[at], u32(source[0][at % SIDE] > 6.0h));
    }
}
