//! What each strict function should give, in f64, and how far off OpenCL allows it to be.

use std::cmp::Ordering;
use std::f64::consts::PI;

use crate::math::format::{frexp_exponent, power_of_two, two_sum};
use crate::math::scalar::{Float, Scalar};
use crate::math::standard::StandardFunction;

/// A function of a row of arguments.
pub type Reference = fn(&[f64]) -> f64;

/// The ULPs of OpenCL's full profile. 0 is exact, or rounded to nearest.
pub fn ulps(function: StandardFunction, float: Scalar) -> f64 {
    use StandardFunction::*;
    let (single, half) = match function {
        Sqrt => (3.0, 1.5),
        Exp | Exp10 | Exp2 | Log | Log2 => (3.0, 2.0),
        Acos | Acosh | Asin | Asinh | Cos | Cosh | Cospi | Sin | Sinh | Sinpi => (4.0, 2.0),
        Acospi | Asinpi | Atan | Atanh | Atanpi | Tanh => (5.0, 2.0),
        Tan => (5.0, 2.5),
        Atan2 | Atan2pi | Tanpi => (6.0, 2.0),
        Pow | Pown | Powr | Rootn => (16.0, 4.0),
        // And one more for each component.
        Normalize => (2.0, 1.0),
        _ => (0.0, 0.0),
    };
    float.format().either(single, half)
}

/// Each scalar result of `function`: how WGSL gets it from the value `{r}`, and its reference.
/// A function with no strict form has none, and `normalize` is [apart](normalize).
pub fn results<T: Float>(function: StandardFunction) -> Vec<(&'static str, Reference)> {
    use StandardFunction::*;
    let only: Reference = match function {
        Acos => |a| a[0].acos(),
        // `std` works these three from formulas, which hold only in part of the domain.
        Acosh => |a| if a[0] < 1.0 { f64::NAN } else { a[0].acosh() },
        Asinh => |a| a[0].abs().asinh().copysign(a[0]),
        Atanh => |a| a[0].abs().atanh().copysign(a[0]),
        Acospi => |a| a[0].acos() / PI,
        Asin => |a| a[0].asin(),
        Asinpi => |a| a[0].asin() / PI,
        Atan => |a| a[0].atan(),
        Atan2 => |a| a[0].atan2(a[1]),
        Atan2pi => |a| a[0].atan2(a[1]) / PI,
        Atanpi => |a| a[0].atan() / PI,
        Ceil => |a| a[0].ceil(),
        Cos => |a| a[0].cos(),
        Cosh => |a| a[0].cosh(),
        Cospi => |a| cospi(a[0]),
        Exp => |a| a[0].exp(),
        Exp10 => |a| 10f64.powf(a[0]),
        Exp2 => |a| a[0].exp2(),
        Fabs => |a| a[0].abs(),
        // f64 has over twice the bits, so rounding a difference twice does no harm.
        Fdim => |a| if a[0] <= a[1] { 0.0 } else { a[0] - a[1] },
        Floor => |a| a[0].floor(),
        Fma => |a| fma(a[0], a[1], a[2]),
        Fmax => |a| fmax(a[0], a[1]),
        Fmin => |a| -fmax(-a[0], -a[1]),
        Fmod => |a| a[0] % a[1],
        Fract => |a| fract::<T>(a[0]),
        Ldexp => |a| a[0] * a[1].clamp(-400.0, 400.0).exp2(),
        Log => |a| a[0].ln(),
        Log2 => |a| a[0].log2(),
        Nextafter => |a| nextafter::<T>(a[0], a[1]),
        Pow | Pown => |a| pow(a[0], a[1]),
        Powr => |a| powr(a[0], a[1]),
        Rint => |a| a[0].round_ties_even(),
        Rootn => |a| rootn(a[0], a[1]),
        Round => |a| a[0].round(),
        Sin => |a| a[0].sin(),
        Sinh => |a| a[0].sinh(),
        Sinpi => |a| sinpi(a[0]),
        Sqrt => |a| a[0].sqrt(),
        Tan => |a| a[0].tan(),
        Tanh => |a| a[0].tanh(),
        Tanpi => |a| sinpi(a[0]) / cospi(a[0]),
        Trunc => |a| a[0].trunc(),
        Frexp => {
            return vec![
                ("{r}.fract", |a| frexp(a[0]).0),
                ("{T}({r}.exp)", |a| frexp(a[0]).1),
            ];
        }
        Modf => {
            return vec![
                ("{r}.fract", |a| fraction(a[0])),
                ("{r}.whole", |a| a[0].trunc()),
            ];
        }
        _ => return Vec::new(),
    };
    vec![("{r}", only)]
}

