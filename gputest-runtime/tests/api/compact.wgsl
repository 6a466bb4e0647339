// Keeps the positive values with their indices, in whatever order the invocations come.

struct Kept {
    index: u32,
    value: f32,
    twice: vec2f,
    thrice: vec3f,
}

// 1 drops the last kept value, 2 keeps the first one again in its place, and 3 leaves a gap for it.
override FAULT: u32 = 0;
override LAST: u32;
override FIRST: u32;

@group(0) @binding(0) var<storage, read> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> kept: array<Kept>;
@group(0) @binding(2) var<storage, read_write> count: atomic<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var index = id.x;
    if index >= arrayLength(&values) || values[index] <= 0.0 || (FAULT == 1 && index == LAST) {
        return;
    }
    let place = atomicAdd(&count, 1u);
    if FAULT == 3 && index == LAST {
        return;
    }
    if FAULT == 2 && index == LAST {
        index = FIRST;
    }
    let value = values[index];
    kept[place].index = index;
    kept[place].value = value;
    kept[place].twice = vec2f(2.0 * value);
    kept[place].thrice = vec3f(3.0 * value);
}
