//! The two kinds of input on which a product is judged.

use gputest_runtime::prelude::*;
use rayon::prelude::*;

use crate::param::with_type;
use crate::tensor::{self, ElementType, Layout, Quantized, Tensor};

/// The values that one thread draws at a time, with a generator of their own.
const VALUES_PER_GENERATOR: usize = 1 << 20;

/// The magnitude that integers keep within, where their format does not decide it.
pub const SMALL_INTEGER: usize = 4;

/// The usual range of reals. Long sums of centred terms shrink below their own worst-case bound.
pub const OFF_CENTRE: [f32; 2] = [-0.5, 1.0];

/// What a tensor is filled with. No value is subnormal in f16, since a device may flush those.
#[derive(Clone, Copy, Debug)]
pub enum Fill {
    /// Reals, which show lost precision. Quantized blocks take every pattern of bits.
    Reals,
    /// Integers other than zero, which show one dropped term in a sum of any length.
    Integers {
        /// Their largest magnitude, unless they are quantized.
        largest: usize,
    },
}

/// The largest magnitude among a type's [`Fill::Integers`] of up to [`SMALL_INTEGER`].
pub fn largest_integer(element: ElementType) -> usize {
    match element {
        ElementType::Scalar(_) => SMALL_INTEGER,
        ElementType::Quantized(Quantized::Q4_0) => 8,
        ElementType::Quantized(Quantized::Q8_0) => 128,
        ElementType::Quantized(Quantized::Q4K) => 3 * 15 + 3,
        ElementType::Quantized(Quantized::Q6K) => 3 * 32,
    }
}

/// Draws a tensor with a dense `layout`. Unless they are quantized, reals lie in `range`, and
/// integers have the signs that it has.
pub fn draw(rng: &mut Rng, layout: Layout, fill: Fill, range: [f32; 2]) -> Tensor {
    let mut tensor = Tensor::new(layout);
    let part_bytes = layout.element.bytes(VALUES_PER_GENERATOR);
    // The generators are seeded in order, so that the data does not depend on the threads.
    let mut parts = Vec::new();
    for part in tensor.bytes_mut().chunks_mut(part_bytes) {
        parts.push((part, Rng::new(rng.bits())));
    }
    // Even for one part, rayon would start a thread for each core.
    if let [(part, rng)] = parts.as_mut_slice() {
        fill_part(rng, layout.element, fill, range, part);
    } else {
        parts.into_par_iter().for_each(|(part, mut rng)| {
            fill_part(&mut rng, layout.element, fill, range, part);
        });
    }
    tensor
}

fn fill_part(rng: &mut Rng, element: ElementType, fill: Fill, range: [f32; 2], bytes: &mut [u8]) {
    match element {
        ElementType::Scalar(scalar) => {
            with_type!(scalar, T => fill_numbers::<T>(rng, fill, range, bytes));
        }
        ElementType::Quantized(format) => fill_blocks(rng, format, fill, bytes),
    }
}

fn fill_numbers<T: Number>(rng: &mut Rng, fill: Fill, range: [f32; 2], bytes: &mut [u8]) {
    let low = f64::from(range[0]);
    let high = f64::from(range[1]);
    // `normal` makes a tiny value positive, so a negative range is drawn as its mirror image.
    let reaches_above_zero = high > 0.0;
    let mirror = if reaches_above_zero { 1.0 } else { -1.0 };
    let range = if reaches_above_zero {
        low..high
    } else {
        -high..-low
    };
    for element in bytes.chunks_exact_mut(size_of::<T>()) {
        let value = match fill {
            Fill::Reals => rng.uniform(range.clone()),
            Fill::Integers { largest } => {
                let magnitude = (rng.below(largest) + 1) as f64;
                if range.start < 0.0 {
                    magnitude * random_sign(rng)
                } else {
                    magnitude
                }
            }
        };
        let value = T::nearest(mirror * tensor::normal(value));
        element.copy_from_slice(bytemuck::bytes_of(&value));
    }
}

fn random_sign(rng: &mut Rng) -> f64 {
    [1.0, -1.0][rng.below(2)]
}

fn fill_blocks(rng: &mut Rng, format: Quantized, fill: Fill, bytes: &mut [u8]) {
    // Any bits are a valid block, but for its f16 scales, which are replaced below.
    for run in bytes.chunks_mut(8) {
        run.copy_from_slice(&rng.bits().to_le_bytes()[..run.len()]);
    }
    let scale_offsets: &[usize] = match format {
        Quantized::Q4K => &[0, 2],
        Quantized::Q6K => &[208],
        Quantized::Q4_0 | Quantized::Q8_0 => &[0],
    };
    let mut values = vec![0.0; format.block_len()];
    for block in bytes.chunks_exact_mut(format.block_bytes()) {
        match fill {
            Fill::Integers { .. } => {
                make_small_and_nonzero(format, block);
                // The signs are opposite, so that q4_K's minimum cannot cancel a value.
                let sign = random_sign(rng);
                for (&offset, scale) in scale_offsets.iter().zip([sign, -sign]) {
                    write_scale(block, offset, scale);
                }
            }
            Fill::Reals => {
                // From 1/16, every value is a multiple of f16's smallest normal number, and f32
                // holds it.
                for &offset in scale_offsets {
                    write_scale(block, offset, rng.uniform(0.0625..0.25));
                }
                // A block with a negative sum is negated, by the sign bits of its scales. That
                // puts the values off centre, for the same reason as `OFF_CENTRE`.
                format.decode(block, &mut values);
                if values.iter().sum::<f64>() < 0.0 {
                    for &offset in scale_offsets {
                        block[offset + 1] ^= 0x80;
                    }
                }
            }
        }
    }
}

