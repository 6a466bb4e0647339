// Makes the trial's group. Its kind is data, so that one shader serves every configuration:
// `args.x` is the kind, or the size of a fixed-size group.

const BALLOT = 0x100u;
const TANGLE = 0x101u;
const OPPORTUNISTIC = 0x102u;

var<private> group: Group;

// Gives whether this lane is in a group.
fn partition_lanes() -> bool {
    let taken = lanes_has(trial.enter, lane);
    switch trial.args.x {
        case BALLOT: { group = ballot_group(lane, lanes_has(trial.operand, lane)); }
        case TANGLE: { group = tangle_group(lane, taken); }
        case OPPORTUNISTIC: {}
        default: { group = fixed_size_group(lane, trial.args.x); }
    }
    return taken;
}

fn join_group() {
    if trial.args.x == OPPORTUNISTIC {
        group = opportunistic_group(lane);
    }
    report_active();
}
