// Floats made of integers, which no compiler may reassociate, fuse or flush.
//
// They have 8 bits more than f32, and an exponent that never overflows. Each operation cuts its
// result short and sets the last bit if it lost anything, so that packing that result rounds once.

// mantissa * 2^(exponent - 31). The mantissa's top bit is set unless it is zero.
struct _Soft {
    negative: bool,
    exponent: i32,
    mantissa: u32,
}

// mantissa * 2^(exponent - 63): a product or a sum before it is cut short.
struct _SoftLong {
    negative: bool,
    exponent: i32,
    mantissa: _SoftU64,
}

// Each class has exponents of its own, far from the others. So magnitudes are in order, an
// infinity acts as a huge number, and a NaN times a constant is still a NaN.
const _SOFT_ZERO = _Soft(false, -0x1000000, 0u);
const _SOFT_INFINITY = _Soft(false, 0x100000, 0x80000000u);
const _SOFT_NAN = _Soft(false, 0x10000000, 0x80000000u);

const _SOFT_HALF = _Soft(false, -1, 0x80000000u);
const _SOFT_ONE = _Soft(false, 0, 0x80000000u);
const _SOFT_TWO = _Soft(false, 1, 0x80000000u);

fn _soft_is_zero(x: _Soft) -> bool { return x.mantissa == 0u; }
fn _soft_is_finite(x: _Soft) -> bool { return x.exponent < _SOFT_INFINITY.exponent / 2; }
fn _soft_is_nan(x: _Soft) -> bool { return x.exponent > _SOFT_NAN.exponent / 2; }
fn _soft_is_infinite(x: _Soft) -> bool { return !_soft_is_finite(x) && !_soft_is_nan(x); }
fn _soft_is_below_zero(x: _Soft) -> bool { return x.negative && !_soft_is_zero(x); }

fn _soft_signed(negative: bool, x: _Soft) -> _Soft {
    return _Soft(negative, x.exponent, x.mantissa);
}

fn _soft_fabs(x: _Soft) -> _Soft { return _soft_signed(false, x); }
fn _soft_negate(x: _Soft) -> _Soft { return _soft_signed(!x.negative, x); }

// `select`, which takes no structures.
fn _soft_select(no: _Soft, yes: _Soft, condition: bool) -> _Soft {
    return _Soft(
        select(no.negative, yes.negative, condition),
        select(no.exponent, yes.exponent, condition),
        select(no.mantissa, yes.mantissa, condition),
    );
}

// |a| < |b|
fn _soft_is_smaller(a: _Soft, b: _Soft) -> bool {
    return select(a.exponent < b.exponent, a.mantissa < b.mantissa, a.exponent == b.exponent);
}

// |a| == |b|
fn _soft_is_as_large(a: _Soft, b: _Soft) -> bool {
    return a.exponent == b.exponent && a.mantissa == b.mantissa;
}

// a < b, where -0 < +0.
fn _soft_is_less(a: _Soft, b: _Soft) -> bool {
    let alike = select(_soft_is_smaller(a, b), _soft_is_smaller(b, a), a.negative);
    return select(a.negative, alike, a.negative == b.negative);
}

// bits * 2^(exponent - 31)
fn _soft_make(negative: bool, exponent: i32, bits: u32) -> _Soft {
    let zeros = countLeadingZeros(bits) & 31u;
    let own = select(exponent - i32(zeros), _SOFT_ZERO.exponent, bits == 0u);
    return _Soft(negative, own, bits << zeros);
}

// bits * 2^(exponent - 63)
fn _soft_make_long(negative: bool, exponent: i32, bits: _SoftU64) -> _SoftLong {
    let zeros = select(countLeadingZeros(bits.y), 32u + countLeadingZeros(bits.x), bits.y == 0u);
    let own = select(exponent - i32(zeros), _SOFT_ZERO.exponent, zeros == 64u);
    return _SoftLong(negative, own, _soft_u64_left(bits, zeros & 63u));
}

fn _soft_long(x: _Soft) -> _SoftLong {
    return _SoftLong(x.negative, x.exponent, _SoftU64(0u, x.mantissa));
}

fn _soft_short(x: _SoftLong) -> _Soft {
    return _Soft(x.negative, x.exponent, x.mantissa.y | u32(x.mantissa.x != 0u));
}

fn _soft_from_i32(n: i32) -> _Soft {
    let bits = bitcast<u32>(n);
    return _soft_make(n < 0, 31, select(bits, 0u - bits, n < 0));
}

// Polynomials are worked in fixed point: the variable in units of 2^-32, and the sum in units of
// 2^-31. This is the sum's 1, as an abstract integer from which coefficients are divided.
const _SOFT_UNIT = 0x80000000;

// |x|, which is under 1, as a polynomial's variable.
fn _soft_variable(x: _Soft) -> u32 {
    return select(x.mantissa >> u32(-1 - x.exponent), 0u, x.exponent < -32);
}

fn _soft_variable_squared(x: _Soft) -> u32 {
    let variable = _soft_variable(x);
    return _soft_high(variable, variable);
}

