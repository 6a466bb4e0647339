// What every kernel of the suite runs in. A workgroup is one trial; each invocation reports where it
// is, and then calls the family's `run`. `T` is the case's type and `S` its scalar.

diagnostic(off, subgroup_uniformity);

struct Trial {
    // The lanes that take the branch.
    enter: vec4<u32>,
    operand: vec4<u32>,
    args: vec3<u32>,
    // Where the trial's part of `uniforms` starts.
    first_uniform: u32,
}

struct Report {
    present: vec4<u32>,
    together: vec4<u32>,
    // Width, lane, and the invocation that is lane 0.
    place: vec4<u32>,
}

@group(0) @binding(0) var<storage> trials: array<Trial>;
@group(0) @binding(1) var<storage> values: array<T>;
@group(0) @binding(2) var<storage> own_args: array<u32>;
@group(0) @binding(3) var<storage> uniforms: array<T>;
@group(0) @binding(4) var<storage, read_write> reports: array<Report>;
@group(0) @binding(5) var<storage, read_write> results: array<T>;

const INVOCATIONS = WORKGROUP.x * WORKGROUP.y * WORKGROUP.z;

var<private> trial: Trial;
// This invocation's number in its workgroup, and in the dispatch.
var<private> index: u32;
var<private> invocation: u32;
var<private> lane: u32;
var<private> width: u32;
var<private> present: vec4<u32>;
var<private> subgroup_id: u32;
var<private> subgroup_count: u32;
// This invocation's own value and argument.
var<private> x: T;
var<private> own: u32;

fn put(slot: u32, result: T) {
    results[invocation * SLOTS + slot] = result;
}

fn put_number(slot: u32, number: u32) {
    put(slot, T(S(number)));
}

fn put_flag(slot: u32, flag: bool) {
    put_number(slot, u32(flag));
}

fn uniform_value(at: u32) -> T {
    return uniforms[trial.first_uniform + at];
}

fn holds(value: T) -> bool {
    return any(value != T());
}

fn report_active() {
    reports[invocation].together = subgroupBallot(true);
}

struct Ids {
    @builtin(workgroup_id) workgroup: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_size) width: u32,
    @builtin(num_subgroups) subgroups: u32,
}

fn start(ids: Ids, own_lane: u32) {
    trial = trials[ids.workgroup.x];
    index = ids.index;
    invocation = ids.workgroup.x * INVOCATIONS + index;
    lane = own_lane;
    width = ids.width;
    present = subgroupBallot(true);
    subgroup_count = ids.subgroups;
    x = values[invocation];
    own = own_args[invocation];
    reports[invocation] = Report(present, vec4(0u), vec4(width, lane, subgroupBroadcastFirst(index), 0u));
    run();
}

@compute @workgroup_size(INVOCATIONS)
fn linear(ids: Ids, @builtin(subgroup_invocation_id) own_lane: u32, @builtin(subgroup_id) id: u32) {
    subgroup_id = id;
    start(ids, own_lane);
}

// naga refuses the two builtins above in a workgroup of several dimensions.
@compute @workgroup_size(WORKGROUP.x, WORKGROUP.y, WORKGROUP.z)
fn shaped(ids: Ids) {
    start(ids, subgroupExclusiveAdd(1u));
}
