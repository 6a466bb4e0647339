// The builtins that the frame does not report.

fn lanes() {
    put_number(0u, lanes_count(present));
}

fn size() {
    put_number(0u, width);
}

fn count() {
    put_number(0u, subgroup_count);
}

fn id() {
    put_number(0u, subgroup_id);
}
