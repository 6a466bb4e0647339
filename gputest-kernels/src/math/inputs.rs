//! Which arguments a function is tried on.

use std::f64::consts::{FRAC_PI_2, PI};

use gputest_runtime::prelude::*;

use super::format::power_of_two;
use super::scalar::Scalar;

/// How many inputs to try. Each choice includes the special values.
///
/// It can be a test's parameter, as in the example of [`Function`](super::Function):
/// `inputs = [Inputs::Sampled, Inputs::All]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
#[non_exhaustive]
pub enum Inputs {
    /// About 100 values for each argument: zeros, subnormals, ties, the ends of each range,
    /// infinities and NaN, many with their neighbours. Every pair is tried; with more arguments,
    /// random choices.
    Special,
    /// Also about 12,000 random rows, in which each argument takes every exponent.
    Sampled,
    /// As `Sampled`, with about 1,500,000 rows.
    Dense,
    /// Every value of the only argument: 2^16 in f16, and 2^32 in f32.
    All,
}

/// How many rows of samples `Inputs::Sampled` spreads over the exponents.
pub const SAMPLES: usize = 8192;

/// Special values and about `1.5 * samples` random rows, as one word for each scalar.
pub fn rows(takes: &[Scalar], samples: usize, rng: &mut Rng) -> Vec<u32> {
    let specials: Vec<_> = takes.iter().map(|&scalar| special(scalar)).collect();
    let mut words = match &specials[..] {
        [x] => x.clone(),
        [x, y] => x
            .iter()
            .flat_map(|&x| y.iter().flat_map(move |&y| [x, y]))
            .collect(),
        all => {
            let picks = all
                .iter()
                .cycle()
                .take(all.len() * (32768 / all.len().pow(2)).max(256));
            picks
                .map(|values| values[rng.below(values.len())])
                .collect()
        }
    };
    if samples > 0 {
        every_exponent(takes, samples, rng, &mut words);
        everyday(takes, samples / 2, rng, &mut words);
    }
    words
}

/// Gives each argument in turn each exponent. The others are as large, so that terms cancel; or
/// near 1, so that little overflows; or anything.
fn every_exponent(takes: &[Scalar], samples: usize, rng: &mut Rng, words: &mut Vec<u32>) {
    let float = takes
        .iter()
        .copied()
        .find(|scalar| scalar.is_float())
        .unwrap_or(Scalar::F32);
    let bias = float.format().bias;
    let exponents = -bias..=bias;
    let each = (samples / exponents.clone().count()).max(takes.len());
    for exponent in exponents {
        for turn in 0..each {
            let style = rng.below(4);
            for (at, &scalar) in takes.iter().enumerate() {
                let mut near = |centre: i32, reach: i32| {
                    centre - reach + rng.below(2 * reach as usize + 1) as i32
                };
                let own = match style {
                    _ if at == turn % takes.len() => exponent,
                    0 => near(exponent, 2).clamp(-bias, bias),
                    1 => near(0, bias),
                    _ => near(0, 4),
                };
                words.push(draw(scalar, own, bias, rng));
            }
        }
    }
}

/// Most floats are huge or tiny, while most of what a function does happens between.
fn everyday(takes: &[Scalar], rows: usize, rng: &mut Rng, words: &mut Vec<u32>) {
    let ranges = [-1.0..1.0, 0.0..2.0, -4.0..4.0, -16.0..16.0, -128.0..128.0];
    for range in ranges.iter().cycle().take(rows) {
        words.extend(takes.iter().map(|scalar| match scalar {
            Scalar::Bool => rng.below(2) as u32,
            _ => scalar.encode(rng.uniform(range.clone())),
        }));
    }
}

/// A float with this exponent, where `-bias` means subnormal; or an integer of any size.
fn draw(scalar: Scalar, exponent: i32, bias: i32, rng: &mut Rng) -> u32 {
    let bits = rng.bits() as u32;
    let negative = rng.below(2) == 1;
    match scalar {
        Scalar::Bool => bits & 1,
        Scalar::U32 if negative => bits,
        Scalar::U32 => bits >> rng.below(32),
        // An integer beside a float is mostly an exponent.
        Scalar::I32 if negative => (rng.below(4 * bias as usize) as i32 - 2 * bias).cast_unsigned(),
        Scalar::I32 => (bits.cast_signed() >> rng.below(32)).cast_unsigned(),
        Scalar::F32 | Scalar::F16 | Scalar::F16Bits => {
            let width = scalar.format().fraction_bits;
            let mut fraction = bits >> (32 - width);
            if exponent == -bias {
                fraction >>= rng.below(width as usize);
            } else if rng.below(4) == 0 {
                // Short fractions make integers, ties and exact results.
                fraction &= u32::MAX << rng.below(width as usize + 1);
            }
            let sign = if negative { scalar.encode(-0.0) } else { 0 };
            sign | (exponent + bias).cast_unsigned() << width | fraction
        }
    }
}

fn special(scalar: Scalar) -> Vec<u32> {
    let mut words = match scalar {
        Scalar::Bool => vec![0, 1],
        Scalar::I32 | Scalar::U32 => {
            // About each format's bias, precision and range.
            let edges = [
                1u32,
                3,
                15,
                24,
                127,
                149,
                254,
                2048,
                65504,
                65520,
                1 << 24,
                1 << 31,
            ];
            let near = edges
                .into_iter()
                .flat_map(|edge| [edge - 1, edge, edge + 1]);
            near.flat_map(|word| [word, word.wrapping_neg()]).collect()
        }
        Scalar::F32 | Scalar::F16 | Scalar::F16Bits => special_floats(scalar),
    };
    words.sort_unstable();
    words.dedup();
    words
}

fn special_floats(scalar: Scalar) -> Vec<u32> {
    let format = scalar.format();
    let (normal, max) = (format.least_normal, format.max);
    let (tiniest, integral) = (normal * format.epsilon, 1.0 / format.epsilon);
    let with_neighbours = [
        [tiniest, normal, 1.0 / normal, max],
        [0.5, 1.0, 2.0, integral],
        [FRAC_PI_2, PI, power_of_two(31), power_of_two(32)],
    ];
    let alone = [
        [
            normal / 2.0,
            power_of_two(-30),
            0.25,
            1.5,
            2.5,
            3.0,
            3.5,
            100.0,
        ],
        [
            1000.0,
            65504.0,
            65520.0,
            max.sqrt(),
            max.ln(),
            power_of_two(-14),
            f64::INFINITY,
            f64::NAN,
        ],
    ];
    let fitting = with_neighbours.as_flattened().iter().filter(|&&x| x <= max);
    let near = fitting
        .map(|&x| scalar.encode(x))
        .flat_map(|word| [word - 1, word, word + 1]);
    let magnitudes = near.chain(alone.as_flattened().iter().map(|&x| scalar.encode(x)));
    magnitudes
        .flat_map(|word| [word, word | scalar.encode(-0.0)])
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_argument_takes_every_exponent() {
        for (float, exponents) in [(Scalar::F32, 256), (Scalar::F16, 32)] {
            for arguments in [1, 2, 3, 32] {
                let words = rows(&vec![float; arguments], SAMPLES / 8, &mut Rng::new(1));
                for argument in 0..arguments {
                    let own = words.iter().skip(argument).step_by(arguments);
                    let exponent = |word: &u32| (word >> float.format().fraction_bits) % exponents;
                    assert_eq!(
                        own.map(exponent).collect::<BTreeSet<_>>().len() as u32,
                        exponents
                    );
                }
            }
        }
    }
}
