// Sets of lanes, laid out as `subgroupBallot` gives them: lane i is bit i % 32 of word i / 32.

// The lanes below `lane`, which may be past 127.
fn lanes_below(lane: u32) -> vec4<u32> {
    let bits = lane - min(vec4(lane), vec4(0u, 32u, 64u, 96u));
    return select((vec4(1u) << (bits & vec4(31u))) - 1u, vec4(0xffffffffu), bits >= vec4(32u));
}

fn lanes_only(lane: u32) -> vec4<u32> {
    return select(vec4(0u), vec4(1u << (lane & 31u)), vec4(lane >> 5u) == vec4(0u, 1u, 2u, 3u));
}

fn lanes_any(lanes: vec4<u32>) -> bool {
    return any(lanes != vec4(0u));
}

fn lanes_has(lanes: vec4<u32>, lane: u32) -> bool {
    return lanes_any(lanes & lanes_only(lane));
}

fn lanes_count(lanes: vec4<u32>) -> u32 {
    return dot(countOneBits(lanes), vec4(1u));
}

// How many of `lanes` lie below `lane`.
fn lanes_rank(lanes: vec4<u32>, lane: u32) -> u32 {
    return lanes_count(lanes & lanes_below(lane));
}

// The one of `lanes` that has `rank` of them below it; `rank` must be less than their count.
fn lanes_nth(lanes: vec4<u32>, rank: u32) -> u32 {
    var lane = 0u;
    for (var stride = 64u; stride > 0u; stride /= 2u) {
        lane += select(0u, stride, lanes_rank(lanes, lane + stride) <= rank);
    }
    return lane;
}

// 0xffffffff if there is none.
fn lanes_lowest(lanes: vec4<u32>) -> u32 {
    let each = firstTrailingBit(lanes) | vec4(0u, 32u, 64u, 96u);
    return min(min(each.x, each.y), min(each.z, each.w));
}

// 0xffffffff if there is none.
fn lanes_highest(lanes: vec4<u32>) -> u32 {
    let each = vec4<i32>(firstLeadingBit(lanes) | vec4(0u, 32u, 64u, 96u));
    return u32(max(max(each.x, each.y), max(each.z, each.w)));
}
