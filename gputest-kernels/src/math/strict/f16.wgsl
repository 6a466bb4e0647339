// The strict functions in f16. They never compute in f32, which would round twice.

const _SOFT_F16 = _SoftFormat(10u, 15, 0x8000u);

fn strict_acos_f16(x: f16) -> f16 { return _soft_to_f16(_soft_acos(_soft_of_f16(x))); }
fn strict_acosh_f16(x: f16) -> f16 { return _soft_to_f16(_soft_acosh(_soft_of_f16(x))); }
fn strict_acospi_f16(x: f16) -> f16 { return _soft_to_f16(_soft_acospi(_soft_of_f16(x))); }
fn strict_asin_f16(x: f16) -> f16 { return _soft_to_f16(_soft_asin(_soft_of_f16(x))); }
fn strict_asinh_f16(x: f16) -> f16 { return _soft_to_f16(_soft_asinh(_soft_of_f16(x))); }
fn strict_asinpi_f16(x: f16) -> f16 { return _soft_to_f16(_soft_asinpi(_soft_of_f16(x))); }
fn strict_atan_f16(x: f16) -> f16 { return _soft_to_f16(_soft_atan(_soft_of_f16(x))); }
fn strict_atanh_f16(x: f16) -> f16 { return _soft_to_f16(_soft_atanh(_soft_of_f16(x))); }
fn strict_atanpi_f16(x: f16) -> f16 { return _soft_to_f16(_soft_atanpi(_soft_of_f16(x))); }
fn strict_ceil_f16(x: f16) -> f16 { return _soft_to_f16(_soft_ceil(_soft_of_f16(x))); }
fn strict_cos_f16(x: f16) -> f16 { return _soft_to_f16(_soft_cos(_soft_of_f16(x))); }
fn strict_cosh_f16(x: f16) -> f16 { return _soft_to_f16(_soft_cosh(_soft_of_f16(x))); }
fn strict_cospi_f16(x: f16) -> f16 { return _soft_to_f16(_soft_cospi(_soft_of_f16(x))); }
fn strict_exp_f16(x: f16) -> f16 { return _soft_to_f16(_soft_exp(_soft_of_f16(x))); }
fn strict_exp10_f16(x: f16) -> f16 { return _soft_to_f16(_soft_exp10(_soft_of_f16(x))); }
fn strict_exp2_f16(x: f16) -> f16 { return _soft_to_f16(_soft_exp2(_soft_of_f16(x))); }
fn strict_fabs_f16(x: f16) -> f16 { return _soft_to_f16(_soft_fabs(_soft_of_f16(x))); }
fn strict_floor_f16(x: f16) -> f16 { return _soft_to_f16(_soft_floor(_soft_of_f16(x))); }
fn strict_log_f16(x: f16) -> f16 { return _soft_to_f16(_soft_log(_soft_of_f16(x))); }
fn strict_log2_f16(x: f16) -> f16 { return _soft_to_f16(_soft_log2(_soft_of_f16(x))); }
fn strict_rint_f16(x: f16) -> f16 { return _soft_to_f16(_soft_rint(_soft_of_f16(x))); }
fn strict_round_f16(x: f16) -> f16 { return _soft_to_f16(_soft_round(_soft_of_f16(x))); }
fn strict_sin_f16(x: f16) -> f16 { return _soft_to_f16(_soft_sin(_soft_of_f16(x))); }
fn strict_sinh_f16(x: f16) -> f16 { return _soft_to_f16(_soft_sinh(_soft_of_f16(x))); }
fn strict_sinpi_f16(x: f16) -> f16 { return _soft_to_f16(_soft_sinpi(_soft_of_f16(x))); }
fn strict_sqrt_f16(x: f16) -> f16 { return _soft_to_f16(_soft_sqrt(_soft_of_f16(x))); }
fn strict_tan_f16(x: f16) -> f16 { return _soft_to_f16(_soft_tan(_soft_of_f16(x))); }
fn strict_tanh_f16(x: f16) -> f16 { return _soft_to_f16(_soft_tanh(_soft_of_f16(x))); }
fn strict_tanpi_f16(x: f16) -> f16 { return _soft_to_f16(_soft_tanpi(_soft_of_f16(x))); }
fn strict_trunc_f16(x: f16) -> f16 { return _soft_to_f16(_soft_trunc(_soft_of_f16(x))); }

