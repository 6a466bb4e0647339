//! Chooses the arguments that a function is tried on.

use std::f64::consts::{FRAC_PI_2, PI};

use gputest_runtime::prelude::*;

use super::word::Word;
use crate::bound::format::power_of_two;

/// This says how many inputs to try. Each choice includes the special values.
///
/// It can be a test's parameter, as in the example of [`Function`](super::Function):
/// `inputs = [Inputs::Sampled, Inputs::All]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
#[non_exhaustive]
pub enum Inputs {
    /// This tries about 100 values for each argument: zeros, subnormals, ties, the ends of each
    /// range, infinities and NaN, many with their neighbours. With two arguments it tries every
    /// pair, and with more it tries random combinations.
    Special,
    /// This adds about 12,000 random rows, in which each argument takes every exponent.
    Sampled,
    /// This is like `Sampled`, with about 1,500,000 rows.
    Dense,
    /// This tries every value of the only argument: 2^16 in f16, and 2^32 in f32.
    All,
}

/// `Inputs::Sampled` spreads this many rows over the exponents.
pub const SAMPLES: usize = 8192;

/// Returns special values and about `1.5 * samples` random rows, as one word for each scalar.
pub fn rows(argument_types: &[Word], samples: usize, rng: &mut Rng) -> Vec<u32> {
    let mut words = special_rows(argument_types, rng);
    if samples > 0 {
        add_every_exponent(argument_types, samples, rng, &mut words);
        add_moderate_values(argument_types, samples / 2, rng, &mut words);
    }
    words
}

/// Combines the special values of each argument into rows.
fn special_rows(argument_types: &[Word], rng: &mut Rng) -> Vec<u32> {
    let specials: Vec<Vec<u32>> = argument_types.iter().copied().map(special_values).collect();
    let mut words = Vec::new();
    match &specials[..] {
        [only] => words.extend(only),
        [firsts, seconds] => {
            for &first in firsts {
                for &second in seconds {
                    words.extend([first, second]);
                }
            }
        }
        // There are too many combinations to try, and a longer row costs more to judge.
        _ => {
            let row_count = (32768 / specials.len().pow(2)).max(256);
            for _ in 0..row_count {
                for values in &specials {
                    words.push(values[rng.below(values.len())]);
                }
            }
        }
    }
    words
}

/// Adds rows in which each argument in turn has each exponent.
fn add_every_exponent(
    argument_types: &[Word],
    samples: usize,
    rng: &mut Rng,
    words: &mut Vec<u32>,
) {
    let bias = match argument_types.iter().find(|word| word.is_float()) {
        Some(float) => float.format().bias,
        None => Word::F32.format().bias,
    };
    let exponents = -bias..=bias;
    // Every argument must get a turn, however few samples there are.
    let rows_per_exponent = (samples / exponents.clone().count()).max(argument_types.len());
    for exponent in exponents {
        for turn in 0..rows_per_exponent {
            let chosen_argument = turn % argument_types.len();
            let style = rng.below(4);
            for (index, &argument_type) in argument_types.iter().enumerate() {
                let own_exponent = if index == chosen_argument {
                    exponent
                } else {
                    match style {
                        // Arguments of about the same size make terms cancel.
                        0 => random_near(exponent, 2, rng).clamp(-bias, bias),
                        1 => random_near(0, bias, rng),
                        // With the other arguments near 1, few results overflow.
                        _ => random_near(0, 4, rng),
                    }
                };
                words.push(random_word(argument_type, own_exponent, bias, rng));
            }
        }
    }
}

/// Returns an integer that is at most `reach` away from `centre`.
fn random_near(centre: i32, reach: i32, rng: &mut Rng) -> i32 {
    centre - reach + rng.below(2 * reach as usize + 1) as i32
}

/// Adds rows of moderate values. Most floats are huge or tiny, while most of what a function does
/// happens between.
fn add_moderate_values(
    argument_types: &[Word],
    row_count: usize,
    rng: &mut Rng,
    words: &mut Vec<u32>,
) {
    let ranges = [-1.0..1.0, 0.0..2.0, -4.0..4.0, -16.0..16.0, -128.0..128.0];
    for range in ranges.iter().cycle().take(row_count) {
        for &argument_type in argument_types {
            if argument_type == Word::Bool {
                words.push(rng.below(2) as u32);
            } else {
                words.push(argument_type.encode(rng.uniform(range.clone())));
            }
        }
    }
}

