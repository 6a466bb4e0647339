// The trigonometric functions and their inverses, in radians and in half turns.

const _SOFT_PI = _Soft(false, 1, 0xc90fdaa2u);
const _SOFT_INVERSE_PI = _Soft(false, -2, 0xa2f9836eu);
const _SOFT_TAN_EIGHTH_PI = _Soft(false, -2, 0xd413ccd0u);

// 1 / (2 pi), from its integer part down to 2^-224.
const _SOFT_INVERSE_TAU = array<u32, 8>(
    0x00000000u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u,
    0x7d4d3770u, 0x36d8a566u, 0x4f10e410u, 0x7f9458eau,
);

// `quarters` right angles, and then `rest` radians, which are within pi / 4 of 0.
struct _SoftAngle {
    quarters: u32,
    rest: _Soft,
}

// From a fraction of a turn, in units of 2^-64.
fn _soft_angle_of_turns(turns: _SoftU64) -> _SoftAngle {
    let quarters = (turns.y + 0x20000000u) >> 30u;
    let rest = _SoftU64(turns.x, turns.y - (quarters << 30u));
    let negative = rest.y >= 0x80000000u;
    let half_turns = _soft_make_long(negative, 0, _soft_u64_negate_if(negative, rest));
    return _SoftAngle(quarters, _soft_short(_soft_long_product(_SOFT_PI, half_turns)));
}

// The 32 bits of the table that start `place` bits into it.
fn _soft_inverse_tau_at(place: u32) -> u32 {
    // An infinity or a NaN points past the table; its result is dropped.
    let word = min(place >> 5u, 7u);
    let pair = _SoftU64(_SOFT_INVERSE_TAU[min(word + 1u, 7u)], _SOFT_INVERSE_TAU[word]);
    return _soft_u64_left(pair, place & 31u).y;
}

// |x| radians, by Payne and Hanek's reduction: the bits of 1 / (2 pi) before the 96 that are used
// add only whole turns. No f32 comes within 2^-32 turns of a right angle, so 32 bits are left.
fn _soft_angle_of_radians(x: _Soft) -> _SoftAngle {
    if x.exponent < -1 {
        return _SoftAngle(0u, _soft_fabs(x));
    }
    let place = u32(x.exponent + 1);
    let head = x.mantissa * _soft_inverse_tau_at(place);
    let middle = _soft_u64_product(x.mantissa, _soft_inverse_tau_at(place + 32u));
    let tail = _soft_high(x.mantissa, _soft_inverse_tau_at(place + 64u));
    return _soft_angle_of_turns(_soft_u64_add(middle, _SoftU64(tail, head)));
}

// |x| half turns, which reduce exactly.
fn _soft_angle_of_half_turns(x: _Soft) -> _SoftAngle {
    if x.exponent < -2 {
        return _SoftAngle(0u, _soft_multiply(_soft_fabs(x), _SOFT_PI));
    }
    let turns = _soft_u64_left(_SoftU64(x.mantissa, 0u), u32(min(x.exponent, 31) + 32));
    return _soft_angle_of_turns(select(turns, _SoftU64(), x.exponent > 31));
}

// The sine of `angle` plus `ahead` right angles, by Taylor's series. A zero is +0.
fn _soft_sine(angle: _SoftAngle, ahead: u32) -> _Soft {
    let quarters = angle.quarters + ahead;
    // An odd number of right angles calls for the cosine's series.
    let odd = (quarters & 1u) == 1u;
    let z = _soft_variable_squared(angle.rest);
    var sum = select(0u, u32(_SOFT_UNIT / 479001600), odd);
    sum = select(u32(_SOFT_UNIT / 39916800), u32(_SOFT_UNIT / 3628800), odd) - _soft_high(z, sum);
    sum = select(u32(_SOFT_UNIT / 362880), u32(_SOFT_UNIT / 40320), odd) - _soft_high(z, sum);
    sum = select(u32(_SOFT_UNIT / 5040), u32(_SOFT_UNIT / 720), odd) - _soft_high(z, sum);
    sum = select(u32(_SOFT_UNIT / 120), u32(_SOFT_UNIT / 24), odd) - _soft_high(z, sum);
    sum = select(u32(_SOFT_UNIT / 6), u32(_SOFT_UNIT / 2), odd) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT) - _soft_high(z, sum);
    let value = _soft_times_sum(_soft_select(angle.rest, _SOFT_ONE, odd), sum);
    return _soft_signed(value.negative != ((quarters & 2u) == 2u) && !_soft_is_zero(value), value);
}

// These three take x, and what it reduces to. All the signs that OpenCL prescribes for `tanpi`
// follow from dividing the sine by the cosine.
fn _soft_sin_of(x: _Soft, angle: _SoftAngle) -> _Soft {
    let sine = _soft_sine(angle, 0u);
    let mirrored = _soft_signed(sine.negative != x.negative, sine);
    return _soft_select(_SOFT_NAN, mirrored, _soft_is_finite(x));
}