fn strict_fract_f16(x: f16) -> f16 { return _soft_to_f16(_soft_fract(_soft_of_f16(x), _SOFT_F16)); }

fn strict_atan2_f16(y: f16, x: f16) -> f16 {
    return _soft_to_f16(_soft_atan2(_soft_of_f16(y), _soft_of_f16(x)));
}

fn strict_atan2pi_f16(y: f16, x: f16) -> f16 {
    return _soft_to_f16(_soft_atan2pi(_soft_of_f16(y), _soft_of_f16(x)));
}

fn strict_fdim_f16(x: f16, y: f16) -> f16 {
    return _soft_to_f16(_soft_fdim(_soft_of_f16(x), _soft_of_f16(y)));
}

fn strict_fmax_f16(x: f16, y: f16) -> f16 {
    return _soft_to_f16(_soft_fmax(_soft_of_f16(x), _soft_of_f16(y)));
}

fn strict_fmin_f16(x: f16, y: f16) -> f16 {
    return _soft_to_f16(_soft_fmin(_soft_of_f16(x), _soft_of_f16(y)));
}

fn strict_fmod_f16(x: f16, y: f16) -> f16 {
    return _soft_to_f16(_soft_fmod(_soft_of_f16(x), _soft_of_f16(y)));
}

fn strict_pow_f16(x: f16, y: f16) -> f16 {
    return _soft_to_f16(_soft_pow(_soft_of_f16(x), _soft_of_f16(y)));
}

fn strict_powr_f16(x: f16, y: f16) -> f16 {
    return _soft_to_f16(_soft_powr(_soft_of_f16(x), _soft_of_f16(y)));
}

fn strict_nextafter_f16(x: f16, y: f16) -> f16 {
    return _soft_to_f16(_soft_nextafter(_soft_of_f16(x), _soft_of_f16(y), _SOFT_F16));
}

fn strict_ldexp_f16(x: f16, n: i32) -> f16 { return _soft_to_f16(_soft_ldexp(_soft_of_f16(x), n)); }

fn strict_pown_f16(x: f16, n: i32) -> f16 { return _soft_to_f16(_soft_pown(_soft_of_f16(x), n)); }

fn strict_rootn_f16(x: f16, n: i32) -> f16 { return _soft_to_f16(_soft_rootn(_soft_of_f16(x), n)); }

fn strict_fma_f16(x: f16, y: f16, z: f16) -> f16 {
    return _soft_to_f16(_soft_fma(_soft_of_f16(x), _soft_of_f16(y), _soft_of_f16(z)));
}

struct StrictFrexpF16 {
    fract: f16,
    exp: i32,
}

fn strict_frexp_f16(x: f16) -> StrictFrexpF16 {
    let soft = _soft_of_f16(x);
    return StrictFrexpF16(_soft_to_f16(_soft_frexp_fraction(soft)), _soft_frexp_exponent(soft));
}

struct StrictModfF16 {
    fract: f16,
    whole: f16,
}

fn strict_modf_f16(x: f16) -> StrictModfF16 {
    return StrictModfF16(_soft_to_f16(_soft_fraction(_soft_of_f16(x))), strict_trunc_f16(x));
}

fn strict_normalize_f16(v: vec3<f16>) -> vec3<f16> {
    return strict_normalize4_f16(vec4(v, 0.0)).xyz;
}

fn strict_normalize2_f16(v: vec2<f16>) -> vec2<f16> {
    return strict_normalize4_f16(vec4(v, 0.0, 0.0)).xy;
}

fn strict_normalize4_f16(v: vec4<f16>) -> vec4<f16> {
    let n = _soft_normalize(
        _SoftVector(_soft_of_f16(v.x), _soft_of_f16(v.y), _soft_of_f16(v.z), _soft_of_f16(v.w)),
    );
    return vec4(_soft_to_f16(n.x), _soft_to_f16(n.y), _soft_to_f16(n.z), _soft_to_f16(n.w));
}
