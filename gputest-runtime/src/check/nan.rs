//! Looking for NaN at about the speed of a copy.

use super::values::Values;

/// Whether any of the values is NaN.
pub(crate) fn is_among(values: Values<'_>) -> bool {
    let scalar = values.scalar;
    if !scalar.is_float() {
        return false;
    }
    // Without its sign, a NaN is greater than infinity. So adding the distance from infinity to the
    // greatest such number carries into the sign bit for NaN alone, in every float of a word at once.
    let bits = 8 * scalar.size();
    let sign = 1u64 << (bits - 1);
    // A product with this repeats the bits of one float in each float of a word.
    let in_every_float = u64::MAX / (u64::MAX >> (64 - bits));
    let signs = sign * in_every_float;
    let distance = (sign - 1 - scalar.nearest(f64::INFINITY)) * in_every_float;

    // The last word is padded with zeros, which are not NaN.
    let (words, rest) = values.bytes.as_chunks();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    let mut carries = (u64::from_le_bytes(last) & !signs) + distance;
    for word in words {
        carries |= (u64::from_le_bytes(*word) & !signs).wrapping_add(distance);
    }
    carries & signs != 0
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;
    use crate::check::Number;

    fn finds_nan_in_every_place<T: Number>() {
        let others = [0.0, -1.5, f64::INFINITY, -f64::INFINITY, 65504.0].map(T::nearest);
        assert!(!is_among(Values::of(&others)));
        for place in 0..others.len() {
            for nan in [f64::NAN, -f64::NAN] {
                let mut values = others;
                values[place] = T::nearest(nan);
                assert!(is_among(Values::of(&values)), "{values:?}");
            }
        }
    }

    #[test]
    fn only_nan_is_found() {
        finds_nan_in_every_place::<f16>();
        finds_nan_in_every_place::<bf16>();
        finds_nan_in_every_place::<f32>();
        finds_nan_in_every_place::<f64>();
        assert!(is_among(Values::of(&[f32::from_bits(0x7f80_0001)])));
        assert!(!is_among(Values::of(&[u32::MAX])));
    }
}