fn write_scale(block: &mut [u8], offset: usize, scale: f64) {
    block[offset..offset + 2].copy_from_slice(&f16::nearest(scale).to_le_bytes());
}

/// Keeps a block's integers within [`largest_integer`], and off zero.
fn make_small_and_nonzero(format: Quantized, block: &mut [u8]) {
    match format {
        Quantized::Q4_0 => {
            // A nibble of 8 stands for zero.
            for byte in &mut block[2..] {
                *byte = without_nibble(*byte, 8);
            }
        }
        Quantized::Q8_0 => {
            for byte in &mut block[2..] {
                *byte = (*byte).max(1);
            }
        }
        Quantized::Q4K => {
            // These bytes hold each group's scale and minimum, which all become 1, 2 or 3.
            for byte in &mut block[4..12] {
                *byte = 1 + *byte % 3;
            }
            for byte in &mut block[12..16] {
                *byte = without_nibble(*byte & 0x33, 0);
            }
        }
        Quantized::Q6K => {
            // Zero is stored as 32, so a value whose low nibble is not 0 is never zero.
            for byte in &mut block[..128] {
                *byte = without_nibble(*byte, 0);
            }
            // These are the groups' signed scales.
            for byte in &mut block[192..208] {
                *byte = [1_i8, 2, 3, -3][usize::from(*byte % 4)].cast_unsigned();
            }
        }
    }
}

/// Adds 1 to each nibble of `byte` that is `unwanted`, which must be even.
fn without_nibble(byte: u8, unwanted: u8) -> u8 {
    let low = u8::from(byte % 16 == unwanted);
    let high = u8::from(byte / 16 == unwanted);
    byte | low | (high << 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(element: ElementType, fill: Fill) -> Vec<f64> {
        values_in(element, fill, OFF_CENTRE)
    }

    fn values_in(element: ElementType, fill: Fill, range: [f32; 2]) -> Vec<f64> {
        let layout = Layout::dense(element, [1 << 16, 1, 1, 1]);
        let mut values = vec![0.0; layout.len()];
        draw(&mut Rng::new(1), layout, fill, range).read_row([0; 4], &mut values);
        values
    }

    #[test]
    fn integers_are_never_zero_and_reach_their_bound() {
        for element in ElementType::all() {
            let values = values(
                element,
                Fill::Integers {
                    largest: SMALL_INTEGER,
                },
            );
            assert!(
                values
                    .iter()
                    .all(|&value| value != 0.0 && value.fract() == 0.0),
                "{element:?}"
            );
            let magnitudes = values.iter().map(|value| value.abs());
            let largest = magnitudes.fold(0.0, f64::max) as usize;
            let bound = largest_integer(element);
            assert!(
                largest <= bound && largest > bound * 9 / 10,
                "{element:?} reaches {largest}"
            );
        }
    }

    #[test]
    fn a_range_holds_the_reals_and_decides_the_signs_of_integers() {
        for [low, high] in [[0.0, 1.0], [-0.0625, 0.0], [100.0, 101.0]] {
            let drawn = |fill| values_in(ElementType::F32, fill, [low as f32, high as f32]);
            let reals = drawn(Fill::Reals);
            assert!(
                reals.iter().all(|value| (low..=high).contains(value)),
                "{low} to {high}"
            );
            assert!(reals.iter().any(|value| value - low < 0.01));
            assert!(reals.iter().any(|value| high - value < 0.01));
            let integers = drawn(Fill::Integers {
                largest: SMALL_INTEGER,
            });
            assert!(
                integers.iter().all(|value| value * (low + high) > 0.0),
                "{low} to {high}"
            );
        }
    }

    #[test]
    fn reals_are_off_centre_and_in_the_normal_range_of_f16() {
        let normal = f16::MIN_POSITIVE.widen()..f16::MAX.widen();
        for element in ElementType::all() {
            let values = values(element, Fill::Reals);
            for &value in &values {
                let is_normal = normal.contains(&value.abs());
                let fits_f32 = f64::from(value as f32) == value;
                assert!(
                    value == 0.0 || (is_normal && fits_f32),
                    "{element:?} has {value}"
                );
            }
            let magnitude: f64 = values.iter().map(|value| value.abs()).sum();
            assert!(values.iter().sum::<f64>() > 0.04 * magnitude, "{element:?}");
        }
    }
}
