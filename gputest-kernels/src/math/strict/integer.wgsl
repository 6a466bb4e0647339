// 64-bit unsigned integers, which WGSL has only as a feature.

// `x` is the low word, and `y` the high one.
alias _SoftU64 = vec2<u32>;

fn _soft_u64_product(a: u32, b: u32) -> _SoftU64 {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let crossed = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return _SoftU64(a * b, (a >> 16u) * (b >> 16u) + (middle >> 16u) + (crossed >> 16u));
}

// a * b / 2^32, rounded down.
fn _soft_high(a: u32, b: u32) -> u32 {
    return _soft_u64_product(a, b).y;
}

fn _soft_u64_add(a: _SoftU64, b: _SoftU64) -> _SoftU64 {
    let low = a.x + b.x;
    return _SoftU64(low, a.y + b.y + u32(low < a.x));
}

// Two's complement.
fn _soft_u64_negate_if(negate: bool, a: _SoftU64) -> _SoftU64 {
    return select(a, _SoftU64(0u - a.x, ~a.y + u32(a.x == 0u)), negate);
}

// `count` is under 64.
fn _soft_u64_left(a: _SoftU64, count: u32) -> _SoftU64 {
    let moved = select(a, _SoftU64(0u, a.x), count >= 32u);
    let n = count & 31u;
    return _SoftU64(moved.x << n, (moved.y << n) | ((moved.x >> 1u) >> (31u - n)));
}

// Shifts by any count. The last bit is sticky: it is set if anything was lost.
fn _soft_u64_right(a: _SoftU64, count: u32) -> _SoftU64 {
    let moved = select(a, _SoftU64(a.y | u32(a.x != 0u), 0u), count >= 32u);
    let n = min(count, 63u) & 31u;
    let crossing = (moved << vec2(1u)) << vec2(31u - n);
    return _SoftU64((moved.x >> n) | crossing.y | u32(crossing.x != 0u), moved.y >> n);
}

struct _SoftDivision {
    quotient: u32,
    rest: u32,
}

// One step of long division: (rest << count) / divisor. `count` is from 1 to 16, the divisor's top
// bit is set, and `rest` is less than the divisor. This is Knuth's algorithm D on 16-bit digits.
fn _soft_divide_step(rest: u32, count: u32, divisor: u32) -> _SoftDivision {
    let leading = rest >> (16u - count);
    let next = (rest << count) & 0xffffu;
    let top = divisor >> 16u;
    // The guess is at most 2 too large.
    let guess = leading / top;
    let spare = leading - guess * top;
    let needed = guess * (divisor & 0xffffu);
    let once = needed > ((spare << 16u) | next);
    let twice = once && spare + top < 0x10000u
        && needed - (divisor & 0xffffu) > (((spare + top) << 16u) | next);
    let quotient = guess - u32(once) - u32(twice);
    return _SoftDivision(quotient, (rest << count) - quotient * divisor);
}

// The square root of a number from 2^62 up, with a sticky last bit.
fn _soft_u64_root(square: _SoftU64) -> u32 {
    // Newton's method gives the high half, or one more.
    var high = (square.y >> 17u) + 0x8000u;
    high = (high + square.y / high) >> 1u;
    high = (high + square.y / high) >> 1u;
    high = min((high + square.y / high) >> 1u, 0xffffu);
    high -= u32(high * high > square.y);
    // One division gives the low half, or one more.
    let low = (((square.y - high * high) << 15u) | (square.x >> 17u)) / high;
    let root = (high << 16u) | min(low, 0xffffu);
    let back = _soft_u64_product(root, root);
    let over = back.y > square.y || (back.y == square.y && back.x > square.x);
    return (root - u32(over)) | u32(any(back != square));
}
