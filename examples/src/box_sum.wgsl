// One direction of a box filter: each texel becomes the sum of those within RADIUS of it.
// Texels past an edge count as 0.

override RADIUS: i32;
override IS_VERTICAL: bool;

@group(0) @binding(0) var source: texture_2d<u32>;
@group(0) @binding(1) var sums: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let size: vec2<i32> = vec2<i32>(textureDimensions(source));
    let center: vec2<i32> = vec2<i32>(id.xy);
    if any(center >= size) {
        return;
    }
    let direction: vec2<i32> = select(vec2<i32>(1, 0), vec2<i32>(0, 1), IS_VERTICAL);
    var sum: u32 = 0u;
    for (var offset: i32 = -RADIUS; offset <= RADIUS; offset++) {
        let place: vec2<i32> = center + offset * direction;
        if all(place >= vec2<i32>(0)) && all(place < size) {
            sum += textureLoad(source, place, 0).x;
        }
    }
    textureStore(sums, center, vec4<u32>(sum));
}
