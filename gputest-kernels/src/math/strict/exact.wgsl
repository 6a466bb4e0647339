// The functions whose result is exact, or is rounded once.

fn _soft_trunc(x: _Soft) -> _Soft {
    let fraction_mask = 0x7fffffffu >> u32(clamp(x.exponent, 0, 31));
    let whole = select(x.mantissa & ~fraction_mask, 0u, x.exponent < 0);
    return _soft_make(x.negative, x.exponent, whole);
}

// An infinity counts as an even integer.
fn _soft_is_integer(x: _Soft) -> bool {
    return _soft_trunc(x).mantissa == x.mantissa;
}

fn _soft_is_odd(x: _Soft) -> bool {
    return x.exponent >= 0 && x.exponent < 32 && (x.mantissa << u32(x.exponent)) == 0x80000000u;
}

// What `trunc` takes off, with the sign of x.
fn _soft_fraction(x: _Soft) -> _Soft {
    let rest = _soft_make(x.negative, x.exponent, x.mantissa - _soft_trunc(x).mantissa);
    return _soft_select(rest, x, _soft_is_nan(x));
}

// The integer next to x on the side of zero or, if `away`, on the other side.
fn _soft_to_integer(x: _Soft, away: bool) -> _Soft {
    let whole = _soft_trunc(x);
    let next = _soft_add(whole, _soft_signed(x.negative, _SOFT_ONE));
    return _soft_select(whole, next, away && !_soft_is_integer(x));
}

fn _soft_ceil(x: _Soft) -> _Soft { return _soft_to_integer(x, !x.negative); }
fn _soft_floor(x: _Soft) -> _Soft { return _soft_to_integer(x, x.negative); }

fn _soft_round(x: _Soft) -> _Soft {
    return _soft_to_integer(x, !_soft_is_smaller(_soft_fraction(x), _SOFT_HALF));
}

fn _soft_rint(x: _Soft) -> _Soft {
    let fraction = _soft_fraction(x);
    let odd_tie = _soft_is_as_large(fraction, _SOFT_HALF) && _soft_is_odd(_soft_trunc(x));
    return _soft_to_integer(x, odd_tie || _soft_is_smaller(_SOFT_HALF, fraction));
}

// x - floor(x), kept under 1.
fn _soft_fract(x: _Soft, format: _SoftFormat) -> _Soft {
    if _soft_is_zero(x) || !_soft_is_finite(x) {
        return _soft_fraction(x);
    }
    let under_one = _Soft(false, -1, 0xffffffffu << (31u - format.fraction_bits));
    return _soft_fmin(_soft_subtract(x, _soft_floor(x)), under_one);
}

fn _soft_frexp_exponent(x: _Soft) -> i32 {
    return select(0, x.exponent + 1, _soft_is_finite(x) && !_soft_is_zero(x));
}

fn _soft_frexp_fraction(x: _Soft) -> _Soft {
    return _soft_ldexp(x, -_soft_frexp_exponent(x));
}

fn _soft_ldexp(x: _Soft, n: i32) -> _Soft {
    // Enough to cross any format's range, and too little to leave a class.
    return _soft_make(x.negative, x.exponent + clamp(n, -512, 512), x.mantissa);
}

fn _soft_fmax(x: _Soft, y: _Soft) -> _Soft {
    return _soft_select(x, y, _soft_is_nan(x) || (_soft_is_less(x, y) && !_soft_is_nan(y)));
}

fn _soft_fmin(x: _Soft, y: _Soft) -> _Soft {
    return _soft_negate(_soft_fmax(_soft_negate(x), _soft_negate(y)));
}

fn _soft_fdim(x: _Soft, y: _Soft) -> _Soft {
    if _soft_is_nan(x) || _soft_is_nan(y) {
        return _SOFT_NAN;
    }
    return _soft_select(_SOFT_ZERO, _soft_subtract(x, y), _soft_is_less(y, x));
}

fn _soft_fma(x: _Soft, y: _Soft, z: _Soft) -> _Soft {
    let product = _soft_product(x, y);
    let opposed = _soft_is_infinite(z) && z.negative != product.negative;
    let infinite = _soft_is_infinite(x) || _soft_is_infinite(y);
    let invalid = infinite && (opposed || _soft_is_zero(x) || _soft_is_zero(y));
    if invalid || _soft_is_nan(x) || _soft_is_nan(y) || _soft_is_nan(z) {
        return _SOFT_NAN;
    }
    return _soft_short(_soft_sum(product, _soft_long(z)));
}

fn _soft_fmod(x: _Soft, y: _Soft) -> _Soft {
    if !_soft_is_finite(x) || _soft_is_zero(y) || _soft_is_nan(y) {
        return _SOFT_NAN;
    }
    if _soft_is_smaller(x, y) {
        return x;
    }
    var rest = x.mantissa - select(0u, y.mantissa, x.mantissa >= y.mantissa);
    for (var gap = x.exponent - y.exponent; gap > 0; gap -= 16) {
        rest = _soft_divide_step(rest, u32(min(gap, 16)), y.mantissa).rest;
    }
    return _soft_make(x.negative, y.exponent, rest);
}

fn _soft_nextafter(x: _Soft, y: _Soft, format: _SoftFormat) -> _Soft {
    if _soft_is_nan(x) || _soft_is_nan(y) {
        return _SOFT_NAN;
    }
    if _soft_is_as_large(x, y) && (x.negative == y.negative || _soft_is_zero(x)) {
        return y;
    }
    if _soft_is_zero(x) {
        return _soft_signed(y.negative, _soft_unpack(1u, format));
    }
    let bits = _soft_pack(x, format);
    let outward = _soft_is_less(x, y) != x.negative;
    return _soft_unpack(select(bits - 1u, bits + 1u, outward), format);
}
