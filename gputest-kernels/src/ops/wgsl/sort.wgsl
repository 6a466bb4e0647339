// One pass of a merge sort of each row's indices. Each invocation finds the place of one element,
// by counting those of the neighbouring run that go before it. The last pass keeps as many places
// as a row of the output has, which also makes it an argmax or a top-k.

struct Args {
    // The length of the runs that are already sorted.
    run: u32,
    descending: u32,
}

@group(1) @binding(0) var<uniform> args: Args;
@group(1) @binding(1) var<storage, read> before: array<u32>;
@group(1) @binding(2) var<storage, read_write> after: array<u32>;

fn index_at(row_start: u32, position: u32) -> u32 {
    if args.run == 1u {
        return position;
    }
    return before[row_start + position];
}

// A number that rises along the sorted row. Unlike a float, it is sure to order infinities.
fn key_of(index: u32, row: vec3<u32>) -> u32 {
    let bits: u32 = bitcast<u32>(load_x(vec4<u32>(index, row)));
    let rising: u32 = select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
    return select(rising, ~rising, args.descending == 1u);
}

@compute @workgroup_size(BLOCK)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let at: vec4<u32> = element_at(group, groups, lane, tensors.x.shape);
    if at.w >= tensors.x.shape.w {
        return;
    }
    let width: u32 = tensors.x.shape.x;
    let row_start: u32 = workgroup_index(group, groups) * BLOCK + lane - at.x;
    let index: u32 = index_at(row_start, at.x);
    let key: u32 = key_of(index, at.yzw);

    let own_run: u32 = at.x / args.run;
    let other_start: u32 = min((own_run ^ 1u) * args.run, width);
    var low: u32 = other_start;
    var high: u32 = min(other_start + args.run, width);
    while low < high {
        let middle: u32 = (low + high) / 2u;
        let other: u32 = key_of(index_at(row_start, middle), at.yzw);
        // Of two equal elements, that of the left run goes first.
        if other < key || (other == key && own_run % 2u == 1u) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }

    let position: u32 = own_run / 2u * 2u * args.run + at.x % args.run + low - other_start;
    if 2u * args.run < width {
        after[row_start + position] = index;
    } else if position < tensors.out.shape.x {
        store(vec4<u32>(position, at.yzw), vec2<u32>(index, 0u));
    }
}
