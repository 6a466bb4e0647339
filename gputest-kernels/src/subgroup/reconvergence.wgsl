// Each function takes a ballot inside a divergent construct, and another after it. `own` is 0 to 3.

fn inside() {
    put(0u, subgroupBallot(true));
}

fn after() {
    put(1u, subgroupBallot(true));
}

fn flow_if() {
    inside();
}

fn flow_if_else() {
    // The two sides differ, so that a compiler has no cause to merge them.
    if own < 2u {
        inside();
    } else {
        put(0u, subgroupBallot(own >= 2u));
    }
    after();
}

fn flow_nested() {
    if own < 3u {
        if own > 0u {
            inside();
        }
        after();
    }
}

fn flow_switch() {
    switch own {
        case 0u: { inside(); }
        case 1u: { put(0u, subgroupBallot(own < 2u)); }
        default: {}
    }
    after();
}

// The ballot that stays is that of the lane's last round.
fn flow_loop() {
    for (var round = 0u; round <= own; round++) {
        inside();
    }
    after();
}

fn flow_break() {
    for (var round = 0u; round < trial.args.x; round++) {
        if round == own {
            inside();
            break;
        }
    }
    after();
}

fn flow_continue() {
    for (var round = 0u; round < trial.args.x; round++) {
        if round != own {
            continue;
        }
        inside();
    }
    after();
}

fn leave_early() {
    if own == 0u {
        return;
    }
    inside();
}

fn flow_return() {
    leave_early();
    after();
}
