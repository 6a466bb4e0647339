// What instrumented code calls. detect.wgsl or explain.wgsl adds `fault`, `touched`, `left`, `check_out` and `finish`.
//
// Races. A cell is the smallest part of a variable that the shader ever accesses by itself. It has a
// shadow word for each level at which its accesses can be unordered:
//
//   level   agents                                     period
//   whole   the workgroups, or else all invocations    the dispatch
//   epoch   a workgroup's subgroups or invocations     from one barrier to the next
//   step    a subgroup's lanes                         from one subgroup barrier to the next
//
// There is a race if, at some level, two agents come in one period and one of them writes. From its
// highest bit down, a word holds the latest period, whether it had a write, and an agent's number or
// `many`, which is all ones. Only `atomicMax` changes it, so a later period replaces an earlier one, a
// write outranks a read, and in whatever order two racing accesses arrive, one of them sees the other.
// No word's meaning depends on another's, which relaxed atomics could not guarantee.
//
// A barrier orders only the invocations that reach it. So each workgroup has one more word for each
// clock, in which every invocation ends by leaving its epoch, above the site of its last access in it.
// If one ended in an earlier epoch than another and had an access there, one of the two sees that.

const MANY_WHOLE = 0x7fffffff;
const MANY_EPOCH = 0x7ff;
const MANY_STEP = 0xff;
const SITE_BITS = 13;
const SITE_MASK = 0x1fff;
const LAST_EPOCH = 0x7ffff;
// The step level holds both counts in one word.
const LAST_STEPPED_EPOCH = 0x7ff;
const LAST_STEP = 0xfff;

struct Variable {
    // Where its shadow words start, and its bits that say what has been written.
    cells: u32,
    written: u32,
    // The race to explain. The cell counts from 1.
    cell: u32,
    group: u32,
    epoch: u32,
    steps: u32,
    leader: u32,
    // Not of this variable, but of the binding with this number: where its padding starts, in elements.
    length: u32,
}

struct Params {
    // Only these workgroups run, since only they have shadow words for their workgroup memory.
    first_group: u32,
    groups: u32,
    grid_x: u32,
    grid_y: u32,
    group_words: u32,
    // Higher for earlier dispatches.
    stamp: u32,
    // Where the first workgroup's words for `leave` start.
    departures: u32,
    // The early return to explain.
    watched_group: u32,
    watched_moment: u32,
    @align(16) variables: array<Variable, 64>,
}

struct Identity {
    group: u32,
    local: u32,
    invocation: u32,
    // The first invocation of its subgroup, if the shader has subgroup barriers; else itself.
    leader: u32,
    lane: u32,
    width: u32,
}

