//! Single values of blocks, worked out from the formats. The example crate compares whole blocks
//! with ggml.

use super::*;

/// A block of zeros but for some bytes. The upper byte of an f16 is 0x38 for 0.5, 0x40 for 2.
fn decoded(format: Quantized, bytes: &[(usize, u8)]) -> Vec<f64> {
    let mut block = vec![0; format.block().bytes];
    for &(index, byte) in bytes {
        block[index] = byte;
    }
    let mut values = vec![0.0; format.block().len];
    format.codec().decode(&block, &mut values);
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

#[test]
fn the_fields_of_a_block_cover_each_of_its_bits_once() {
    for format in Quantized::ALL {
        let mut block = vec![0; format.block().bytes];
        let bits = format.codec().set_every_bit(&mut block);
        assert_eq!(bits, 8 * block.len(), "{format:?}");
        assert!(block.iter().all(|&byte| byte == u8::MAX), "{format:?}");
    }
}

#[test]
fn no_format_is_left_out_of_the_list() {
    assert_eq!(Quantized::ALL, <Quantized as strum::VariantArray>::VARIANTS);
}
