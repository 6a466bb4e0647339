
// Joined to each kernel that gives a row to a workgroup. Lane i takes columns i, i + LANES, ...

// A power of two, up to the length of `partial`.
override LANES: u32;

var<workgroup> partial: array<f32, 256>;

const SUM: u32 = 0u;
const MAX: u32 = 1u;

// Combines a value from each lane, and gives the result to all of them.
fn reduce(operation: u32, lane: u32, value: f32) -> f32 {
    partial[lane] = value;
    workgroupBarrier();
    for (var distance: u32 = LANES / 2u; distance > 0u; distance /= 2u) {
        if lane < distance {
            let own: f32 = partial[lane];
            let other: f32 = partial[lane + distance];
            partial[lane] = select(own + other, max(own, other), operation == MAX);
        }
        workgroupBarrier();
    }
    let all_lanes: f32 = partial[0];
    // The next call overwrites it.
    workgroupBarrier();
    return all_lanes;
}
