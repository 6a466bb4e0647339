//! ggml's quantized blocks, and the values that their bytes stand for.

use gputest_runtime::prelude::*;
use strum::EnumIter;

/// A way to store a run of values in a block of few bits each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Quantized {
    /// Blocks of 32 nibbles, with a scale.
    #[param(name = "q4_0")]
    Q4_0,
    /// Blocks of 32 signed bytes, with a scale.
    #[param(name = "q8_0")]
    Q8_0,
    /// Blocks of 256 nibbles, with a scale and a minimum for each 32.
    #[param(name = "q4_K")]
    Q4K,
    /// Blocks of 256 six-bit numbers, with a scale for each 16.
    #[param(name = "q6_K")]
    Q6K,
}

impl Quantized {
    /// How many values a block holds.
    pub(crate) const fn block_len(self) -> usize {
        match self {
            Self::Q4_0 | Self::Q8_0 => 32,
            Self::Q4K | Self::Q6K => 256,
        }
    }

    pub(crate) const fn block_bytes(self) -> usize {
        match self {
            Self::Q4_0 => 18,
            Self::Q8_0 => 34,
            Self::Q4K => 144,
            Self::Q6K => 210,
        }
    }

    /// Writes the values of whole blocks.
    pub(crate) fn decode(self, bytes: &[u8], values: &mut [f64]) {
        match self {
            Self::Q4_0 => decode_blocks(bytes, values, q4_0),
            Self::Q8_0 => decode_blocks(bytes, values, q8_0),
            Self::Q4K => decode_blocks(bytes, values, q4_k),
            Self::Q6K => decode_blocks(bytes, values, q6_k),
        }
    }
}

fn decode_blocks<const BYTES: usize, const LEN: usize>(
    bytes: &[u8],
    values: &mut [f64],
    decode: impl Fn(&[u8; BYTES]) -> [f64; LEN],
) {
    for (block, values) in std::iter::zip(bytes.as_chunks().0, values.as_chunks_mut().0) {
        *values = decode(block);
    }
}

/// The f16 that `bytes` start with.
fn half(bytes: &[u8]) -> f64 {
    f16::from_le_bytes([bytes[0], bytes[1]]).widen()
}

fn nibble(byte: u8, high: bool) -> u8 {
    if high { byte / 16 } else { byte % 16 }
}

fn q4_0(block: &[u8; 18]) -> [f64; 32] {
    let scale = half(block);
    // The low nibbles hold the first 16 values, and the high ones the rest.
    std::array::from_fn(|i| scale * (f64::from(nibble(block[2 + i % 16], i >= 16)) - 8.0))
}

fn q8_0(block: &[u8; 34]) -> [f64; 32] {
    let scale = half(block);
    std::array::from_fn(|i| scale * f64::from(block[2 + i].cast_signed()))
}

fn q4_k(block: &[u8; 144]) -> [f64; 256] {
    let scale_unit = half(block);
    let minimum_unit = half(&block[2..]);
    let table = &block[4..16];
    // Each group has a scale and a minimum of six bits. The last four groups keep their top two
    // bits in the bytes of the first four.
    let groups: [_; 8] = std::array::from_fn(|group| {
        if group < 4 {
            return (table[group] % 64, table[group + 4] % 64);
        }
        let scale = table[group + 4] % 16 + table[group - 4] / 64 * 16;
        let minimum = table[group + 4] / 16 + table[group] / 64 * 16;
        (scale, minimum)
    });
    std::array::from_fn(|i| {
        let (scale, minimum) = groups[i / 32];
        let quant = nibble(block[16 + i / 64 * 32 + i % 32], i % 64 >= 32);
        scale_unit * f64::from(scale) * f64::from(quant) - minimum_unit * f64::from(minimum)
    })
}

fn q6_k(block: &[u8; 210]) -> [f64; 256] {
    let scale_unit = half(&block[208..]);
    std::array::from_fn(|i| {
        let side = i / 128;
        let quarter = i / 32 % 4;
        let column = i % 32;
        // The low four bits of all the values come first, and then their high two.
        let low = nibble(block[64 * side + 32 * (quarter % 2) + column], quarter >= 2);
        let high = (block[128 + 32 * side + column] >> (2 * quarter)) % 4;
        let scale = f64::from(block[192 + i / 16].cast_signed());
        scale_unit * scale * (f64::from(low + 16 * high) - 32.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A block of zeros but for some bytes. The upper byte of an f16 is 0x38 for 0.5, 0x40 for 2.
    fn decoded(format: Quantized, bytes: &[(usize, u8)]) -> Vec<f64> {
        let mut block = vec![0; format.block_bytes()];
        for &(index, byte) in bytes {
            block[index] = byte;
        }
        let mut values = vec![0.0; format.block_len()];
        format.decode(&block, &mut values);
        values
    }

    #[test]
    fn a_byte_of_q4_0_holds_values_16_apart() {
        let values = decoded(Quantized::Q4_0, &[(1, 0x38), (5, 0xf9)]);
        assert_eq!([values[3], values[4], values[19]], [0.5, -4.0, 3.5]);
    }

    #[test]
    fn q8_0_is_signed() {
        let values = decoded(Quantized::Q8_0, &[(1, 0x40), (2, 0x80), (33, 0x7f)]);
        assert_eq!([values[0], values[31]], [-256.0, 254.0]);
    }

    #[test]
    fn late_groups_of_q4_k_take_their_upper_bits_from_early_ones() {
        let table = [(5, 0x83), (9, 0x45), (13, 0x21)];
        let values = decoded(
            Quantized::Q4K,
            &[&[(1, 0x40), (3, 0x38), (16, 0x70), (80, 0x30)], &table[..]].concat(),
        );
        assert_eq!(values[32], 2.0 * 3.0 * 7.0 - 0.5 * 5.0);
        assert_eq!(values[160], 2.0 * 33.0 * 3.0 - 0.5 * 18.0);
    }

    #[test]
    fn q6_k_joins_four_bits_and_two() {
        let values = decoded(
            Quantized::Q6K,
            &[(209, 0x38), (97, 0x50), (161, 0xc0), (206, 0xfe)],
        );
        assert_eq!([values[224], values[225]], [32.0, -21.0]);
    }
}
