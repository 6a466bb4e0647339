// Keeps one site in a register, with no branch, and tells of it at the end.
//
// findings[0]: the stamp of the first dispatch that had a fault, and a site, counted from 1.
// findings[1]: the stamp of the first dispatch in which a loop was cut short.
// findings[2]: a bit for each of the gaps in `finish`.
// findings[3]: how many invocations have come to their end, in shaders where a device can abandon them.

var<private> faulty_site: u32;

fn fault(site: u32, happened: bool, index: u32, count: u32) {
    faulty_site = select(faulty_site, site + 1u, happened);
}

fn touched(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, at: u32, key: u32, many: u32, raced: bool) {
    faulty_site = select(faulty_site, site + 1u, raced);
}

fn left(clock: ptr<private, Clock>, nth: u32, earlier: u32, too_early: bool) {
    faulty_site = select(faulty_site, earlier & SITE_MASK, too_early);
}

// One that a device abandons takes its `faulty_site` with it.
fn check_out() {
    atomicAdd(&findings[3], 1u);
}

fn finish() {
    if (faulty_site != 0u) | loop_cut {
        atomicMax(&findings[u32(loop_cut)], params.stamp | faulty_site);
    }
    let blind = workgroup_clock.blind | storage_clock.blind;
    let gaps = dot(vec4<u32>(vec4(blind, split_barrier, skipped_barrier, atomic_start)), vec4(1u, 2u, 4u, 8u));
    if gaps != 0u {
        atomicOr(&findings[2], gaps);
    }
}
