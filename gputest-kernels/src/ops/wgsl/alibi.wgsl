
// Below this, a logit or a mask counts as -infinity, on which WGSL promises no arithmetic.
const LOWEST: f32 = -1e30;

// ALiBi. Heads past the largest power of two take the slopes between those of the others.
fn slope_of(head: u32, heads: u32) -> f32 {
    if args.max_bias == 0.0 {
        return 1.0;
    }
    let whole: u32 = 1u << firstLeadingBit(heads);
    let half_steps: u32 = select(2u * (head - whole) + 1u, 2u * (head + 1u), head < whole);
    return exp2(-args.max_bias * f32(half_steps) / f32(2u * whole));
}

