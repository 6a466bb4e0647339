// WGSL has only the ballot itself; the rest is arithmetic on its bits. Each bit operation runs on a
// ballot, and on 128 bits of data, which reach the words that a narrow subgroup never sets.

fn ballot() {
    put(0u, subgroupBallot(holds(x)));
}

fn masks() {
    let all_lanes = lanes_below(width);
    put(0u, lanes_only(lane));
    put(1u, lanes_below(lane));
    put(2u, lanes_below(lane + 1u));
    put(3u, all_lanes & ~lanes_below(lane));
    put(4u, all_lanes & ~lanes_below(lane + 1u));
}

fn inverse() {
    put_flag(0u, lanes_has(subgroupBallot(holds(x)), lane));
    put_flag(1u, lanes_has(trial.operand, lane));
}

fn bit_extract() {
    put_flag(0u, lanes_has(subgroupBallot(holds(x)), own % width));
    put_flag(1u, lanes_has(trial.operand, own));
}

fn bit_count() {
    put_number(0u, lanes_count(subgroupBallot(holds(x))));
    put_number(1u, lanes_count(trial.operand & lanes_below(own + 1u)));
}

fn inclusive_scan() {
    put_number(0u, lanes_rank(subgroupBallot(holds(x)), lane + 1u));
    put_number(1u, lanes_rank(trial.operand, own + 1u));
}

fn exclusive_scan() {
    put_number(0u, lanes_rank(subgroupBallot(holds(x)), lane));
    put_number(1u, lanes_rank(trial.operand, own));
}

fn find_lsb() {
    put_number(0u, lanes_lowest(subgroupBallot(holds(x))));
    put_number(1u, lanes_lowest(trial.operand & ~lanes_below(own)));
}

fn find_msb() {
    put_number(0u, lanes_highest(subgroupBallot(holds(x))));
    put_number(1u, lanes_highest(trial.operand & lanes_below(own + 1u)));
}

fn find_nth() {
    let votes = subgroupBallot(holds(x));
    put_number(0u, lanes_nth(votes, own % max(lanes_count(votes), 1u)));
    put_number(1u, lanes_nth(trial.operand, own));
}