// Each address space has its own, since each barrier orders only one.
struct Clock {
    // For each level, the period and the agent.
    keys: vec3<u32>,
    epoch: u32,
    steps: u32,
    origin: u32,
    // Of its last access in this epoch, counted from 1.
    last_site: u32,
    // A count has run out, so periods can no longer be told apart.
    blind: bool,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> shadow: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> findings: array<atomic<u32>>;

var<private> me: Identity;
var<private> workgroup_clock: Clock;
var<private> storage_clock: Clock;
// Some lanes missed a subgroup barrier, and are wrongly taken to be ordered by it.
var<private> split_barrier: bool;
// Barriers are matched by their count, which goes wrong if an invocation skips one and passes the next.
var<private> skipped_barrier: bool;
// An atomic gave an element its first value, and another that reads it could have come first.
var<private> atomic_start: bool;
var<private> loop_cut: bool;
var<private> saw_unwritten: bool;

fn begin(group: u32, local: u32, size: u32) {
    me = Identity(group, local, group * size + local, local, 0u, 1u);
}

fn find_lane() {
    me.lane = subgroupExclusiveAdd(1u);
    me.width = subgroupAdd(1u);
}

fn find_leader() {
    me.leader = subgroupMin(me.local);
}

fn start_clocks(storage_has_barriers: bool) {
    storage_clock.keys.x = select(me.invocation, me.group, storage_has_barriers) + 1u;
    workgroup_clock.origin = (me.group - params.first_group) * params.group_words;
    set_time(&workgroup_clock, 0u, 0u);
    set_time(&storage_clock, 0u, 0u);
}

fn set_time(clock: ptr<private, Clock>, epoch: u32, steps: u32) {
    (*clock).epoch = epoch;
    (*clock).steps = steps;
    (*clock).keys.y = (epoch << 12u) | (me.leader + 1u);
    (*clock).keys.z = (epoch << 21u) | (steps << 9u) | (me.lane + 1u);
}

fn pass_barrier(clock: ptr<private, Clock>, stepped: bool) {
    let last = select(u32(LAST_EPOCH), u32(LAST_STEPPED_EPOCH), stepped);
    set_time(clock, min((*clock).epoch + 1u, last), 0u);
    (*clock).blind |= (*clock).epoch == last;
    (*clock).last_site = 0u;
}

fn pass_subgroup_barrier(clock: ptr<private, Clock>) {
    // Lanes that missed a barrier in a branch catch up here.
    set_time(clock, (*clock).epoch, min(subgroupMax((*clock).steps) + 1u, LAST_STEP));
    (*clock).blind |= (*clock).steps == LAST_STEP;
    split_barrier |= subgroupAdd(1u) != me.width;
}

fn leave(clock: ptr<private, Clock>, nth: u32, can_skip: bool) {
    let key = ((*clock).epoch << SITE_BITS) | (*clock).last_site;
    let before = atomicMax(&shadow[workgroup_clock.origin + params.departures + nth], key);
    let earlier = min(before, key);
    let uneven = (before ^ key) > SITE_MASK;
    skipped_barrier |= can_skip & uneven & (earlier > SITE_MASK);
    left(clock, nth, earlier, uneven & ((earlier & SITE_MASK) != 0u));
}

fn end_loop(at: u32, end: u32) {
    loop_cut |= at < end;
}

// A device can give all the loops of an invocation one budget of rounds, which the checks draw on.
// Whichever loop it ran out in, this one is then cut short too.
fn try_a_loop() {
    // Two rounds, in a way that a compiler cannot know.
    let end = min(params.groups + 1u, 2u);
    var at = 0u;
    for (; at < end; at++) {}
    end_loop(at, end);
}

fn without_padding(binding: u32, length: u32) -> u32 {
    return min(length, params.variables[binding].length);
}

// Any lane may move any element of a cooperative matrix, so a lane's share has an agent of its own.
fn as_matrix(key: u32, many: u32) -> u32 {
    return min(key + many / 2u + 1u, (key | many) - 1u);
}

fn same_period(word: u32, key: u32, many: u32) -> bool {
    return (word != 0u) & ((word ^ key) <= 2u * many + 1u);
}

fn read_cell(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, word: u32, key: u32, many: u32) {
    let at = (*clock).origin + params.variables[variable].cells + word;
    let before = atomicMax(&shadow[at], key);
    let others = same_period(before, key, many) & ((before & many) != (key & many));
    var latest = before;
    // The word names one reader, who could later write and find only itself there.
    if others & (before < (key | many)) {
        latest = atomicMax(&shadow[at], key | many);
    }
    let raced = others & same_period(latest, key, many) & (latest > (key | many));
    (*clock).last_site = site + 1u;
    touched(clock, site, variable, cell, at, key, many, raced & !(*clock).blind);
}

fn write_cell(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, word: u32, key: u32, many: u32) {
    let at = (*clock).origin + params.variables[variable].cells + word;
    let before = atomicMax(&shadow[at], key | (many + 1u));
    let raced = same_period(before, key, many) & ((before & many) != (key & many));
    (*clock).last_site = site + 1u;
    touched(clock, site, variable, cell, at, key, many, raced & !(*clock).blind);
}

// An output has a bit for every two bytes. A scalar or a vector is aligned, so its bits lie in one word.

fn bits_of(offset: u32, size: u32) -> u32 {
    return (0xffffffffu >> (32u - size / 2u)) << (offset / 2u % 32u);
}

fn mark_written(variable: u32, offset: u32, size: u32) {
    atomicOr(&shadow[params.variables[variable].written + offset / 64u], bits_of(offset, size));
}

fn check_written(variable: u32, offset: u32, size: u32) {
    let written = atomicLoad(&shadow[params.variables[variable].written + offset / 64u]);
    saw_unwritten |= (~written & bits_of(offset, size)) != 0u;
}

// Whether a check has failed since the last call.
fn take_unwritten() -> bool {
    let saw = saw_unwritten;
    saw_unwritten = false;
    return saw;
}

fn note_atomic_start() {
    atomic_start |= take_unwritten();
}

fn mark_range_written(variable: u32, offset: u32, size: u32) {
    var at = offset;
    for (; at < offset + size; at = (at | 63u) + 1u) {
        mark_written(variable, at, min(offset + size, (at | 63u) + 1u) - at);
    }
    end_loop(at, offset + size);
}

fn check_range_written(variable: u32, offset: u32, size: u32) {
    var at = offset;
    for (; at < offset + size; at = (at | 63u) + 1u) {
        check_written(variable, at, min(offset + size, (at | 63u) + 1u) - at);
    }
    end_loop(at, offset + size);
}
