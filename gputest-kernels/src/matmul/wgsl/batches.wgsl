// For MUL_MAT, in which neighbouring batches of B share a matrix of A.

fn a_start(batch: vec2<u32>) -> u32 {
    return args.a_offset + dot(batch / args.repeats, args.a_strides.zw);
}

fn is_skipped(batch: u32) -> bool {
    return false;
}
