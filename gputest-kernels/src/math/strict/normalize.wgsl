// OpenCL's `normalize`. No square can overflow or underflow, so nothing is rescaled.

// A shorter vector ends in zeros.
struct _SoftVector {
    x: _Soft,
    y: _Soft,
    z: _Soft,
    w: _Soft,
}

// Beside an infinity, which counts as 1, a finite component counts as a zero.
fn _soft_direction(part: _Soft, infinite: bool) -> _Soft {
    let limit = _soft_select(_SOFT_ONE, _SOFT_ZERO, _soft_is_finite(part));
    return _soft_select(part, _soft_signed(part.negative, limit), infinite);
}

fn _soft_normalize(v: _SoftVector) -> _SoftVector {
    let exponent = max(max(v.x.exponent, v.y.exponent), max(v.z.exponent, v.w.exponent));
    // Only its class matters.
    let largest = _Soft(false, exponent, v.x.mantissa | v.y.mantissa | v.z.mantissa | v.w.mantissa);
    if _soft_is_nan(largest) {
        return _SoftVector(_SOFT_NAN, _SOFT_NAN, _SOFT_NAN, _SOFT_NAN);
    }
    if _soft_is_zero(largest) {
        return v;
    }
    let infinite = _soft_is_infinite(largest);
    let x = _soft_direction(v.x, infinite);
    let y = _soft_direction(v.y, infinite);
    let z = _soft_direction(v.z, infinite);
    let w = _soft_direction(v.w, infinite);
    let square = _soft_sum(
        _soft_sum(_soft_product(x, x), _soft_product(y, y)),
        _soft_sum(_soft_product(z, z), _soft_product(w, w)),
    );
    let scale = _soft_divide(_SOFT_ONE, _soft_sqrt(_soft_short(square)));
    return _SoftVector(
        _soft_multiply(x, scale),
        _soft_multiply(y, scale),
        _soft_multiply(z, scale),
        _soft_multiply(w, scale),
    );
}
