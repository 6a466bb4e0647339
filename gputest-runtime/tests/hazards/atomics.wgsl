// The scratch buffer as atomics, in place of `t`.
@group(0) @binding(2) var<storage, read_write> words: array<atomic<u32>>;

var<workgroup> bins: array<atomic<u32>, 64>;
var<workgroup> count: atomic<u32>;
var<workgroup> done: atomic<u32>;
var<workgroup> shared_ticket: u32;

@compute @workgroup_size(64)
fn fill(ids: Ids) {
    atomicStore(&words[ids.global.x], 0u);
}

@compute @workgroup_size(64)
fn clear_and_update(ids: Ids) {
    put_at_least(ids, 0u);
    atomicStore(&bins[ids.local], 0u);
    workgroupBarrier(); // after the clearing
    atomicOr(&bins[0], 1u);
}

@compute @workgroup_size(64)
fn update_and_read(ids: Ids) {
    atomicMax(&bins[ids.local / 2u], 7u);
    workgroupBarrier(); // after the updates
    put_at_least(ids, atomicLoad(&bins[ids.local]));
}

@compute @workgroup_size(64)
fn reset_and_tickets(ids: Ids) {
    if ids.local == 5u {
        atomicStore(&count, 0u);
    }
    workgroupBarrier(); // before the tickets
    put_at_least(ids, atomicAdd(&count, 1u) % 8u);
}

@compute @workgroup_size(64)
fn tickets_and_total(ids: Ids) {
    let ticket = atomicAdd(&count, 1u);
    workgroupBarrier(); // before the total
    put_at_least(ids, (ticket + atomicLoad(&count)) % 8u);
}

@compute @workgroup_size(64)
fn next_round(ids: Ids) {
    put_at_least(ids, 0u);
    for (var round = 0u; round < 3u; round++) {
        atomicMax(&bins[63u - ids.local], 7u);
        workgroupBarrier();
        put_at_least(ids, atomicLoad(&bins[ids.local]));
        workgroupBarrier(); // before the next round
    }
}

@compute @workgroup_size(64)
fn counter_of_a_workgroup(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.local == 0u {
        atomicStore(&words[ids.group.x], 0u);
    }
    storageBarrier(); // after the reset
    atomicAdd(&words[ids.group.x], 1u);
}

@compute @workgroup_size(64)
fn counter_of_a_dispatch(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.global.x == 0u {
        atomicStore(&words[1], 0u); // for the next dispatch
    }
    atomicAdd(&words[0], 1u);
}

@compute @workgroup_size(64)
fn read_and_reset(ids: Ids) {
    put_at_least(ids, atomicLoad(&count));
    workgroupBarrier(); // after the readers
    if ids.local == 0u {
        atomicStore(&count, 0u);
    }
}

@compute @workgroup_size(64)
fn who_has_the_most(ids: Ids) {
    atomicMax(&count, ids.local);
    workgroupBarrier(); // before the comparison
    put_at_least(ids, u32(atomicLoad(&count) == ids.local));
}

@compute @workgroup_size(64)
fn flush_by_exchange(ids: Ids) {
    atomicMax(&bins[63u - ids.local], 7u);
    workgroupBarrier(); // before the flush
    put_at_least(ids, atomicExchange(&bins[ids.local], 0u));
}

// The rest are right as they are.

@compute @workgroup_size(64)
fn relaxation(ids: Ids) {
    put_at_least(ids, 0u);
    let neighbour = atomicLoad(&bins[(ids.local + 1u) % 64u]);
    atomicMax(&bins[ids.local], neighbour + 1u);
}

@compute @workgroup_size(64)
fn hash_table(ids: Ids) {
    put_at_least(ids, 0u);
    let key = ids.local % 5u + 1u;
    if atomicLoad(&bins[key]) != key {
        _ = atomicCompareExchangeWeak(&bins[key], 0u, key);
    }
}

@compute @workgroup_size(64)
fn last_ticket_resets(ids: Ids) {
    put_at_least(ids, 0u);
    atomicMax(&bins[0], 7u);
    if atomicAdd(&done, 1u) == 63u {
        put_at_least(ids, atomicLoad(&bins[0]));
        atomicStore(&done, 0u);
    }
}

@compute @workgroup_size(64)
fn last_workgroup_resets(ids: Ids) {
    put_at_least(ids, 0u);
    atomicMax(&words[1], 7u);
    storageBarrier();
    if ids.local == 0u {
        shared_ticket = atomicAdd(&words[0], 1u);
    }
    if workgroupUniformLoad(&shared_ticket) == 1u && ids.local == 9u {
        atomicStore(&words[0], 0u);
        atomicStore(&words[1], 0u);
    }
}

@compute @workgroup_size(64)
fn test_before_update(ids: Ids) {
    put_at_least(ids, 0u);
    if atomicLoad(&count) < ids.local {
        atomicMax(&count, ids.local);
    }
}

@compute @workgroup_size(64)
fn flag_of_many(ids: Ids) {
    put_at_least(ids, 0u);
    if (atomicLoad(&done) & 1u) == 0u {
        atomicStore(&done, 1u);
    }
}

@compute @workgroup_size(64)
fn compare_and_exchange(ids: Ids) {
    put_at_least(ids, 0u);
    var seen = atomicLoad(&count);
    for (var attempt = 0u; attempt < 200u; attempt++) {
        let outcome = atomicCompareExchangeWeak(&count, seen, seen + 1u);
        if outcome.exchanged { break; }
        seen = outcome.old_value;
    }
}

// Each workgroup publishes its sum and looks back at the one before, for which it steps in if that is late.
@compute @workgroup_size(64)
fn look_back(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.local == 0u {
        shared_ticket = atomicAdd(&words[0], 1u);
    }
    let part = workgroupUniformLoad(&shared_ticket);
    if ids.local == 0u {
        atomicStore(&words[part + 1u], x[part]);
        var earlier = select(0u, 7u, part == 0u);
        for (var attempt = 0u; attempt < 100u && earlier == 0u; attempt++) {
            earlier = atomicLoad(&words[part]);
        }
        if part > 0u {
            atomicMax(&words[part], 7u);
        }
        put_at_least(ids, earlier);
    }
}

@compute @workgroup_size(64)
fn bounded_wait(ids: Ids) {
    atomicMax(&done, 7u);
    var seen = 0u;
    for (var attempt = 0u; attempt < 10u; attempt++) {
        seen = atomicLoad(&done);
        if seen != 0u { break; }
    }
    put_at_least(ids, seen);
}
