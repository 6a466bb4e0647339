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
