
// exp(-v) itself overflows below -88, and WGSL then allows any result.
fn sigmoid(v: f32) -> f32 {
    let small: f32 = exp(-abs(v));
    return select(small, 1.0, v >= 0.0) / (1.0 + small);
}

// A driver may divide two exponentials, which overflow. At 10, the result is 1 in f32.
fn saturating_tanh(v: f32) -> f32 {
    return tanh(clamp(v, -10.0, 10.0));
}

// Formula 7.1.26 of Abramowitz and Stegun, which is off by at most 1.5e-7.
fn erf(v: f32) -> f32 {
    let size: f32 = min(abs(v), 6.0);
    let t: f32 = 1.0 / (1.0 + 0.3275911 * size);
    let high: f32 = 1.421413741 + t * (-1.453152027 + t * 1.061405429);
    let polynomial: f32 = t * (0.254829592 + t * (-0.284496736 + t * high));
    return sign(v) * (1.0 - polynomial * exp(-size * size));
}

// WGSL bounds the error of sin and cos only between -pi and pi.
fn within_a_turn(angle: f32) -> f32 {
    let tau: f32 = 6.283185307179586;
    let turns: f32 = angle * (1.0 / tau);
    return (turns - round(turns)) * tau;
}
