struct Particle {
    position: vec3f,
    age: u32,
    velocity: vec3f,
}

@group(0) @binding(0) var<storage> before: array<Particle>;
@group(0) @binding(1) var<storage, read_write> after: array<Particle>;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let old = before[id.x];
    after[id.x].position = old.position + old.velocity;
    after[id.x].age = old.age + 1u;
    after[id.x].velocity = old.velocity;
}
