// The strict functions in f32: OpenCL C's edge cases and error bounds, on any device.
// Names that start with an underscore are internal.

const _SOFT_F32 = _SoftFormat(23u, 127, 0x80000000u);

fn _soft_of_f32(x: f32) -> _Soft { return _soft_unpack(bitcast<u32>(x), _SOFT_F32); }
fn _soft_to_f32(x: _Soft) -> f32 { return bitcast<f32>(_soft_pack(x, _SOFT_F32)); }

fn strict_acos(x: f32) -> f32 { return _soft_to_f32(_soft_acos(_soft_of_f32(x))); }
fn strict_acosh(x: f32) -> f32 { return _soft_to_f32(_soft_acosh(_soft_of_f32(x))); }
fn strict_acospi(x: f32) -> f32 { return _soft_to_f32(_soft_acospi(_soft_of_f32(x))); }
fn strict_asin(x: f32) -> f32 { return _soft_to_f32(_soft_asin(_soft_of_f32(x))); }
fn strict_asinh(x: f32) -> f32 { return _soft_to_f32(_soft_asinh(_soft_of_f32(x))); }
fn strict_asinpi(x: f32) -> f32 { return _soft_to_f32(_soft_asinpi(_soft_of_f32(x))); }
fn strict_atan(x: f32) -> f32 { return _soft_to_f32(_soft_atan(_soft_of_f32(x))); }
fn strict_atanh(x: f32) -> f32 { return _soft_to_f32(_soft_atanh(_soft_of_f32(x))); }
fn strict_atanpi(x: f32) -> f32 { return _soft_to_f32(_soft_atanpi(_soft_of_f32(x))); }
fn strict_ceil(x: f32) -> f32 { return _soft_to_f32(_soft_ceil(_soft_of_f32(x))); }
fn strict_cos(x: f32) -> f32 { return _soft_to_f32(_soft_cos(_soft_of_f32(x))); }
fn strict_cosh(x: f32) -> f32 { return _soft_to_f32(_soft_cosh(_soft_of_f32(x))); }
fn strict_cospi(x: f32) -> f32 { return _soft_to_f32(_soft_cospi(_soft_of_f32(x))); }
fn strict_exp(x: f32) -> f32 { return _soft_to_f32(_soft_exp(_soft_of_f32(x))); }
fn strict_exp10(x: f32) -> f32 { return _soft_to_f32(_soft_exp10(_soft_of_f32(x))); }
fn strict_exp2(x: f32) -> f32 { return _soft_to_f32(_soft_exp2(_soft_of_f32(x))); }
fn strict_fabs(x: f32) -> f32 { return _soft_to_f32(_soft_fabs(_soft_of_f32(x))); }
fn strict_floor(x: f32) -> f32 { return _soft_to_f32(_soft_floor(_soft_of_f32(x))); }
fn strict_log(x: f32) -> f32 { return _soft_to_f32(_soft_log(_soft_of_f32(x))); }
fn strict_log2(x: f32) -> f32 { return _soft_to_f32(_soft_log2(_soft_of_f32(x))); }
fn strict_rint(x: f32) -> f32 { return _soft_to_f32(_soft_rint(_soft_of_f32(x))); }
fn strict_round(x: f32) -> f32 { return _soft_to_f32(_soft_round(_soft_of_f32(x))); }
fn strict_sin(x: f32) -> f32 { return _soft_to_f32(_soft_sin(_soft_of_f32(x))); }
fn strict_sinh(x: f32) -> f32 { return _soft_to_f32(_soft_sinh(_soft_of_f32(x))); }
fn strict_sinpi(x: f32) -> f32 { return _soft_to_f32(_soft_sinpi(_soft_of_f32(x))); }
fn strict_sqrt(x: f32) -> f32 { return _soft_to_f32(_soft_sqrt(_soft_of_f32(x))); }
fn strict_tan(x: f32) -> f32 { return _soft_to_f32(_soft_tan(_soft_of_f32(x))); }
fn strict_tanh(x: f32) -> f32 { return _soft_to_f32(_soft_tanh(_soft_of_f32(x))); }
fn strict_tanpi(x: f32) -> f32 { return _soft_to_f32(_soft_tanpi(_soft_of_f32(x))); }
fn strict_trunc(x: f32) -> f32 { return _soft_to_f32(_soft_trunc(_soft_of_f32(x))); }