/// One component of the direction of `vector`.
pub fn normalize(vector: &[f64], component: usize) -> f64 {
    if vector.iter().all(|&x| x == 0.0) {
        return vector[component];
    }
    let infinite = vector.iter().any(|x| x.is_infinite());
    let scaled = |x: f64| match x {
        _ if x.is_infinite() => x.signum(),
        _ if infinite => 0.0 * x,
        _ => x,
    };
    scaled(vector[component])
        / vector
            .iter()
            .map(|&x| scaled(x).powi(2))
            .sum::<f64>()
            .sqrt()
}

/// What is left of `x` after whole turns, from -1 to 1. It is exact, and quicker than `%`.
fn half_turns(x: f64) -> f64 {
    x - 2.0 * (0.5 * x).round_ties_even()
}

fn sinpi(x: f64) -> f64 {
    let rest = half_turns(x);
    let sine = (PI * rest.abs().min(1.0 - rest.abs())).sin();
    sine.copysign(if sine == 0.0 { x } else { rest })
}

fn cospi(x: f64) -> f64 {
    (PI * (0.5 - half_turns(x).abs())).sin()
}

/// Rounds to odd, so that rounding again to a shorter type gives what rounding once would.
fn fma(x: f64, y: f64, z: f64) -> f64 {
    let (sum, lost) = two_sum(x * y, z);
    match lost {
        _ if sum.to_bits() % 2 == 1 => sum,
        _ if lost > 0.0 => sum.next_up(),
        _ if lost < 0.0 => sum.next_down(),
        _ => sum,
    }
}

/// No standard orders the zeros here. The strict functions put -0 under +0.
fn fmax(x: f64, y: f64) -> f64 {
    if x.is_nan() || (!y.is_nan() && x.total_cmp(&y).is_lt()) {
        y
    } else {
        x
    }
}

fn fraction(x: f64) -> f64 {
    (if x.is_infinite() { 0.0 } else { x.fract() }).copysign(x)
}

fn fract<T: Float>(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() {
        fraction(x)
    } else {
        (x - x.floor()).min(1.0 - T::ulp(1.0))
    }
}

fn frexp(x: f64) -> (f64, f64) {
    let exponent = if x.is_normal() { frexp_exponent(x) } else { 0 };
    (x / power_of_two(exponent), exponent.into())
}

fn nextafter<T: Float>(x: f64, y: f64) -> f64 {
    let format = Scalar::of::<T>().format();
    let next = match x.partial_cmp(&y) {
        None => return f64::NAN,
        Some(Ordering::Equal) => return y,
        Some(_) if x.is_infinite() => return format.max.copysign(x),
        Some(Ordering::Less) => format.round_up(x.next_up()),
        Some(Ordering::Greater) => format.round_down(x.next_down()),
    };
    if next == 0.0 { next.copysign(x) } else { next }
}

/// Some C libraries leave these two rules out for a signalling NaN.
fn pow(x: f64, y: f64) -> f64 {
    if x == 1.0 || y == 0.0 { 1.0 } else { x.powf(y) }
}

fn powr(x: f64, y: f64) -> f64 {
    if (y * x.ln()).is_nan() {
        f64::NAN
    } else {
        x.abs().powf(y)
    }
}

fn rootn(x: f64, n: f64) -> f64 {
    let (root, odd) = (x.abs().powf(n.recip()), n % 2.0 != 0.0);
    match root {
        _ if odd => root.copysign(x),
        _ if n == 0.0 || x < 0.0 => f64::NAN,
        _ => root,
    }
}

#[cfg(test)]
mod tests {
    use gputest_runtime::prelude::*;

    use super::*;

    fn agree_with_the_table<T: Float>() {
        for row in crate::math::strict::library::functions().flat_map(StandardFunction::rows) {
            let arguments = Vec::from_iter(row.arguments.iter().map(|x| x.get(Scalar::of::<T>())));
            let found: Vec<_> = match row.function {
                StandardFunction::Normalize => (0..arguments.len())
                    .map(|at| normalize(&arguments, at))
                    .collect(),
                function => results::<T>(function)
                    .iter()
                    .map(|(_, of)| of(&arguments))
                    .collect(),
            };
            assert!(!found.is_empty(), "{row:?}");
            for (found, expected) in found.into_iter().zip(&row.results) {
                let both = [T::nearest(found).widen(), expected.get(Scalar::of::<T>())];
                assert_eq!(
                    format!("{:?}", both[0]),
                    format!("{:?}", both[1]),
                    "{row:?}"
                );
            }
        }
    }

    #[test]
    fn the_references_give_every_prescribed_result() {
        agree_with_the_table::<f32>();
        agree_with_the_table::<f16>();
    }

    #[test]
    fn fma_is_rounded_once() {
        // The product is a tie in f32, and z is too small to show in f64.
        let (x, z) = (1.0 + 2f32.powi(-12), 2f32.powi(-80));
        let found = [z, -z].map(|z| fma(x.into(), x.into(), z.into()) as f32);
        assert_eq!(found, [x.mul_add(x, z), x.mul_add(x, -z)]);
        assert_ne!(found[0], found[1]);
    }
}
