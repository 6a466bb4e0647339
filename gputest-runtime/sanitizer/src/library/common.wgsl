// What instrumented code calls. detect.wgsl or explain.wgsl adds `count_ended`, `finish`, and all the `note_`
// functions that are not here. Conditions are joined with `&` and `|`, since `&&` and `||` are branches.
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
//
// Atomics race if two agents come in one period in different roles: see atomics.rs. That is so just if the
// period has had several agents and several roles. So the word of an atomic's cell holds the period, a
// flag for each of those two facts, and the role and agent of one access, which the others compare with.
//
// Arrivals. In a right shader, the nth barrier that an invocation comes to is the same in its whole
// workgroup, and so is its route there: the calls and the rounds of loops that it is in. Its end counts as
// one more arrival. Each workgroup has a word with the latest n, above a hash of the barrier and the route.
// An invocation that finds another hash under its own n, or a later n, has parted from the others.

// The value of `many` at each level.
const MANY_WHOLE = 0x7fffffff;
const MANY_EPOCH = 0x7ff;
const MANY_STEP = 0xff;
// A site, counted from 1, takes the lowest bits of a word.
const SITE_BITS = 13;
const SITE_MASK = 0x1fff;
// The counts at which a clock overflows.
const LAST_EPOCH = 0x7ffff;
// The step level holds both counts in one word.
const LAST_STEPPED_EPOCH = 0x7ff;
const LAST_STEP = 0xfff;
// Where the counts stand in a shadow word, above the agent and the bit that says it had a write.
const EPOCH_SHIFT = 12;
const STEP_SHIFT = 9;
const STEPPED_EPOCH_SHIFT = 21;
// The bits of an atomic's word below the period, from the highest down: two flags, a role, and an agent.
const ATOMIC_AGENT_BITS_WHOLE = 28;
const ATOMIC_AGENT_BITS_EPOCH = 11;
const LAST_ATOMIC_EPOCH = 0x1ffff;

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
    // Where the padding starts, in elements. It belongs to the binding with this number, not to the variable.
    length: u32,
    // Where the binding starts in its buffer, whose bits cover all of it.
    first_byte: u32,
    // 1 if each workgroup has bits of its own, and else 0.
    is_per_group: u32,
    // The size of a texture.
    width: u32,
    height: u32,
}

// plan.rs writes these words, in this order.
struct Params {
    // Only these workgroups run, since only they have shadow words for their workgroup memory.
    first_group: u32,
    groups: u32,
    grid_x: u32,
    grid_y: u32,
    words_per_group: u32,
    // It names the dispatch, and is higher for earlier ones.
    stamp: u32,
    // Where the first workgroup's words for `record_exit` start.
    exits: u32,
    // The early return to explain.
    watched_group: u32,
    watched_exit_time: u32,
    // Where the first workgroup's word for `arrive` is.
    arrivals: u32,
    // The arrival to explain. Its number counts from 1.
    watched_arrival_group: u32,
    watched_arrival: u32,
    @align(16) variables: array<Variable, 64>,
}

// Who this invocation is.
struct Identity {
    group: u32,
    local: u32,
    invocation: u32,
    // The first invocation of its subgroup, if the shader has subgroup barriers; else itself.
    leader: u32,
    // Its place in its subgroup, and how many lanes that has.
    lane: u32,
    width: u32,
}

