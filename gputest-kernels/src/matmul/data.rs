//! The two kinds of input on which a product is judged.

use gputest_runtime::prelude::*;

use super::format::Format;
use super::parallel;
use crate::tensor;

/// The values that one thread draws at a time, with a generator of their own.
const BATCH: usize = 1 << 20;

/// The magnitude that integers keep within, where their format does not decide it.
pub const SMALL: usize = 4;

/// The usual range of reals. Long sums of centred terms shrink below their own worst-case bound.
pub const OFF_CENTRE: [f32; 2] = [-0.5, 1.0];

/// What a tensor is filled with. No value is subnormal in f16, since a device may flush those.
#[derive(Clone, Copy, Debug)]
pub enum Data {
    /// Reals, which show lost precision. Quantized blocks take every pattern of bits.
    Reals,
    /// Integers other than zero, which show one dropped term in a sum of any length.
    Integers {
        /// Their largest magnitude, unless they are quantized.
        largest: usize,
    },
}

/// The largest magnitude among a format's [`Data::Integers`] of up to [`SMALL`].
pub fn largest_integer(format: Format) -> usize {
    match format {
        Format::F32 | Format::F16 | Format::Bf16 => SMALL,
        Format::Q4_0 => 8,
        Format::Q8_0 => 128,
        Format::Q4K => 3 * 15 + 3,
        Format::Q6K => 3 * 32,
    }
}

/// The bytes of `len` values. Unless they are quantized, reals lie in `range`, and integers have the
/// signs that it has.
pub fn draw(rng: &mut Rng, format: Format, data: Data, range: [f32; 2], len: usize) -> Vec<u8> {
    let size = |len: usize| len / format.block_len() * format.block_bytes();
    let mut bytes = vec![0; size(len)];
    let batches = bytes
        .chunks_mut(size(BATCH))
        .map(|batch| (batch, Rng::new(rng.bits())));
    parallel::for_each(batches.collect(), |(batch, mut rng)| match format {
        Format::F32 => fill_numbers::<f32>(&mut rng, data, range, batch),
        Format::F16 => fill_numbers::<f16>(&mut rng, data, range, batch),
        Format::Bf16 => fill_numbers::<bf16>(&mut rng, data, range, batch),
        _ => fill_blocks(&mut rng, format, data, batch),
    });
    bytes
}

fn fill_numbers<T: Number>(rng: &mut Rng, data: Data, range: [f32; 2], bytes: &mut [u8]) {
    let [low, high] = range.map(f64::from);
    // `normal` makes a tiny value positive, so a negative range is drawn as its mirror image.
    let (mirror, range) = if high > 0.0 {
        (1.0, low..high)
    } else {
        (-1.0, -high..-low)
    };
    for element in bytes.chunks_exact_mut(size_of::<T>()) {
        let value = match data {
            Data::Reals => rng.uniform(range.clone()),
            Data::Integers { largest } => {
                let magnitude = (rng.below(largest) + 1) as f64;
                if range.start < 0.0 {
                    magnitude * sign(rng)
                } else {
                    magnitude
                }
            }
        };
        let value = T::nearest(mirror * tensor::normal::<f64>(value));
        element.copy_from_slice(bytemuck::bytes_of(&value));
    }
}

fn sign(rng: &mut Rng) -> f64 {
    [1.0, -1.0][rng.below(2)]
}

fn fill_blocks(rng: &mut Rng, format: Format, data: Data, bytes: &mut [u8]) {
    for run in bytes.chunks_mut(8) {
        run.copy_from_slice(&rng.bits().to_le_bytes()[..run.len()]);
    }
    let scales: &[usize] = match format {
        Format::Q4K => &[0, 2],
        Format::Q6K => &[208],
        _ => &[0],
    };
    let mut values = vec![0.0; format.block_len()];
    for block in bytes.chunks_exact_mut(format.block_bytes()) {
        let set = |block: &mut [u8], at: usize, scale: f64| {
            block[at..at + 2].copy_from_slice(&f16::nearest(scale).to_le_bytes());
        };
        if let Data::Integers { .. } = data {
            make_small_and_nonzero(format, block);
            // Opposite signs, so that q4_K's minimum cannot cancel a value.
            let d = sign(rng);
            std::iter::zip(scales, [d, -d]).for_each(|(&at, scale)| set(block, at, scale));
            continue;
        }
        // From 1/16, every value is a multiple of f16's smallest normal number, and f32 holds it.
        scales
            .iter()
            .for_each(|&at| set(block, at, rng.uniform(0.0625..0.25)));
        format.decode(block, &mut values);
        if values.iter().sum::<f64>() < 0.0 {
            scales.iter().for_each(|&at| block[at + 1] ^= 0x80);
        }
    }
}

