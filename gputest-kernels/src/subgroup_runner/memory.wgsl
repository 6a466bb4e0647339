// A place for each invocation to leave a value for the others, in either kind of memory.

var<workgroup> posted: array<T, INVOCATIONS>;

fn post_local(value: T) {
    posted[index] = value;
}

fn fetch_local(author: u32) -> T {
    return posted[author];
}

// The last result slot.
fn post_global(value: T) {
    put(SLOTS - 1u, value);
}

fn fetch_global(author: u32) -> T {
    return results[(invocation - index + author + 1u) * SLOTS - 1u];
}
