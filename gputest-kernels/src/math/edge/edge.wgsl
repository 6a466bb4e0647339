// Calls a function once on each row's arguments. The host fills in the `{{..}}` places, and
// declares `GputestFloat`. The bindings count from `INPUT_BINDING` in judge/shader.rs.

@group(0) @binding(900) var<storage, read> gputest_floats: array<GputestFloat>;
@group(0) @binding(901) var<storage, read> gputest_integers: array<i32>;
@group(0) @binding(902) var<storage, read_write> gputest_results: array<GputestFloat>;
@group(0) @binding(903) var<storage, read_write> gputest_integer_results: array<i32>;

fn gputest_argument(row: u32, place: u32) -> GputestFloat {
    return gputest_floats[3u * row + place];
}

fn gputest_store_one(row: u32, result: GputestFloat) {
    gputest_results[row] = result;
}

fn gputest_store_two(row: u32, first: GputestFloat, second: GputestFloat) {
    gputest_results[2u * row] = first;
    gputest_results[2u * row + 1u] = second;
}

fn gputest_store_with_integer(row: u32, result: GputestFloat, integer: i32) {
    gputest_results[row] = result;
    gputest_integer_results[row] = integer;
}

fn gputest_store_vector(row: u32, result: vec3<GputestFloat>) {
    for (var i: u32 = 0u; i < 3u; i++) {
        gputest_results[3u * row + i] = result[i];
    }
}

@compute @workgroup_size(64)
fn gputest_main(@builtin(global_invocation_id) gputest_id: vec3<u32>) {
    let gputest_row: u32 = gputest_id.x;
    if gputest_row < arrayLength(&gputest_integers) {
        {{arguments}}
        gputest_store_{{shape}}(gputest_row, {{call}});
    }
}
