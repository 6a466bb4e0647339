fn move_broadcast() {
    put(0u, subgroupShuffle(x, group_lane(group, trial.args.y)));
}

fn move_select() {
    put(0u, subgroupShuffle(x, group_lane(group, own % group.size)));
}

fn move_shift_left() {
    put(0u, subgroupShuffle(x, group_lane_shift_left(group, trial.args.y)));
}

fn move_shift_right() {
    put(0u, subgroupShuffle(x, group_lane_shift_right(group, trial.args.y)));
}

fn move_permute() {
    put(0u, subgroupShuffle(x, group_lane_xor(group, trial.args.y)));
}
