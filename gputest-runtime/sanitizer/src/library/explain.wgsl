// Records counts, minima and maxima, which come out the same in any order. decode.rs reads them.
//
// A shadow word has no room to say where the other access of a race was. So one run names a racing
// cell of each variable, and the next is told to watch it, and records every access to it.

const VARIABLE_WORDS = 8;
const EARLY_RETURN_START = 64 * VARIABLE_WORDS;
const DIVERGENCE_START = EARLY_RETURN_START + 8;
const SITES_START = DIVERGENCE_START + 4;
// A count for each level, a length, and three ranges.
const SITE_WORDS = 10;

// Makes one of a site's ranges hold `value`. The least is kept inverted, so that zeros are an empty range.
fn extend_range(site: u32, range: u32, value: u32) {
    let address = SITES_START + site * SITE_WORDS + 4u + 2u * range;
    atomicMax(&findings[address], ~value);
    atomicMax(&findings[address + 1u], value);
}

fn note_fault(site: u32, happened: bool, index: u32, count: u32) {
    if happened {
        atomicAdd(&findings[SITES_START + site * SITE_WORDS], 1u);
        atomicMax(&findings[SITES_START + site * SITE_WORDS + 3u], count);
        extend_range(site, 0u, identity.invocation);
        // In the order of signed numbers, so that an index that wrapped below 0 comes first.
        extend_range(site, 1u, index ^ 0x80000000u);
    }
}

fn note_access(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, address: u32, key: u32, many: u32, raced: bool) {
    if raced {
        // Whoever marks the word as written by many counts the cell, so it counts once in a period.
        let written_by_many = key | (2u * many + 1u);
        if atomicMax(&shadow[address], written_by_many) != written_by_many {
            let level = u32(many <= MANY_EPOCH) + u32(many <= MANY_STEP);
            atomicAdd(&findings[SITES_START + site * SITE_WORDS + level], 1u);
        }
    }
    record_access(clock, site, variable, cell, raced);
}

// Only one access of a cell's period comes here as having raced.
fn note_atomic(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, level: u32, raced: bool) {
    if raced {
        atomicAdd(&findings[SITES_START + site * SITE_WORDS + level], 1u);
    }
    record_access(clock, site, variable, cell, raced);
}

fn record_access(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, raced: bool) {
    if raced {
        let record = variable * VARIABLE_WORDS;
        // Only the first to get here fills the record, so that its words belong together.
        if atomicOr(&findings[record], 1u) == 0u {
            atomicStore(&findings[record + 1u], cell + 1u);
            atomicStore(&findings[record + 2u], identity.group);
            atomicStore(&findings[record + 3u], (*clock).epoch);
            atomicStore(&findings[record + 4u], (*clock).steps);
            atomicStore(&findings[record + 5u], identity.leader);
            atomicStore(&findings[record + 6u], site);
            atomicStore(&findings[record + 7u], identity.invocation);
        }
    }
    // Each level's range holds the accesses to the watched cell within that level's period.
    let watch = params.variables[variable];
    if cell + 1u == watch.cell {
        extend_range(site, 0u, identity.invocation);
        if (identity.group == watch.group) & ((*clock).epoch == watch.epoch) {
            extend_range(site, 1u, (identity.leader << 16u) | identity.local);
            if (identity.leader == watch.leader) & ((*clock).steps == watch.steps) {
                extend_range(site, 2u, identity.local);
            }
        }
    }
}

// As for a race, one run names a workgroup and an epoch, and the next records who ended there.
fn note_exit(clock: ptr<private, Clock>, clock_number: u32, earlier: u32, too_early: bool) {
    if too_early && atomicOr(&findings[EARLY_RETURN_START], 1u) == 0u {
        atomicStore(&findings[EARLY_RETURN_START + 1], identity.group);
        atomicStore(&findings[EARLY_RETURN_START + 2], exit_time(clock_number, earlier >> SITE_BITS));
        atomicStore(&findings[EARLY_RETURN_START + 3], earlier & SITE_MASK);
    }
    let is_watched = (identity.group == params.watched_group) & (exit_time(clock_number, (*clock).epoch) == params.watched_exit_time);
    if is_watched & ((*clock).last_site != 0u) {
        atomicAdd(&findings[EARLY_RETURN_START + 4], 1u);
        atomicMax(&findings[EARLY_RETURN_START + 5], ~((identity.local << SITE_BITS) | (*clock).last_site));
    }
}

// Again, one run names a workgroup and the number of an arrival, and the next records who came where.
fn note_arrival(site: u32, has_parted: bool) {
    if has_parted && atomicOr(&findings[DIVERGENCE_START], 1u) == 0u {
        atomicStore(&findings[DIVERGENCE_START + 1], identity.group);
        atomicStore(&findings[DIVERGENCE_START + 2], arrivals);
        atomicStore(&findings[DIVERGENCE_START + 3], site);
    }
    if (identity.group == params.watched_arrival_group) & (arrivals == params.watched_arrival) {
        atomicAdd(&findings[SITES_START + site * SITE_WORDS], 1u);
        extend_range(site, 0u, identity.invocation);
    }
}

// An epoch and a clock in one word. It is never 0, which watches nothing.
fn exit_time(clock_number: u32, epoch: u32) -> u32 {
    return (epoch << 2u) | (clock_number + 1u);
}

// The run that raised the alarm has already recorded what these three would.
fn note_harmless(site: u32, happened: bool) {}

fn count_ended() {}

fn finish() {}
