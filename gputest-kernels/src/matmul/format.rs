//! ggml's element types, and the values that their bytes stand for.

use gputest_runtime::prelude::*;

use crate::param::listed;

listed! {
    /// How a row stores its values.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Format {
        /// `f32`.
        F32,
        /// `f16`.
        F16,
        /// The upper half of an `f32`.
        Bf16,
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
}

impl Format {
    /// The values in a block, which is one element unless the format is quantized.
    pub(super) const fn block_len(self) -> usize {
        match self {
            Self::F32 | Self::F16 | Self::Bf16 => 1,
            Self::Q4_0 | Self::Q8_0 => 32,
            Self::Q4K | Self::Q6K => 256,
        }
    }

    pub(super) const fn block_bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::Q4_0 => 18,
            Self::Q8_0 => 34,
            Self::Q4K => 144,
            Self::Q6K => 210,
        }
    }

    /// What the place of a block is a multiple of, in bytes. Kernels count places in these units.
    pub(super) const fn alignment(self) -> usize {
        if matches!(self, Self::F32) { 4 } else { 2 }
    }

    pub(super) const fn is_quantized(self) -> bool {
        self.block_len() > 1
    }

    /// Whether a product with such an A may round its operands to f16. The others have a wider range.
    pub(super) const fn may_round(self) -> bool {
        !matches!(self, Self::F32 | Self::Bf16)
    }

    /// Writes the values of whole blocks.
    pub(super) fn decode(self, bytes: &[u8], values: &mut [f64]) {
        match self {
            Self::F32 => decode_blocks(bytes, values, |x| [f32::from_le_bytes(*x).into()]),
            Self::F16 => decode_blocks(bytes, values, |x: &[u8; 2]| [half(x)]),
            Self::Bf16 => decode_blocks(bytes, values, |x| [bf16::from_le_bytes(*x).widen()]),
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

fn half(bytes: &[u8]) -> f64 {
    f16::from_le_bytes([bytes[0], bytes[1]]).widen()
}

fn nibble(byte: u8, high: bool) -> u8 {
    if high { byte / 16 } else { byte % 16 }
}

fn q4_0(block: &[u8; 18]) -> [f64; 32] {
    let d = half(block);
    std::array::from_fn(|i| d * (f64::from(nibble(block[2 + i % 16], i >= 16)) - 8.0))
}

fn q8_0(block: &[u8; 34]) -> [f64; 32] {
    let d = half(block);
    std::array::from_fn(|i| d * f64::from(block[2 + i].cast_signed()))
}

fn q4_k(block: &[u8; 144]) -> [f64; 256] {
    let (d, dmin, table) = (half(block), half(&block[2..]), &block[4..16]);
    let groups: [_; 8] = std::array::from_fn(|g| match g {
        0..4 => (table[g] % 64, table[g + 4] % 64),
        _ => (
            table[g + 4] % 16 + table[g - 4] / 64 * 16,
            table[g + 4] / 16 + table[g] / 64 * 16,
        ),
    });
    std::array::from_fn(|i| {
        let (scale, minimum) = groups[i / 32];
        let quant = nibble(block[16 + i / 64 * 32 + i % 32], i % 64 >= 32);
        d * f64::from(scale) * f64::from(quant) - dmin * f64::from(minimum)
    })
}

fn q6_k(block: &[u8; 210]) -> [f64; 256] {
    let d = half(&block[208..]);
    std::array::from_fn(|i| {
        let (side, quarter, column) = (i / 128, i / 32 % 4, i % 32);
        let low = nibble(block[64 * side + 32 * (quarter % 2) + column], quarter >= 2);
        let high = (block[128 + 32 * side + column] >> (2 * quarter)) % 4;
        d * f64::from(block[192 + i / 16].cast_signed()) * (f64::from(low + 16 * high) - 32.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A block of zeros but for some bytes. The upper byte of an f16 is 0x38 for 0.5, 0x40 for 2.
    fn decoded(format: Format, bytes: &[(usize, u8)]) -> Vec<f64> {
        let (mut block, mut values) =
            (vec![0; format.block_bytes()], vec![0.0; format.block_len()]);
        bytes.iter().for_each(|&(at, byte)| block[at] = byte);
        format.decode(&block, &mut values);
        values
    }

    #[test]
    fn a_byte_of_q4_0_holds_values_16_apart() {
        let values = decoded(Format::Q4_0, &[(1, 0x38), (5, 0xf9)]);
        assert_eq!([values[3], values[4], values[19]], [0.5, -4.0, 3.5]);
    }

    #[test]
    fn q8_0_is_signed() {
        let values = decoded(Format::Q8_0, &[(1, 0x40), (2, 0x80), (33, 0x7f)]);
        assert_eq!([values[0], values[31]], [-256.0, 254.0]);
    }

    #[test]
    fn late_groups_of_q4_k_take_their_upper_bits_from_early_ones() {
        let table = [(5, 0x83), (9, 0x45), (13, 0x21)];
        let values = decoded(
            Format::Q4K,
            &[&[(1, 0x40), (3, 0x38), (16, 0x70), (80, 0x30)], &table[..]].concat(),
        );
        assert_eq!(values[32], 2.0 * 3.0 * 7.0 - 0.5 * 5.0);
        assert_eq!(values[160], 2.0 * 33.0 * 3.0 - 0.5 * 18.0);
    }

    #[test]
    fn q6_k_joins_four_bits_and_two() {
        let values = decoded(
            Format::Q6K,
            &[(209, 0x38), (97, 0x50), (161, 0xc0), (206, 0xfe)],
        );
        assert_eq!([values[224], values[225]], [32.0, -21.0]);
    }
}