fn _soft_cos_of(x: _Soft, angle: _SoftAngle) -> _Soft {
    return _soft_select(_SOFT_NAN, _soft_sine(angle, 1u), _soft_is_finite(x));
}

fn _soft_tan_of(x: _Soft, angle: _SoftAngle) -> _Soft {
    return _soft_divide(_soft_sin_of(x, angle), _soft_sine(angle, 1u));
}

fn _soft_sin(x: _Soft) -> _Soft { return _soft_sin_of(x, _soft_angle_of_radians(x)); }
fn _soft_cos(x: _Soft) -> _Soft { return _soft_cos_of(x, _soft_angle_of_radians(x)); }
fn _soft_tan(x: _Soft) -> _Soft { return _soft_tan_of(x, _soft_angle_of_radians(x)); }
fn _soft_sinpi(x: _Soft) -> _Soft { return _soft_sin_of(x, _soft_angle_of_half_turns(x)); }
fn _soft_cospi(x: _Soft) -> _Soft { return _soft_cos_of(x, _soft_angle_of_half_turns(x)); }
fn _soft_tanpi(x: _Soft) -> _Soft { return _soft_tan_of(x, _soft_angle_of_half_turns(x)); }

// atan(s) for |s| up to tan(pi / 8), by Taylor's series.
fn _soft_atan_small(s: _Soft) -> _Soft {
    let z = _soft_variable_squared(s);
    var sum = u32(_SOFT_UNIT / 21);
    sum = u32(_SOFT_UNIT / 19) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 17) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 15) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 13) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 11) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 9) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 7) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 5) - _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 3) - _soft_high(z, sum);
    return _soft_times_sum(s, u32(_SOFT_UNIT) - _soft_high(z, sum));
}

// atan(low / high), where 0 <= low <= high. Two zeros give 0, and two infinities pi / 4.
fn _soft_atan_in_octant(low: _Soft, high: _Soft) -> _Soft {
    if _soft_is_zero(low) {
        return _SOFT_ZERO;
    }
    let upper = _soft_is_smaller(_soft_multiply(high, _SOFT_TAN_EIGHTH_PI), low);
    let rise = _soft_select(low, _soft_subtract(low, high), upper);
    let run = _soft_select(high, _soft_add(low, high), upper);
    let start = _soft_select(_SOFT_ZERO, _soft_ldexp(_SOFT_PI, -2), upper);
    return _soft_add(start, _soft_atan_small(_soft_divide(rise, run)));
}

fn _soft_atan2(y: _Soft, x: _Soft) -> _Soft {
    if _soft_is_nan(x) || _soft_is_nan(y) {
        return _SOFT_NAN;
    }
    let steep = _soft_is_smaller(x, y);
    let low = _soft_fabs(_soft_select(y, x, steep));
    let high = _soft_fabs(_soft_select(x, y, steep));
    let level = _soft_select(_SOFT_ZERO, _SOFT_PI, x.negative);
    let nearest_axis = _soft_select(level, _soft_ldexp(_SOFT_PI, -1), steep);
    let offset = _soft_signed(steep != x.negative, _soft_atan_in_octant(low, high));
    return _soft_signed(y.negative, _soft_add(nearest_axis, offset));
}

// sqrt(1 - x^2), or a NaN outside -1 to 1.
fn _soft_other_leg(x: _Soft) -> _Soft {
    let square = _soft_product(x, _soft_negate(x));
    let leg = _soft_sqrt(_soft_short(_soft_sum(_soft_long(_SOFT_ONE), square)));
    return _soft_select(leg, _SOFT_NAN, _soft_is_smaller(_SOFT_ONE, x));
}

fn _soft_acos(x: _Soft) -> _Soft { return _soft_atan2(_soft_other_leg(x), x); }
fn _soft_asin(x: _Soft) -> _Soft { return _soft_atan2(x, _soft_other_leg(x)); }
fn _soft_atan(x: _Soft) -> _Soft { return _soft_atan2(x, _SOFT_ONE); }

fn _soft_in_half_turns(angle: _Soft) -> _Soft { return _soft_multiply(angle, _SOFT_INVERSE_PI); }
fn _soft_acospi(x: _Soft) -> _Soft { return _soft_in_half_turns(_soft_acos(x)); }
fn _soft_asinpi(x: _Soft) -> _Soft { return _soft_in_half_turns(_soft_asin(x)); }
fn _soft_atanpi(x: _Soft) -> _Soft { return _soft_in_half_turns(_soft_atan(x)); }
fn _soft_atan2pi(y: _Soft, x: _Soft) -> _Soft { return _soft_in_half_turns(_soft_atan2(y, x)); }