fn _soft_times_sum(x: _Soft, sum: u32) -> _Soft {
    return _soft_multiply(x, _soft_make(false, 0, sum));
}

// Exact.
fn _soft_product(a: _Soft, b: _Soft) -> _SoftLong {
    let bits = _soft_u64_product(a.mantissa, b.mantissa);
    return _soft_make_long(a.negative != b.negative, a.exponent + b.exponent + 1, bits);
}

// Good to 61 bits.
fn _soft_long_product(a: _Soft, b: _SoftLong) -> _SoftLong {
    let tail = _SoftU64(_soft_high(a.mantissa, b.mantissa.x), 0u);
    let bits = _soft_u64_add(_soft_u64_product(a.mantissa, b.mantissa.y), tail);
    return _soft_make_long(a.negative != b.negative, a.exponent + b.exponent + 1, bits);
}

fn _soft_sum(a: _SoftLong, b: _SoftLong) -> _SoftLong {
    // One spare bit for the carry, and one for the sign.
    let exponent = max(a.exponent, b.exponent) + 2;
    let total = _soft_u64_add(_soft_aligned(a, exponent), _soft_aligned(b, exponent));
    let below = total.y >= 0x80000000u;
    let negative = below || (a.negative && b.negative);
    return _soft_make_long(negative, exponent, _soft_u64_negate_if(below, total));
}

// x / 2^(exponent - 63) in two's complement, where `exponent` is above x's own.
fn _soft_aligned(x: _SoftLong, exponent: i32) -> _SoftU64 {
    return _soft_u64_negate_if(x.negative, _soft_u64_right(x.mantissa, u32(exponent - x.exponent)));
}

fn _soft_add(a: _Soft, b: _Soft) -> _Soft {
    return _soft_short(_soft_sum(_soft_long(a), _soft_long(b)));
}

fn _soft_subtract(a: _Soft, b: _Soft) -> _Soft { return _soft_add(a, _soft_negate(b)); }
fn _soft_multiply(a: _Soft, b: _Soft) -> _Soft { return _soft_short(_soft_product(a, b)); }

// Anything over a zero is an infinity.
fn _soft_divide(a: _Soft, b: _Soft) -> _Soft {
    let negative = a.negative != b.negative;
    let divisor = b.mantissa | 0x80000000u;
    let whole = u32(a.mantissa >= divisor);
    let first = _soft_divide_step(a.mantissa - whole * divisor, 16u, divisor);
    let second = _soft_divide_step(first.rest, 16u, divisor);
    let low = (second.quotient << 16u) | u32(second.rest != 0u);
    let bits = _SoftU64(low, (whole << 16u) | first.quotient);
    let quotient = _soft_short(_soft_make_long(negative, a.exponent - b.exponent + 15, bits));
    return _soft_select(quotient, _soft_signed(negative, _SOFT_INFINITY), _soft_is_zero(b));
}

fn _soft_sqrt(x: _Soft) -> _Soft {
    if _soft_is_below_zero(x) {
        return _SOFT_NAN;
    }
    if _soft_is_zero(x) || !_soft_is_finite(x) {
        return x;
    }
    let square = _soft_u64_right(_SoftU64(0u, x.mantissa), u32((x.exponent & 1) == 0));
    return _Soft(false, x.exponent >> 1u, _soft_u64_root(square));
}

// An IEEE 754 binary format.
struct _SoftFormat {
    fraction_bits: u32,
    bias: i32,
    sign: u32,
}

fn _soft_unpack(bits: u32, format: _SoftFormat) -> _Soft {
    let negative = (bits & format.sign) != 0u;
    let biased = i32((bits & (format.sign - 1u)) >> format.fraction_bits);
    let fraction = (bits << (32u - format.fraction_bits)) >> 1u;
    let leading = select(0x80000000u, 0u, biased == 0);
    let finite = _soft_make(negative, max(biased, 1) - format.bias, leading | fraction);
    let special = _soft_select(_SOFT_NAN, _soft_signed(negative, _SOFT_INFINITY), fraction == 0u);
    return _soft_select(finite, special, biased > 2 * format.bias);
}

// Rounds to nearest, ties to even, with gradual underflow.
fn _soft_pack(x: _Soft, format: _SoftFormat) -> u32 {
    let infinity = u32(2 * format.bias + 1) << format.fraction_bits;
    let biased = x.exponent + format.bias;
    let extra = 31u - format.fraction_bits + u32(max(1 - biased, 0));
    let split = _soft_u64_right(_SoftU64(0u, x.mantissa), extra);
    let up = u32(split.x > 0x80000000u - (split.y & 1u));
    // The leading bit adds 1 to the exponent, and so may the carry of rounding.
    let finite = (u32(max(biased - 1, 0)) << format.fraction_bits) + split.y + up;
    let magnitude = select(finite, infinity, biased > 2 * format.bias);
    let bits = magnitude | select(0u, format.sign, x.negative);
    return select(bits, infinity | (1u << (format.fraction_bits - 1u)), _soft_is_nan(x));
}
