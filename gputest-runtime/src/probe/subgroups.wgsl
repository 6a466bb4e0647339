@group(0) @binding(0) var<storage, read_write> answer: u32;
@group(0) @binding(1) var<storage, read_write> width: u32;

// Large enough that a driver which picks a width for each shader has no reason to pick a small one.
@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) index: u32) {
    // Counted, since lavapipe reports any `subgroup_size` that it is asked for.
    let size = subgroupAdd(1u);
    if index == 0u {
        answer *= 7u;
        width = size;
    }
}