/// Keeps a block's integers within [`largest_integer`], and off zero.
fn make_small_and_nonzero(format: Format, block: &mut [u8]) {
    let change = |bytes: &mut [u8], to: fn(u8) -> u8| bytes.iter_mut().for_each(|x| *x = to(*x));
    fn without<const NIBBLE: u8>(byte: u8) -> u8 {
        byte | u8::from(byte % 16 == NIBBLE) | u8::from(byte / 16 == NIBBLE) << 4
    }
    match format {
        Format::Q4_0 => change(&mut block[2..], without::<8>),
        Format::Q8_0 => change(&mut block[2..], |byte| byte.max(1)),
        Format::Q4K => {
            change(&mut block[4..12], |byte| 1 + byte % 3);
            change(&mut block[12..16], |byte| without::<0>(byte & 0x33));
        }
        Format::Q6K => {
            change(&mut block[..128], without::<0>);
            change(&mut block[192..208], |byte| {
                [1_i8, 2, 3, -3][usize::from(byte % 4)].cast_unsigned()
            });
        }
        Format::F32 | Format::F16 | Format::Bf16 => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(format: Format, data: Data) -> Vec<f64> {
        let mut values = vec![0.0; 1 << 16];
        format.decode(
            &draw(&mut Rng::new(1), format, data, OFF_CENTRE, values.len()),
            &mut values,
        );
        values
    }

    #[test]
    fn integers_are_never_zero_and_reach_their_bound() {
        for format in Format::ALL {
            let values = values(format, Data::Integers { largest: SMALL });
            assert!(
                values.iter().all(|&x| x != 0.0 && x.fract() == 0.0),
                "{format:?}"
            );
            let largest = values.iter().fold(0.0, |most, x| x.abs().max(most)) as usize;
            let bound = largest_integer(format);
            assert!(
                largest <= bound && largest > bound * 9 / 10,
                "{format:?} reaches {largest}"
            );
        }
    }

    #[test]
    fn a_range_holds_the_reals_and_decides_the_signs_of_integers() {
        for [low, high] in [[0.0, 1.0], [-0.0625, 0.0], [100.0, 101.0]] {
            let drawn = |data| {
                let bytes = draw(&mut Rng::new(1), Format::F32, data, [low, high], 1 << 16);
                Vec::from_iter(
                    bytes
                        .as_chunks()
                        .0
                        .iter()
                        .map(|bytes| f32::from_le_bytes(*bytes)),
                )
            };
            let reals = drawn(Data::Reals);
            assert!(
                reals.iter().all(|x| (low..=high).contains(x)),
                "{low} to {high}"
            );
            assert!(reals.iter().any(|x| x - low < 0.01) && reals.iter().any(|x| high - x < 0.01));
            let integers = drawn(Data::Integers { largest: SMALL });
            assert!(
                integers.iter().all(|x| x * (low + high) > 0.0),
                "{low} to {high}"
            );
        }
    }

    #[test]
    fn reals_are_off_centre_and_in_the_normal_range_of_f16() {
        let normal = f16::MIN_POSITIVE.widen()..f16::MAX.widen();
        for format in Format::ALL {
            let values = values(format, Data::Reals);
            let fits =
                |&x: &f64| x == 0.0 || (normal.contains(&x.abs()) && f64::from(x as f32) == x);
            assert!(values.iter().all(fits), "{format:?}");
            let magnitude: f64 = values.iter().map(|x| x.abs()).sum();
            assert!(values.iter().sum::<f64>() > 0.04 * magnitude, "{format:?}");
        }
    }
}
