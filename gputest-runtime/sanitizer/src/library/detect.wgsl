// Keeps one faulty site in a register, with no branch, and records it at the end. alarm.rs reads it.
//
// findings[0]: the stamp of the first dispatch that had a fault, and a site, counted from 1.
// findings[1]: the stamp of the first dispatch in which a loop was cut short.
// findings[2]: a bit for each of the gaps in `finish`.
// findings[3]: how many invocations have come to their end, in shaders where a device can abandon them.

var<private> faulty_site: u32;

fn note_fault(site: u32, happened: bool, index: u32, count: u32) {
    faulty_site = select(faulty_site, site + 1u, happened);
}

fn note_access(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, address: u32, key: u32, many: u32, raced: bool) {
    faulty_site = select(faulty_site, site + 1u, raced);
}

fn note_exit(clock: ptr<private, Clock>, clock_number: u32, earlier: u32, too_early: bool) {
    faulty_site = select(faulty_site, earlier & SITE_MASK, too_early);
}

// An invocation that a device abandons never records its `faulty_site`, so the host counts those that end.
fn count_ended() {
    atomicAdd(&findings[3], 1u);
}

fn finish() {
    if (faulty_site != 0u) | loop_cut {
        atomicMax(&findings[u32(loop_cut)], params.stamp | faulty_site);
    }
    let overflowed = workgroup_clock.overflowed | storage_clock.overflowed;
    let gaps = dot(vec4<u32>(vec4(overflowed, split_barrier, skipped_barrier, atomic_start)), vec4(1u, 2u, 4u, 8u));
    if gaps != 0u {
        atomicOr(&findings[2], gaps);
    }
}
