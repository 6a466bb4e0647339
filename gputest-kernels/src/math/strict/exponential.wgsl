// Exponentials, logarithms, powers, and the hyperbolic functions that are made of them.

const _SOFT_LN_2 = _Soft(false, -1, 0xb17217f7u);
const _SOFT_SQRT_2 = _Soft(false, 0, 0xb504f334u);
const _SOFT_LOG2_E = _SoftLong(false, 0, _SoftU64(0x5c17f0bcu, 0xb8aa3b29u));
const _SOFT_LOG2_10 = _SoftLong(false, 1, _SoftU64(0xcd1b8afeu, 0xd49a784bu));

// (e^z - 1) / z for z up to ln 2, by Taylor's series.
fn _soft_exp_series(z: u32) -> u32 {
    var sum = u32(_SOFT_UNIT / 39916800);
    sum = u32(_SOFT_UNIT / 3628800) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 362880) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 40320) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 5040) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 720) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 120) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 24) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 6) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 2) + _soft_high(z, sum);
    return u32(_SOFT_UNIT) + _soft_high(z, sum);
}

// 2^t. From |t| = 1024 to infinity it is merely far outside any format's range.
fn _soft_two_to(t: _SoftLong) -> _Soft {
    // The high word is floor(t), and the low word the rest.
    let fixed = _soft_aligned(_SoftLong(t.negative, min(t.exponent, 10), t.mantissa), 31);
    // Every step rounds down, so the sum stays under 2.
    let z = _soft_high(fixed.x, _SOFT_LN_2.mantissa);
    let sum = u32(_SOFT_UNIT) + _soft_high(z, _soft_exp_series(z));
    return _Soft(false, bitcast<i32>(fixed.y), sum);
}

fn _soft_exp_in_base(x: _Soft, log2_base: _SoftLong) -> _Soft {
    return _soft_select(_soft_two_to(_soft_long_product(x, log2_base)), x, _soft_is_nan(x));
}

fn _soft_exp(x: _Soft) -> _Soft { return _soft_exp_in_base(x, _SOFT_LOG2_E); }
fn _soft_exp2(x: _Soft) -> _Soft { return _soft_exp_in_base(x, _soft_long(_SOFT_ONE)); }
fn _soft_exp10(x: _Soft) -> _Soft { return _soft_exp_in_base(x, _SOFT_LOG2_10); }

// e^x - 1 for x from 0 up, without the cancellation near 0.
fn _soft_expm1(x: _Soft) -> _Soft {
    if _soft_is_smaller(x, _SOFT_HALF) {
        return _soft_times_sum(x, _soft_exp_series(_soft_variable(x)));
    }
    return _soft_subtract(_soft_exp(x), _SOFT_ONE);
}

// log2(1 + u) for 1 + u within a factor of sqrt 2 of 1. ln(1 + u) is 2 atanh(u / (u + 2)).
fn _soft_log2_near_one(u: _Soft) -> _SoftLong {
    let s = _soft_divide(u, _soft_add(u, _SOFT_TWO));
    let z = _soft_variable_squared(s);
    var sum = u32(_SOFT_UNIT / 11);
    sum = u32(_SOFT_UNIT / 9) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 7) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 5) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT / 3) + _soft_high(z, sum);
    sum = u32(_SOFT_UNIT) + _soft_high(z, sum);
    return _soft_long_product(_soft_ldexp(_soft_times_sum(s, sum), 1), _SOFT_LOG2_E);
}

// log2 |x|. It is long because a power multiplies its error by as much as 149.
fn _soft_log2_long(x: _Soft) -> _SoftLong {
    if _soft_is_zero(x) || !_soft_is_finite(x) {
        return _soft_long(_soft_signed(_soft_is_zero(x), _SOFT_INFINITY));
    }
    let whole = x.exponent + i32(x.mantissa >= _SOFT_SQRT_2.mantissa);
    let near_one = _Soft(false, x.exponent - whole, x.mantissa);
    let rest = _soft_log2_near_one(_soft_subtract(near_one, _SOFT_ONE));
    return _soft_sum(_soft_long(_soft_from_i32(whole)), rest);
}

fn _soft_log2(x: _Soft) -> _Soft {
    let invalid = _soft_is_nan(x) || _soft_is_below_zero(x);
    return _soft_select(_soft_short(_soft_log2_long(x)), _SOFT_NAN, invalid);
}

fn _soft_log(x: _Soft) -> _Soft { return _soft_multiply(_soft_log2(x), _SOFT_LN_2); }