fn strict_fract(x: f32) -> f32 { return _soft_to_f32(_soft_fract(_soft_of_f32(x), _SOFT_F32)); }

fn strict_atan2(y: f32, x: f32) -> f32 {
    return _soft_to_f32(_soft_atan2(_soft_of_f32(y), _soft_of_f32(x)));
}

fn strict_atan2pi(y: f32, x: f32) -> f32 {
    return _soft_to_f32(_soft_atan2pi(_soft_of_f32(y), _soft_of_f32(x)));
}

fn strict_fdim(x: f32, y: f32) -> f32 {
    return _soft_to_f32(_soft_fdim(_soft_of_f32(x), _soft_of_f32(y)));
}

fn strict_fmax(x: f32, y: f32) -> f32 {
    return _soft_to_f32(_soft_fmax(_soft_of_f32(x), _soft_of_f32(y)));
}

fn strict_fmin(x: f32, y: f32) -> f32 {
    return _soft_to_f32(_soft_fmin(_soft_of_f32(x), _soft_of_f32(y)));
}

fn strict_fmod(x: f32, y: f32) -> f32 {
    return _soft_to_f32(_soft_fmod(_soft_of_f32(x), _soft_of_f32(y)));
}

fn strict_pow(x: f32, y: f32) -> f32 {
    return _soft_to_f32(_soft_pow(_soft_of_f32(x), _soft_of_f32(y)));
}

fn strict_powr(x: f32, y: f32) -> f32 {
    return _soft_to_f32(_soft_powr(_soft_of_f32(x), _soft_of_f32(y)));
}

fn strict_nextafter(x: f32, y: f32) -> f32 {
    return _soft_to_f32(_soft_nextafter(_soft_of_f32(x), _soft_of_f32(y), _SOFT_F32));
}

fn strict_ldexp(x: f32, n: i32) -> f32 { return _soft_to_f32(_soft_ldexp(_soft_of_f32(x), n)); }

fn strict_pown(x: f32, n: i32) -> f32 { return _soft_to_f32(_soft_pown(_soft_of_f32(x), n)); }

fn strict_rootn(x: f32, n: i32) -> f32 { return _soft_to_f32(_soft_rootn(_soft_of_f32(x), n)); }

fn strict_fma(x: f32, y: f32, z: f32) -> f32 {
    return _soft_to_f32(_soft_fma(_soft_of_f32(x), _soft_of_f32(y), _soft_of_f32(z)));
}

struct StrictFrexp {
    fract: f32,
    exp: i32,
}

fn strict_frexp(x: f32) -> StrictFrexp {
    let soft = _soft_of_f32(x);
    return StrictFrexp(_soft_to_f32(_soft_frexp_fraction(soft)), _soft_frexp_exponent(soft));
}

struct StrictModf {
    fract: f32,
    whole: f32,
}

fn strict_modf(x: f32) -> StrictModf {
    return StrictModf(_soft_to_f32(_soft_fraction(_soft_of_f32(x))), strict_trunc(x));
}

fn strict_normalize(v: vec3<f32>) -> vec3<f32> {
    return strict_normalize4(vec4(v, 0.0)).xyz;
}

fn strict_normalize2(v: vec2<f32>) -> vec2<f32> {
    return strict_normalize4(vec4(v, 0.0, 0.0)).xy;
}

fn strict_normalize4(v: vec4<f32>) -> vec4<f32> {
    let n = _soft_normalize(
        _SoftVector(_soft_of_f32(v.x), _soft_of_f32(v.y), _soft_of_f32(v.z), _soft_of_f32(v.w)),
    );
    return vec4(_soft_to_f32(n.x), _soft_to_f32(n.y), _soft_to_f32(n.z), _soft_to_f32(n.w));
}
