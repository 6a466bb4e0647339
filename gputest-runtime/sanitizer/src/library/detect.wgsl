// Keeps one site in a register, with no branch, and tells of it at the end.
//
// findings[0]: the stamp of the first dispatch that had a fault, and a site, counted from 1.
// findings[1]: not zero if a clock ran out.

var<private> faulty_site: u32;

fn fault(site: u32, happened: bool, index: u32, count: u32) {
    faulty_site = select(faulty_site, site + 1u, happened);
}

fn touched(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, at: u32, key: u32, many: u32, raced: bool) {
    faulty_site = select(faulty_site, site + 1u, raced);
}

fn finish() {
    if (faulty_site != 0u) | workgroup_clock.blind | storage_clock.blind {
        atomicMax(&findings[u32(faulty_site == 0u)], params.stamp | faulty_site);
    }
}
