struct Body {
    position: vec2<f32>,
    speed: f32,
    steps: u32,
}

@group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
@group(1) @binding(3) var<uniform> seconds: f32;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    bodies[id.x].position.x += bodies[id.x].speed * seconds;
    bodies[id.x].steps += 1u;
}