// ln(1 + u) for u from 0 up, without the cancellation near 0.
fn _soft_log1p(u: _Soft) -> _Soft {
    if u.exponent < -2 {
        return _soft_multiply(_soft_short(_soft_log2_near_one(u)), _SOFT_LN_2);
    }
    return _soft_log(_soft_add(u, _SOFT_ONE));
}

// |x|^y, where neither is a NaN. If y is 0 or |x| is 1, it is 1 whatever the other may be.
fn _soft_power(x: _Soft, y: _Soft) -> _Soft {
    return _soft_two_to(_soft_long_product(y, _soft_log2_long(x)));
}

fn _soft_pow(x: _Soft, y: _Soft) -> _Soft {
    if _soft_is_zero(y) || (_soft_is_as_large(x, _SOFT_ONE) && !x.negative) {
        return _SOFT_ONE;
    }
    let complex = _soft_is_below_zero(x) && _soft_is_finite(x) && !_soft_is_integer(y);
    if complex || _soft_is_nan(x) || _soft_is_nan(y) {
        return _SOFT_NAN;
    }
    return _soft_signed(x.negative && _soft_is_odd(y), _soft_power(x, y));
}

fn _soft_pown(x: _Soft, n: i32) -> _Soft { return _soft_pow(x, _soft_from_i32(n)); }

// e^(y ln x), so that a zero times an infinity in that product is invalid.
fn _soft_powr(x: _Soft, y: _Soft) -> _Soft {
    let infinite_log = (_soft_is_zero(x) || _soft_is_infinite(x)) && _soft_is_zero(y);
    let zero_log = _soft_is_as_large(x, _SOFT_ONE) && _soft_is_infinite(y);
    if infinite_log || zero_log || _soft_is_below_zero(x) || _soft_is_nan(x) || _soft_is_nan(y) {
        return _SOFT_NAN;
    }
    return _soft_power(x, y);
}

fn _soft_rootn(x: _Soft, n: i32) -> _Soft {
    let odd = (n & 1) == 1;
    if n == 0 || _soft_is_nan(x) || (_soft_is_below_zero(x) && !odd) {
        return _SOFT_NAN;
    }
    let inverse = _soft_divide(_SOFT_ONE, _soft_from_i32(n));
    return _soft_signed(x.negative && odd, _soft_power(x, inverse));
}

fn _soft_cosh(x: _Soft) -> _Soft {
    let e = _soft_exp(_soft_fabs(x));
    return _soft_ldexp(_soft_add(e, _soft_divide(_SOFT_ONE, e)), -1);
}

fn _soft_sinh(x: _Soft) -> _Soft {
    let m = _soft_expm1(_soft_fabs(x));
    let twice = _soft_add(m, _soft_divide(m, _soft_add(m, _SOFT_ONE)));
    return _soft_signed(x.negative, _soft_ldexp(twice, -1));
}

fn _soft_tanh(x: _Soft) -> _Soft {
    if _soft_is_nan(x) {
        return x;
    }
    let m = _soft_expm1(_soft_ldexp(_soft_fabs(x), 1));
    return _soft_signed(x.negative, _soft_divide(m, _soft_add(m, _SOFT_TWO)));
}

fn _soft_acosh(x: _Soft) -> _Soft {
    if _soft_is_less(x, _SOFT_ONE) || _soft_is_nan(x) {
        return _SOFT_NAN;
    }
    let above = _soft_subtract(x, _SOFT_ONE);
    let root = _soft_sqrt(_soft_multiply(above, _soft_add(x, _SOFT_ONE)));
    return _soft_log1p(_soft_add(above, root));
}

fn _soft_asinh(x: _Soft) -> _Soft {
    if !_soft_is_finite(x) {
        return x;
    }
    let square = _soft_multiply(x, x);
    let root = _soft_sqrt(_soft_add(square, _SOFT_ONE));
    // root - 1, without the subtraction.
    let excess = _soft_divide(square, _soft_add(root, _SOFT_ONE));
    return _soft_signed(x.negative, _soft_log1p(_soft_add(_soft_fabs(x), excess)));
}

fn _soft_atanh(x: _Soft) -> _Soft {
    if _soft_is_smaller(_SOFT_ONE, x) {
        return _SOFT_NAN;
    }
    let size = _soft_fabs(x);
    let excess = _soft_divide(_soft_ldexp(size, 1), _soft_subtract(_SOFT_ONE, size));
    return _soft_signed(x.negative, _soft_ldexp(_soft_log1p(excess), -1));
}
