// Entry points whose last statement is not the only way out.

@compute @workgroup_size(64)
fn last_switch(ids: Ids) {
    put_at_least(ids, 0u);
    switch table[0].x {
        case 7u: { put_at_most(ids, max(x[127u - ids.local], 7u)); break; }
        default: { break; }
    }
}

var<workgroup> tile: array<u32, 64>;

@compute @workgroup_size(64)
fn switch_in_a_last_branch(ids: Ids) {
    put_at_least(ids, 0u);
    tile[ids.local] = 7u;
    workgroupBarrier(); // for the neighbour
    if ids.local < 60u {
        switch table[0].x {
            case 0u: { return; }
            default: { put_at_least(ids, tile[ids.local ^ 1u]); break; }
        }
    }
}

@compute @workgroup_size(64)
fn last_loop(ids: Ids) {
    put_at_least(ids, 0u);
    var round = 0u;
    loop {
        put_at_least(ids, min(x[126u + round], 7u));
        continuing {
            round++;
            break if round == 2u;
        }
    }
}
