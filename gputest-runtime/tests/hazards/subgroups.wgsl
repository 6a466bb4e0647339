var<workgroup> tile: array<u32, 64>;

@compute @workgroup_size(64)
fn within_a_subgroup(ids: Ids) {
    let partner = subgroupShuffleXor(ids.local, 1u);
    var value = 0u;
    for (var round = 0u; round < 3u; round++) {
        tile[ids.local] = 7u;
        subgroupBarrier(); // for the partner
        value = tile[partner];
        subgroupBarrier();
    }
    put_at_least(ids, value);
}

@compute @workgroup_size(256)
fn across_subgroups(ids: Ids) {
    if ids.local == 0u {
        tile[9] = 7u;
    }
    subgroupBarrier();
    workgroupBarrier(); // for the other subgroups
    if ids.local >= 192u {
        y[64u * ids.group.x + ids.local - 192u] = max(7u, tile[9]);
    }
}

@compute @workgroup_size(64)
fn storage_within_a_subgroup(ids: Ids) {
    let partner = subgroupShuffleXor(ids.global.x, 1u);
    subgroupBarrier();
    t[ids.global.x] = 7u;
    storageBarrier();
    put_at_most(ids, t[partner]);
}