// A count of the barriers that an invocation has passed. Each address space has its own,
// since each barrier orders only one.
struct Clock {
    // For each level, the period and the agent.
    keys: vec3<u32>,
    epoch: u32,
    steps: u32,
    // Where the shadow of this invocation's workgroup starts, or 0 for storage.
    origin: u32,
    // The site of the invocation's last access in this epoch, counted from 1.
    last_site: u32,
    // What the invocation has learnt from atomics, in the bits of atomics.rs.
    seen: u32,
    // A count has run out, so periods can no longer be told apart.
    overflowed: bool,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> shadow: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> findings: array<atomic<u32>>;

var<private> identity: Identity;
var<private> workgroup_clock: Clock;
var<private> storage_clock: Clock;
var<private> texture_clock: Clock;
var<private> arrivals: u32;
var<private> route: u32;
// Some lanes missed a subgroup barrier, and are wrongly taken to be ordered by it.
var<private> split_barrier: bool;
// Barriers are matched by their count, which goes wrong if an invocation skips one and passes the next.
var<private> skipped_barrier: bool;
// An atomic gave an element its first value, and another that reads it could have come first.
var<private> atomic_start: bool;
var<private> loop_cut: bool;
var<private> saw_unwritten: bool;

fn begin(group: u32, local: u32, size: u32) {
    identity = Identity(group, local, group * size + local, local, 0u, 1u);
}

fn find_lane() {
    identity.lane = subgroupExclusiveAdd(1u);
    identity.width = subgroupAdd(1u);
}

fn find_leader() {
    identity.leader = subgroupMin(identity.local);
}

fn start_clocks(storage_has_barriers: bool, textures_have_barriers: bool) {
    // Agents count from 1, so that a word of zeros has had no access.
    storage_clock.keys.x = select(identity.invocation, identity.group, storage_has_barriers) + 1u;
    texture_clock.keys.x = select(identity.invocation, identity.group, textures_have_barriers) + 1u;
    workgroup_clock.origin = (identity.group - params.first_group) * params.words_per_group;
    set_time(&workgroup_clock, 0u, 0u);
    set_time(&storage_clock, 0u, 0u);
    set_time(&texture_clock, 0u, 0u);
}

fn set_time(clock: ptr<private, Clock>, epoch: u32, steps: u32) {
    (*clock).epoch = epoch;
    (*clock).steps = steps;
    (*clock).keys.y = (epoch << EPOCH_SHIFT) | (identity.leader + 1u);
    (*clock).keys.z = (epoch << STEPPED_EPOCH_SHIFT) | (steps << STEP_SHIFT) | (identity.lane + 1u);
}

fn pass_barrier(clock: ptr<private, Clock>, has_steps: bool) {
    let last = select(u32(LAST_EPOCH), u32(LAST_STEPPED_EPOCH), has_steps);
    set_time(clock, min((*clock).epoch + 1u, last), 0u);
    (*clock).overflowed |= (*clock).epoch == last;
    (*clock).last_site = 0u;
}

fn pass_subgroup_barrier(clock: ptr<private, Clock>) {
    // Lanes that missed a barrier in a branch catch up here.
    set_time(clock, (*clock).epoch, min(subgroupMax((*clock).steps) + 1u, LAST_STEP));
    (*clock).overflowed |= (*clock).steps == LAST_STEP;
    split_barrier |= subgroupAdd(1u) != identity.width;
}

// Leaves this invocation's epoch in its workgroup's word, and compares it with those that ended before.
fn record_exit(clock: ptr<private, Clock>, clock_number: u32, can_skip: bool) {
    let key = ((*clock).epoch << SITE_BITS) | (*clock).last_site;
    let before = atomicMax(&shadow[workgroup_clock.origin + params.exits + clock_number], key);
    let earlier = min(before, key);
    let uneven = (before ^ key) > SITE_MASK;
    skipped_barrier |= can_skip & uneven & (earlier > SITE_MASK);
    note_exit(clock, clock_number, earlier, uneven & ((earlier & SITE_MASK) != 0u));
}

fn current_route() -> u32 {
    return route;
}

fn restore_route(earlier: u32) {
    route = earlier;
}

fn extend_route(place: u32) {
    route = (route + place) * 0x9e3779b1u + 1u;
}

fn arrive(site: u32, is_exit: bool) {
    arrivals = min(arrivals + 1u, LAST_EPOCH);
    let can_count = arrivals != LAST_EPOCH;
    workgroup_clock.overflowed |= !can_count;
    // All ends are alike, and unlike every barrier.
    let hash = select((route % SITE_MASK + site) % SITE_MASK + 1u, 0u, is_exit);
    let key = (arrivals << SITE_BITS) | hash;
    let before = atomicMax(&shadow[workgroup_clock.origin + params.arrivals], key);
    note_arrival(site, can_count & (before != key) & ((before >> SITE_BITS) >= arrivals));
}

// Notes that the device cut a loop short, if its counter has not reached `end`.
fn check_loop_end(reached: u32, end: u32) {
    loop_cut |= reached < end;
}

// A device can give all the loops of an invocation one budget of rounds, which the checks draw on.
// Whichever loop it ran out in, this one is then cut short too.
fn check_loop_budget() {
    // Two rounds, in a way that a compiler cannot know.
    let end = min(params.groups + 1u, 2u);
    var rounds = 0u;
    for (; rounds < end; rounds++) {}
    check_loop_end(rounds, end);
}

// The length of a runtime-sized array, given what `arrayLength` says of it.
fn without_padding(binding: u32, length: u32) -> u32 {
    return min(length, params.variables[binding].length);
}

// Any lane may move any element of a cooperative matrix, so a lane's share has an agent of its own.
fn as_matrix(key: u32, many: u32) -> u32 {
    return min(key + many / 2u + 1u, (key | many) - 1u);
}

// Whether a shadow word is of the period of `key`: the two then differ at most in the agent and the write bit.
fn same_period(word: u32, key: u32, many: u32) -> bool {
    return (word != 0u) & ((word ^ key) <= 2u * many + 1u);
}

// `word` is the cell's shadow word for one level, and `key` is this invocation's period and agent there.
fn read_cell(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, word: u32, key: u32, many: u32) {
    let address = (*clock).origin + params.variables[variable].cells + word;
    let before = atomicMax(&shadow[address], key);
    let had_other_agent = same_period(before, key, many) & ((before & many) != (key & many));
    var latest = before;
    // The word names one reader, who could later write and find only itself there.
    if had_other_agent & (before < (key | many)) {
        latest = atomicMax(&shadow[address], key | many);
    }
    let raced = had_other_agent & same_period(latest, key, many) & (latest > (key | many));
    (*clock).last_site = site + 1u;
    note_access(clock, site, variable, cell, address, key, many, raced & !(*clock).overflowed);
}

fn write_cell(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, word: u32, key: u32, many: u32) {
    let address = (*clock).origin + params.variables[variable].cells + word;
    // `many + 1u` is the bit that says that the period had a write.
    let before = atomicMax(&shadow[address], key | (many + 1u));
    let raced = same_period(before, key, many) & ((before & many) != (key & many));
    (*clock).last_site = site + 1u;
    note_access(clock, site, variable, cell, address, key, many, raced & !(*clock).overflowed);
}

fn see_atomic(clock: ptr<private, Clock>, bit: u32) {
    (*clock).seen |= bit;
}

fn forget_workgroup_atomics() {
    workgroup_clock.seen = 0u;
}

// `level` is 0 for the whole dispatch and 1 for an epoch. An access that has seen any of `informing` takes no part.
fn touch_atomic(clock: ptr<private, Clock>, site: u32, variable: u32, cell: u32, word: u32, level: u32, role: u32, informing: u32) {
    let is_whole = level == 0u;
    (*clock).overflowed |= !is_whole & ((*clock).epoch >= LAST_ATOMIC_EPOCH);
    if (((*clock).seen & informing) != 0u) | (*clock).overflowed {
        return;
    }
    let agent_bits = select(u32(ATOMIC_AGENT_BITS_EPOCH), u32(ATOMIC_AGENT_BITS_WHOLE), is_whole);
    let agent_mask = (1u << agent_bits) - 1u;
    let role_mask = 3u << agent_bits;
    let many_agents = 4u << agent_bits;
    let many_roles = 8u << agent_bits;
    let both = many_agents | many_roles;
    let period = select((*clock).epoch << (ATOMIC_AGENT_BITS_EPOCH + 4), 0u, is_whole);
    let agent = select((*clock).keys.y, (*clock).keys.x, is_whole) & agent_mask;
    let key = period | (role << agent_bits) | agent;

    let address = (*clock).origin + params.variables[variable].cells + word;
    let before = atomicMax(&shadow[address], key);
    let difference = before ^ key;
    let is_same_period = (before != 0u) & (difference <= (both | role_mask | agent_mask));
    let flags = select(0u, many_agents, (difference & agent_mask) != 0u) | select(0u, many_roles, (difference & role_mask) != 0u);
    var raced = false;
    if is_same_period & ((flags & ~before) != 0u) {
        let earlier = atomicOr(&shadow[address], flags) & both;
        raced = (earlier != both) & ((earlier | flags) == both);
    }
    note_atomic(clock, site, variable, cell, level, raced);
}

fn texel_cell(variable: u32, x: u32, y: u32, z: u32) -> u32 {
    return (z * params.variables[variable].height + y) * params.variables[variable].width + x;
}

// A variable that starts unwritten has a bit for every two bytes.
// A scalar or a vector is aligned, so its bits lie in one word.

fn bits_of(variable: u32, offset: u32, size: u32) -> u32 {
    return (0xffffffffu >> (32u - size / 2u)) << (in_buffer(variable, offset) / 2u % 32u);
}

fn in_buffer(variable: u32, offset: u32) -> u32 {
    return params.variables[variable].first_byte + offset;
}

fn written_word(variable: u32, offset: u32) -> u32 {
    let origin = params.variables[variable].is_per_group * workgroup_clock.origin;
    return origin + params.variables[variable].written + in_buffer(variable, offset) / 64u;
}

// The offset of the first byte that the next word stands for.
fn next_word(variable: u32, offset: u32) -> u32 {
    return offset + 64u - in_buffer(variable, offset) % 64u;
}

fn mark_written(variable: u32, offset: u32, size: u32) {
    atomicOr(&shadow[written_word(variable, offset)], bits_of(variable, offset, size));
}

fn check_written(variable: u32, offset: u32, size: u32) {
    let written = atomicLoad(&shadow[written_word(variable, offset)]);
    saw_unwritten |= (~written & bits_of(variable, offset, size)) != 0u;
}

// Whether a check has failed since the last call.
fn take_unwritten() -> bool {
    let saw = saw_unwritten;
    saw_unwritten = false;
    return saw;
}

// A failed check on what a function returns, for its caller to judge: the arguments of `note_fault`.
var<private> handed_back: vec4<u32>;

fn hand_back(site: u32, happened: bool, index: u32, count: u32) {
    handed_back = select(handed_back, vec4<u32>(site, 1u, index, count), happened);
}

fn take_back() -> vec4<u32> {
    let fault = handed_back;
    handed_back = vec4<u32>();
    return fault;
}

fn note_atomic_start() {
    atomic_start |= take_unwritten();
}

// Goes one shadow word at a time.
fn mark_range_written(variable: u32, offset: u32, size: u32) {
    var next = offset;
    for (; next < offset + size; next = next_word(variable, next)) {
        mark_written(variable, next, min(offset + size, next_word(variable, next)) - next);
    }
    check_loop_end(next, offset + size);
}

fn check_range_written(variable: u32, offset: u32, size: u32) {
    var next = offset;
    for (; next < offset + size; next = next_word(variable, next)) {
        check_written(variable, next, min(offset + size, next_word(variable, next)) - next);
    }
    check_loop_end(next, offset + size);
}
