fn run() {
    if !partition_lanes() {
        return;
    }
    join_group();
    operation();
}
