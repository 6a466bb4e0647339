//! What each strict function should give, in f64, and how far off OpenCL allows it to be.

use std::cmp::Ordering;
use std::f64::consts::PI;

use crate::bound::Float;
use crate::bound::format::{frexp_exponent, power_of_two, two_sum};
use crate::math::standard::StandardFunction;
use crate::math::word::Word;

/// A reference is a function of a row of arguments.
pub type Reference = fn(&[f64]) -> f64;

/// Returns the ULPs that OpenCL's full profile allows. 0 means exact, or rounded to nearest.
pub fn ulps(function: StandardFunction, float: Word) -> f64 {
    use StandardFunction::*;
    let (single, half) = match function {
        Sqrt => (3.0, 1.5),
        Exp | Exp10 | Exp2 | Log | Log2 => (3.0, 2.0),
        Acos | Acosh | Asin | Asinh | Cos | Cosh | Cospi | Sin | Sinh | Sinpi => (4.0, 2.0),
        Acospi | Asinpi | Atan | Atanh | Atanpi | Tanh => (5.0, 2.0),
        Tan => (5.0, 2.5),
        Atan2 | Atan2pi | Tanpi => (6.0, 2.0),
        Pow | Pown | Powr | Rootn => (16.0, 4.0),
        // The caller adds one more for each component.
        Normalize => (2.0, 1.0),
        _ => (0.0, 0.0),
    };
    float.format().either(single, half)
}

/// Returns each scalar result of `function`, as the WGSL that gets it from the value `{r}` of the
/// call, and its reference. `{T}` stands for the float type.
///
/// A function with no strict form has no results here, and nor does [`normalize`].
pub fn results<T: Float>(function: StandardFunction) -> Vec<(&'static str, Reference)> {
    use StandardFunction::*;
    let only: Reference = match function {
        Acos => |args| args[0].acos(),
        // `std` computes these three from formulas, which hold only in part of the domain.
        Acosh => |args| {
            if args[0] < 1.0 {
                f64::NAN
            } else {
                args[0].acosh()
            }
        },
        Asinh => |args| args[0].abs().asinh().copysign(args[0]),
        Atanh => |args| args[0].abs().atanh().copysign(args[0]),
        Acospi => |args| args[0].acos() / PI,
        Asin => |args| args[0].asin(),
        Asinpi => |args| args[0].asin() / PI,
        Atan => |args| args[0].atan(),
        Atan2 => |args| args[0].atan2(args[1]),
        Atan2pi => |args| args[0].atan2(args[1]) / PI,
        Atanpi => |args| args[0].atan() / PI,
        Ceil => |args| args[0].ceil(),
        Cos => |args| args[0].cos(),
        Cosh => |args| args[0].cosh(),
        Cospi => |args| cospi(args[0]),
        Exp => |args| args[0].exp(),
        Exp10 => |args| 10f64.powf(args[0]),
        Exp2 => |args| args[0].exp2(),
        Fabs => |args| args[0].abs(),
        // f64 has over twice the bits, so rounding a difference twice does no harm.
        Fdim => |args| {
            if args[0] <= args[1] {
                0.0
            } else {
                args[0] - args[1]
            }
        },
        Floor => |args| args[0].floor(),
        Fma => |args| fma(args[0], args[1], args[2]),
        Fmax => |args| fmax(args[0], args[1]),
        Fmin => |args| -fmax(-args[0], -args[1]),
        Fmod => |args| args[0] % args[1],
        Fract => |args| fract::<T>(args[0]),
        // The clamp keeps the power finite and not zero, and is wide enough to change no result.
        Ldexp => |args| args[0] * args[1].clamp(-400.0, 400.0).exp2(),
        Log => |args| args[0].ln(),
        Log2 => |args| args[0].log2(),
        Nextafter => |args| nextafter::<T>(args[0], args[1]),
        Pow | Pown => |args| pow(args[0], args[1]),
        Powr => |args| powr(args[0], args[1]),
        Rint => |args| args[0].round_ties_even(),
        Rootn => |args| rootn(args[0], args[1]),
        Round => |args| args[0].round(),
        Sin => |args| args[0].sin(),
        Sinh => |args| args[0].sinh(),
        Sinpi => |args| sinpi(args[0]),
        Sqrt => |args| args[0].sqrt(),
        Tan => |args| args[0].tan(),
        Tanh => |args| args[0].tanh(),
        Tanpi => |args| sinpi(args[0]) / cospi(args[0]),
        Trunc => |args| args[0].trunc(),
        Frexp => {
            return vec![
                ("{r}.fract", |args| frexp(args[0]).0),
                ("{T}({r}.exp)", |args| frexp(args[0]).1),
            ];
        }
        Modf => {
            return vec![
                ("{r}.fract", |args| signed_fraction(args[0])),
                ("{r}.whole", |args| args[0].trunc()),
            ];
        }
        _ => return Vec::new(),
    };
    vec![("{r}", only)]
}

