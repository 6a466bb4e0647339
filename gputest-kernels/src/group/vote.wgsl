fn vote() {
    put_flag(0u, group_any(group, holds(x)));
    put_flag(1u, group_all(group, holds(x)));
    put_flag(2u, group_none(group, holds(x)));
}

fn joint_predicate(at: u32) -> bool {
    return holds(uniform_value(at));
}

fn joint_vote() {
    put_flag(0u, joint_any(group, trial.args.y));
    put_flag(1u, joint_all(group, trial.args.y));
    put_flag(2u, joint_none(group, trial.args.y));
}
