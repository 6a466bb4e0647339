// Keeps one faulty site in a register, with no branch, and records it at the end. alarm.rs reads it.
//
// findings[0]: the stamp of the first dispatch that had a fault, and a site, counted from 1.
// findings[1]: the stamp of the first dispatch in which a loop was cut short.
// findings[2]: a bit for each of the gaps in `finish`.
// findings[3]: how many invocations have come to their end, in shaders where a device can abandon them.
// findings[4]: as the first, for a load out of bounds whose value may have been discarded.
// findings[5], findings[6]: the sites and the variables that are suspects, as `Suspects` has them.

var<private> faulty_site: u32;
var<private> harmless_site: u32;
var<private> suspects: vec2<u32>;

fn note_fault(site: u32, happened: bool, index: u32, count: u32) {
    faulty_site = select(faulty_site, site + 1u, happened);
    suspects.x |= u32(happened) << (site % 32u);
}

fn note_race(site: u32, variable: u32, raced: bool) {
    faulty_site = select(faulty_site, site + 1u, raced);
    suspects.y |= u32(raced) << (variable % 31u);
}

fn note_access(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, address: u32, key: u32, many: u32, raced: bool) {
    note_race(site, variable, raced);
}

fn note_atomic(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, level: u32, raced: bool) {
    note_race(site, variable, raced);
}

fn note_harmless(site: u32, happened: bool) {
    harmless_site = select(harmless_site, site + 1u, happened);
}

// This cannot wait for the invocation's end, which it may never come to after such a barrier.
fn note_arrival(site: u32, has_parted: bool) {
    if has_parted {
        atomicMax(&findings[0], params.stamp | (site + 1u));
        atomicOr(&findings[6], 0xffffffffu);
    }
}

fn note_exit(clock: ptr<private, Clock>, clock_number: u32, earlier: u32, too_early: bool) {
    faulty_site = select(faulty_site, earlier & SITE_MASK, too_early);
    suspects.y |= select(0u, 0xffffffffu, too_early);
}

// An invocation that a device abandons never records its `faulty_site`, so the host counts those that end.
fn count_ended() {
    atomicAdd(&findings[3], 1u);
}

fn finish() {
    if (faulty_site != 0u) | loop_cut {
        atomicMax(&findings[u32(loop_cut)], params.stamp | faulty_site);
        atomicOr(&findings[5], suspects.x);
        atomicOr(&findings[6], suspects.y);
    }
    if harmless_site != 0u {
        atomicMax(&findings[4], params.stamp | harmless_site);
    }
    let overflowed = workgroup_clock.overflowed | storage_clock.overflowed | texture_clock.overflowed;
    let gaps = dot(vec4<u32>(vec4(overflowed, split_barrier, skipped_barrier, atomic_start)), vec4(1u, 2u, 4u, 8u));
    if gaps != 0u {
        atomicOr(&findings[2], gaps);
    }
}
