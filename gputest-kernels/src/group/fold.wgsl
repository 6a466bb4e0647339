// `args.z` says whether the first uniform is an initial value. The joint forms' array follows it.

fn init() -> T {
    return select(fold_identity(), uniform_value(0u), trial.args.z == 1u);
}

fn reduce() {
    put(0u, fold_reduce(group, x, init()));
}

fn scan() {
    put(0u, fold_inclusive_scan(group, x, init()));
    put(1u, fold_exclusive_scan(group, x, init()));
}

fn fold_load(at: u32) -> T {
    return uniform_value(1u + at);
}

fn joint_reduce() {
    put(0u, fold_joint_reduce(group, trial.args.y, init()));
}

// A group's output is its leader's slots, after the first.
var<private> leader: u32;

fn fold_store(at: u32, value: T) {
    results[leader * SLOTS + 1u + at] = value;
}

fn joint_scan() {
    // A tangle that the device has split must not write into the slots of another group.
    let first = lanes_lowest(group.members);
    leader = select(invocation, subgroupShuffle(invocation, first), lanes_has(subgroupBallot(true), first));
    // The element past the end, which must stay as it is. All write their own, to need no branch.
    put(1u + trial.args.y, x);
    put(0u, fold_joint_scan(group, trial.args.y, init(), own == 1u));
}