/// Returns a float with this exponent, where `-bias` means subnormal, or an integer of any size.
fn random_word(word: Word, exponent: i32, bias: i32, rng: &mut Rng) -> u32 {
    let bits = rng.bits() as u32;
    // This chooses the sign of a float, and between two distributions for an integer.
    let coin = rng.below(2) == 1;
    match word {
        Word::Bool => bits & 1,
        Word::U32 if coin => bits,
        // Without the shift, nearly every integer would be huge.
        Word::U32 => bits >> rng.below(32),
        // An integer beside a float is mostly an exponent.
        Word::I32 if coin => (rng.below(4 * bias as usize) as i32 - 2 * bias).cast_unsigned(),
        Word::I32 => (bits.cast_signed() >> rng.below(32)).cast_unsigned(),
        Word::F32 | Word::F16 | Word::F16Bits => {
            let fraction_bits = word.format().fraction_bits;
            let mut fraction = bits >> (32 - fraction_bits);
            if exponent == -bias {
                // A subnormal's size lies in its fraction, so this reaches the smallest ones too.
                fraction >>= rng.below(fraction_bits as usize);
            } else if rng.below(4) == 0 {
                // Short fractions make integers, ties and exact results.
                fraction &= u32::MAX << rng.below(fraction_bits as usize + 1);
            }
            let sign = if coin { word.encode(-0.0) } else { 0 };
            let biased_exponent = (exponent + bias).cast_unsigned();
            sign | (biased_exponent << fraction_bits) | fraction
        }
    }
}

fn special_values(word: Word) -> Vec<u32> {
    let mut values = match word {
        Word::Bool => vec![0, 1],
        Word::I32 | Word::U32 => special_integers(),
        Word::F32 | Word::F16 | Word::F16Bits => special_floats(word),
    };
    values.sort_unstable();
    values.dedup();
    values
}

fn special_integers() -> Vec<u32> {
    // These lie at the bias, the precision and the range of each float format.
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
    let mut values = Vec::new();
    for edge in edges {
        for value in [edge - 1, edge, edge + 1] {
            values.extend([value, value.wrapping_neg()]);
        }
    }
    values
}

fn special_floats(float: Word) -> Vec<u32> {
    let format = float.format();
    let least_subnormal = format.least_normal * format.epsilon;
    // From here on, every float is a whole number.
    let first_without_fraction = 1.0 / format.epsilon;
    let with_neighbours = [
        // Its lower neighbour is zero.
        least_subnormal,
        format.least_normal,
        1.0 / format.least_normal,
        // Its upper neighbour is infinity.
        format.max,
        0.5,
        1.0,
        2.0,
        first_without_fraction,
        FRAC_PI_2,
        PI,
        // Conversions to integers saturate at these.
        power_of_two(31),
        power_of_two(32),
    ];
    let alone = [
        format.least_normal / 2.0,
        power_of_two(-30),
        0.25,
        1.5,
        2.5,
        3.0,
        3.5,
        100.0,
        1000.0,
        // These are the largest f16, the tie above it, and the least normal f16.
        65504.0,
        65520.0,
        power_of_two(-14),
        // A square and an exponential start to overflow at these.
        format.max.sqrt(),
        format.max.ln(),
        f64::INFINITY,
        f64::NAN,
    ];

    let mut magnitudes = Vec::new();
    for value in with_neighbours {
        // An f16 cannot hold all of them.
        if value <= format.max {
            let bits = float.encode(value);
            magnitudes.extend([bits - 1, bits, bits + 1]);
        }
    }
    for value in alone {
        magnitudes.push(float.encode(value));
    }

    let sign = float.encode(-0.0);
    let mut values = Vec::new();
    for magnitude in magnitudes {
        values.extend([magnitude, magnitude | sign]);
    }
    values
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_argument_takes_every_exponent() {
        for (float, exponent_count) in [(Word::F32, 256), (Word::F16, 32)] {
            for arguments in [1, 2, 3, 32] {
                let words = rows(&vec![float; arguments], SAMPLES / 8, &mut Rng::new(1));
                for argument in 0..arguments {
                    let mut exponents = BTreeSet::new();
                    for row in words.chunks(arguments) {
                        let sign_and_exponent = row[argument] >> float.format().fraction_bits;
                        exponents.insert(sign_and_exponent % exponent_count);
                    }
                    assert_eq!(exponents.len() as u32, exponent_count);
                }
            }
        }
    }
}
