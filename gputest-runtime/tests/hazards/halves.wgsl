enable f16;

@group(0) @binding(2) var<storage, read_write> halves: array<f16>;

@compute @workgroup_size(64)
fn halves_of_a_word(ids: Ids) {
    halves[ids.global.x] = 7.0h;
    put_at_least(ids, 0u);
}

@compute @workgroup_size(64)
fn other_half_unwritten(ids: Ids) {
    halves[2u * ids.global.x] = 7.0h;
    put_at_least(ids, u32(halves[ids.global.x * 2u] > 8.0h));
}

// There are 65, in a binding of 33 words.
@compute @workgroup_size(64)
fn odd_length(ids: Ids) {
    if ids.global.x < 65u {
        halves[ids.global.x] = 1.0h;
    }
    put_at_least(ids, 0u);
}

// A shader that is told of the padding may use it.
@compute @workgroup_size(64)
fn measured_odd_length(ids: Ids) {
    if ids.global.x < arrayLength(&halves) {
        halves[ids.global.x] = 2.0h;
    }
    put_at_least(ids, 0u);
}