/// Returns one component of the direction of `vector`.
pub fn normalize(vector: &[f64], component: usize) -> f64 {
    if vector.iter().all(|&value| value == 0.0) {
        return vector[component];
    }
    // Beside an infinity, which counts as ±1, every finite component counts as zero.
    let has_infinity = vector.iter().any(|value| value.is_infinite());
    let scaled = |value: f64| {
        if value.is_infinite() {
            value.signum()
        } else if has_infinity {
            // The product keeps the sign, and keeps a NaN.
            0.0 * value
        } else {
            value
        }
    };
    let sum_of_squares: f64 = vector.iter().map(|&value| scaled(value).powi(2)).sum();
    scaled(vector[component]) / sum_of_squares.sqrt()
}

/// Returns what is left of `x` half turns after whole turns, from -1 to 1. It is exact, and
/// quicker than `%`.
fn half_turns(x: f64) -> f64 {
    x - 2.0 * (0.5 * x).round_ties_even()
}

fn sinpi(x: f64) -> f64 {
    let rest = half_turns(x);
    // Folding the angle into the first quadrant makes the sine of a whole number exactly zero.
    let sine = (PI * rest.abs().min(1.0 - rest.abs())).sin();
    // OpenCL gives such a zero the sign of the argument.
    let sign = if sine == 0.0 { x } else { rest };
    sine.copysign(sign)
}

fn cospi(x: f64) -> f64 {
    // As a sine, it is exactly zero at each half.
    (PI * (0.5 - half_turns(x).abs())).sin()
}

/// Rounds to odd, so that rounding again to a shorter type gives what rounding once would.
fn fma(x: f64, y: f64, z: f64) -> f64 {
    let (sum, lost) = two_sum(x * y, z);
    let is_odd = sum.to_bits() % 2 == 1;
    if is_odd {
        sum
    } else if lost > 0.0 {
        sum.next_up()
    } else if lost < 0.0 {
        sum.next_down()
    } else {
        sum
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

fn signed_fraction(x: f64) -> f64 {
    // `f64::fract` gives NaN for an infinity, and +0 for a negative whole number.
    let unsigned = if x.is_infinite() { 0.0 } else { x.fract() };
    unsigned.copysign(x)
}

fn fract<T: Float>(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() {
        signed_fraction(x)
    } else {
        // A tiny negative argument would otherwise round up to 1.
        (x - x.floor()).min(1.0 - T::ulp(1.0))
    }
}

/// Returns the fraction and the exponent. A subnormal f32 or f16 is normal as an f64.
fn frexp(x: f64) -> (f64, f64) {
    let exponent = if x.is_normal() { frexp_exponent(x) } else { 0 };
    (x / power_of_two(exponent), exponent.into())
}

fn nextafter<T: Float>(x: f64, y: f64) -> f64 {
    let format = Word::of::<T>().format();
    let next = match x.partial_cmp(&y) {
        None => return f64::NAN,
        Some(Ordering::Equal) => return y,
        Some(_) if x.is_infinite() => return format.max.copysign(x),
        Some(Ordering::Less) => format.round_up(x.next_up()),
        Some(Ordering::Greater) => format.round_down(x.next_down()),
    };
    if next == 0.0 { next.copysign(x) } else { next }
}

fn pow(x: f64, y: f64) -> f64 {
    // Some C libraries leave these two rules out for a signalling NaN.
    if x == 1.0 || y == 0.0 { 1.0 } else { x.powf(y) }
}

fn powr(x: f64, y: f64) -> f64 {
    // IEEE 754 defines it as `exp(y * ln(x))`, so it is NaN wherever that exponent is.
    if (y * x.ln()).is_nan() {
        f64::NAN
    } else {
        x.abs().powf(y)
    }
}

fn rootn(x: f64, n: f64) -> f64 {
    let root = x.abs().powf(n.recip());
    let is_odd = n % 2.0 != 0.0;
    if is_odd {
        root.copysign(x)
    } else if n == 0.0 || x < 0.0 {
        f64::NAN
    } else {
        root
    }
}

#[cfg(test)]
mod tests {
    use gputest_runtime::prelude::*;

    use super::*;
    use crate::math::standard::{self, EdgeRow};
    use crate::math::strict::library;

    fn reference_results<T: Float>(row: &EdgeRow) -> Vec<f64> {
        let float = Word::of::<T>();
        let arguments: Vec<f64> = row.arguments.iter().map(|value| value.get(float)).collect();
        let mut found = Vec::new();
        if row.function == StandardFunction::Normalize {
            for component in 0..arguments.len() {
                found.push(normalize(&arguments, component));
            }
        } else {
            for (_, reference) in results::<T>(row.function) {
                found.push(reference(&arguments));
            }
        }
        found
    }

    fn agree_with_the_table<T: Float>() {
        for row in library::functions().flat_map(standard::rows_of) {
            let found = reference_results::<T>(row);
            assert!(!found.is_empty(), "{row:?}");
            for (found, expected) in found.into_iter().zip(&row.results) {
                let found = T::nearest(found).widen();
                let expected = expected.get(Word::of::<T>());
                // As text, the two zeros differ and all NaNs are equal.
                assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{row:?}");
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
        let x = 1.0 + 2f32.powi(-12);
        let z = 2f32.powi(-80);
        let found = [z, -z].map(|z| fma(x.into(), x.into(), z.into()) as f32);
        assert_eq!(found, [x.mul_add(x, z), x.mul_add(x, -z)]);
        assert_ne!(found[0], found[1]);
    }
}
