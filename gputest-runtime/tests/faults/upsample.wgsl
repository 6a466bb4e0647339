// A transposed convolution with three taps and a stride of 2.
enable f16;

alias Position = f32;

@group(0) @binding(0) var<storage> x: array<f16>;
@group(0) @binding(1) var<storage, read_write> y: array<f16>;
@group(0) @binding(2) var<storage> w: array<f16>;
@group(0) @binding(3) var<uniform> n: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x > 2u * n { return; }
    var sum = 0.0;
    for (var tap = 0u; tap < 3u; tap++) {
        let at = (Position(id.x) - Position(tap)) / 2.0;
        if at >= 0.0 && at < Position(n) && floor(at) == at {
            sum += f32(x[u32(at)]) * f32(w[tap]);
        }
    }
    y[id.x] = f16(sum);
}
