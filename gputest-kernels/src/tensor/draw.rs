//! Dense tensors of random values, of any type.

use gputest_runtime::prelude::*;

use super::element::ElementType;
use super::host::{HostTensor, normal};
use super::layout::Layout;
use super::quantized::{self, Quantized};
use super::threads::for_each_part;
use crate::param::with_type;

/// The values that one thread draws at a time, with a generator of their own.
const VALUES_PER_GENERATOR: usize = 1 << 20;

/// The magnitude that whole numbers keep within, where their format does not decide it.
pub const SMALL_INTEGER: usize = 4;

/// The usual range of reals. Long sums of centred terms shrink below their own worst-case bound.
pub const OFF_CENTRE: [f32; 2] = [-0.5, 1.0];

/// What a tensor is filled with.
#[derive(Clone, Copy, Debug)]
pub enum Fill {
    /// Reals in this range, none of them subnormal in f16. Quantized blocks take every pattern of
    /// bits, and have values that lean to the positive side, within the upper end of zero. Below 1,
    /// their scales may be subnormal.
    Reals([f32; 2]),
    /// Whole numbers other than zero, up to [`largest_whole`].
    Whole,
}

/// The largest magnitude among a type's [`Fill::Whole`].
pub fn largest_whole(element: ElementType) -> usize {
    if element.is_quantized() {
        quantized::LARGEST_WHOLE
    } else {
        SMALL_INTEGER
    }
}

/// A whole number from 1 to `largest`, with either sign.
#[inline]
pub fn signed_whole(rng: &mut Rng, largest: usize) -> f64 {
    (rng.below(largest) + 1) as f64 * [1.0, -1.0][rng.below(2)]
}

/// Draws a dense tensor with the type and shape of `layout`.
pub fn draw(rng: &mut Rng, layout: &Layout, fill: Fill) -> HostTensor {
    let mut tensor = HostTensor::new(layout.without_gaps());
    let element = layout.element;
    // The generators are seeded in order, so that the data does not depend on the threads.
    let mut parts = Vec::new();
    let part_bytes = element.bytes(VALUES_PER_GENERATOR);
    for part in tensor.bytes_mut().chunks_mut(part_bytes) {
        parts.push((part, Rng::new(rng.bits())));
    }
    for_each_part(
        &mut parts,
        VALUES_PER_GENERATOR,
        |(part, rng)| match element {
            ElementType::Scalar(scalar) => {
                with_type!(scalar, T => fill_numbers::<T>(rng, fill, part))
            }
            ElementType::Quantized(format) => fill_blocks(rng, format, fill, part),
        },
    );
    tensor
}

fn fill_numbers<T: Number>(rng: &mut Rng, fill: Fill, bytes: &mut [u8]) {
    for element in bytemuck::cast_slice_mut(bytes) {
        *element = T::nearest(match fill {
            Fill::Reals([low, high]) => normal(rng.uniform(low.into()..high.into())),
            Fill::Whole => signed_whole(rng, SMALL_INTEGER),
        });
    }
}

fn fill_blocks(rng: &mut Rng, format: Quantized, fill: Fill, bytes: &mut [u8]) {
    let codec = format.codec();
    let mut values = vec![0.0; format.block().len];
    for block in bytes.chunks_exact_mut(format.block().bytes) {
        let Fill::Reals([_, high]) = fill else {
            codec.draw_whole(rng, block);
            continue;
        };
        // Only blocks with a positive sum are kept, for the same reason as `OFF_CENTRE`.
        loop {
            codec.draw_reals(rng, block, high.into());
            codec.decode(block, &mut values);
            if values.iter().sum::<f64>() >= 0.0 {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(element: ElementType, fill: Fill) -> Vec<f64> {
        let layout = Layout::dense(element, [1 << 16, 1, 1, 1]);
        draw(&mut Rng::new(1), &layout, fill).values()
    }

    #[test]
    fn whole_numbers_are_never_zero_and_keep_within_their_bound() {
        for element in ElementType::of_weights() {
            let range = 1.0..=largest_whole(element) as f64;
            for value in values(element, Fill::Whole) {
                let fits = value.fract() == 0.0 && range.contains(&value.abs());
                assert!(fits, "{element:?} has {value}");
            }
        }
    }

    #[test]
    fn reals_are_off_centre_and_exact_in_f32() {
        for element in ElementType::of_weights() {
            let values = values(element, Fill::Reals(OFF_CENTRE));
            for &value in &values {
                let fits = value.abs() <= 1.001 && f64::from(value as f32) == value;
                assert!(fits, "{element:?} has {value}");
            }
            let magnitude: f64 = values.iter().map(|value| value.abs()).sum();
            assert!(values.iter().sum::<f64>() > 0.04 * magnitude, "{element:?}");
        }
    }
}
