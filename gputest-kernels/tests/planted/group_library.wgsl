// Each group works through all of `data`, so every invocation has the same answers.

@group(0) @binding(0) var<storage> data: array<i32>;
@group(0) @binding(1) var<storage, read_write> answers: array<vec4<i32>>;

alias fold_value = i32;
fn fold_combine(a: i32, b: i32) -> i32 { return a + b; }
fn fold_identity() -> i32 { return 0; }
fn fold_load(at: u32) -> i32 { return data[at]; }
fn fold_store(at: u32, value: i32) {}

alias most_value = i32;
fn most_combine(a: i32, b: i32) -> i32 { return max(a, b); }
fn most_identity() -> i32 { return -2147483648; }
fn most_load(at: u32) -> i32 { return data[at]; }
fn most_store(at: u32, value: i32) {}

fn joint_predicate(at: u32) -> bool { return data[at] < 0; }

@compute @workgroup_size(70)
fn main(@builtin(local_invocation_index) index: u32, @builtin(subgroup_invocation_id) lane: u32) {
    let side = ballot_group(lane, index % 3u == 0u);
    let count = arrayLength(&data);
    answers[index] = vec4(
        fold_joint_reduce(side, count, fold_identity()),
        most_joint_reduce(side, count, most_identity()),
        i32(joint_any(side, count)),
        i32(joint_all(side, count)),
    );
}
