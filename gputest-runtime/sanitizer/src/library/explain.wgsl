// Records counts, minima and maxima, which come out the same in any order. findings.rs reads them.
//
// A shadow word has no room to say where the other access of a race was. So one run names a racing
// cell of each variable, and the next is told to watch it, and records every access to it.

const VARIABLE_WORDS = 8;
const DEPARTURE = 64 * VARIABLE_WORDS;
const SITES_START = DEPARTURE + 8;
// A count for each level, a length, and three ranges.
const SITE_WORDS = 10;

fn widen(site: u32, range: u32, value: u32) {
    let at = SITES_START + site * SITE_WORDS + 4u + 2u * range;
    atomicMax(&findings[at], ~value);
    atomicMax(&findings[at + 1u], value);
}

fn fault(site: u32, happened: bool, index: u32, count: u32) {
    if happened {
        atomicAdd(&findings[SITES_START + site * SITE_WORDS], 1u);
        atomicMax(&findings[SITES_START + site * SITE_WORDS + 3u], count);
        widen(site, 0u, me.invocation);
        // In the order of signed numbers, so that an index that wrapped below 0 comes first.
        widen(site, 1u, index ^ 0x80000000u);
    }
}

fn touched(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, at: u32, key: u32, many: u32, raced: bool) {
    if raced {
        // Written by many: whoever sets that counts the cell, once in a period.
        let spoiled = key | (2u * many + 1u);
        if atomicMax(&shadow[at], spoiled) != spoiled {
            let level = u32(many <= MANY_EPOCH) + u32(many <= MANY_STEP);
            atomicAdd(&findings[SITES_START + site * SITE_WORDS + level], 1u);
        }
        let record = variable * VARIABLE_WORDS;
        if atomicOr(&findings[record], 1u) == 0u {
            atomicStore(&findings[record + 1u], cell + 1u);
            atomicStore(&findings[record + 2u], me.group);
            atomicStore(&findings[record + 3u], (*clock).epoch);
            atomicStore(&findings[record + 4u], (*clock).steps);
            atomicStore(&findings[record + 5u], me.leader);
            atomicStore(&findings[record + 6u], site);
            atomicStore(&findings[record + 7u], me.invocation);
        }
    }
    let watch = params.variables[variable];
    if cell + 1u == watch.cell {
        widen(site, 0u, me.invocation);
        if (me.group == watch.group) & ((*clock).epoch == watch.epoch) {
            widen(site, 1u, (me.leader << 16u) | me.local);
            if (me.leader == watch.leader) & ((*clock).steps == watch.steps) {
                widen(site, 2u, me.local);
            }
        }
    }
}

// As for a race, one run names a workgroup and an epoch, and the next records who ended there.
fn left(clock: ptr<private, Clock>, nth: u32, earlier: u32, too_early: bool) {
    if too_early && atomicOr(&findings[DEPARTURE], 1u) == 0u {
        atomicStore(&findings[DEPARTURE + 1], me.group);
        atomicStore(&findings[DEPARTURE + 2], moment(nth, earlier >> SITE_BITS));
        atomicStore(&findings[DEPARTURE + 3], earlier & SITE_MASK);
    }
    let is_watched = (me.group == params.watched_group) & (moment(nth, (*clock).epoch) == params.watched_moment);
    if is_watched & ((*clock).last_site != 0u) {
        atomicAdd(&findings[DEPARTURE + 4], 1u);
        atomicMax(&findings[DEPARTURE + 5], ~((me.local << SITE_BITS) | (*clock).last_site));
    }
}

// Never 0, which watches nothing.
fn moment(nth_clock: u32, epoch: u32) -> u32 {
    return (epoch << 2u) | (nth_clock + 1u);
}

fn check_out() {}

fn finish() {}
