// For MUL_MAT_ID, in which a batch is one slot of one token, and its id chooses the matrix of A.

@group(0) @binding(7) var<storage, read> ids: array<i32>;
// The strides of a slot and of a token, and then the offset.
@group(0) @binding(8) var<uniform> ids_layout: vec3<u32>;

fn id_of(batch: vec2<u32>) -> i32 {
    return ids[dot(vec3<u32>(batch, 1u), ids_layout)];
}

fn a_start(batch: vec2<u32>) -> u32 {
    return args.a_offset + u32(max(id_of(batch), 0)) * args.a_strides.z;
}

fn is_skipped(batch: u32) -> bool {
    return id_of(batch_axes(batch)) < 0;
}
