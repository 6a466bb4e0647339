struct Line {
    slope: i32,
    intercept: vec4i,
}

override WIDTH: u32 = 4;
@id(7) override SIGN: i32 = 1;

@group(0) @binding(0) var<storage> x: array<i32>;
@group(0) @binding(1) var<uniform> line: Line;
@group(0) @binding(3) var<storage, read_write> y: array<i32>;
@group(1) @binding(2) var<uniform> extra: i32;

@compute @workgroup_size(WIDTH)
fn apply(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = SIGN * (line.slope * x[id.x] + line.intercept.x);
}

@compute @workgroup_size(1)
fn add_pairs(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = x[2u * id.x] + x[2u * id.x + 1u];
}

@compute @workgroup_size(1)
fn add_extra(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] += extra;
}
