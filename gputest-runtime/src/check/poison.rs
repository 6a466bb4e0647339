//! The bits that an output holds until a kernel writes it.
//!
//! Any bits can be a right result, so no single poison can prove that an element was not written.
//! There are two: a case in which poison could have been the result runs again with the other, and
//! an element that holds the poison of both runs was not written.

use super::scalar_type::ScalarType;
use super::values::Values;

/// What a run of a case fills its outputs with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Poison {
    First,
    Second,
    /// No poison, to learn whether that is all that a failing kernel lacks.
    Zeros,
}

impl Poison {
    /// The bits of one scalar of poison. In every float type that is a NaN, with a payload that no
    /// arithmetic makes up. Except in f16 it is a signalling NaN, so that arithmetic changes its bits.
    pub fn bits(self, scalar: ScalarType) -> u64 {
        let pattern = match self {
            Self::First => 0x7ff5_7fa5_7fa5_7fa5,
            Self::Second => 0xfff6_ffad_ffad_ffad,
            Self::Zeros => 0,
        };
        pattern & (u64::MAX >> (64 - 8 * scalar.size()))
    }

    /// `bytes` bytes of poison, rounded up to whole scalars.
    pub fn fill(self, scalar: ScalarType, bytes: usize) -> Vec<u8> {
        let one = &self.bits(scalar).to_le_bytes()[..scalar.size()];
        one.repeat(bytes.div_ceil(scalar.size()))
    }
}

/// Adds to `places` the index, counted from `first`, of each value that has the bits `poison`.
pub(crate) fn find(values: Values<'_>, poison: u64, first: usize, places: &mut Vec<usize>) {
    let size = values.scalar.size();
    let bytes = poison.to_le_bytes();
    let finder = memchr::memmem::Finder::new(&bytes[..size]);
    let mut next = 0;
    while let Some(offset) = finder.find(&values.bytes[next * size..]) {
        let index = next + offset / size;
        // Bytes that straddle two values can look like poison too.
        if offset.is_multiple_of(size) {
            places.push(first + index);
        }
        next = index + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_values_are_poison_even_where_they_overlap_a_false_match() {
        let values: [u16; 6] = [0xa500, 0xa5a5, 0xa500, 0x00a5, 0xa5a5, 0xa5a5];
        let mut places = Vec::new();
        find(Values::of(&values), 0xa5a5, 10, &mut places);
        assert_eq!(places, [11, 14, 15]);
    }

    #[test]
    fn the_poisons_differ_in_every_type_and_are_nan_in_floats() {
        for scalar in ScalarType::ALL {
            let both = [Poison::First.bits(scalar), Poison::Second.bits(scalar)];
            assert_ne!(both[0], both[1]);
            assert_eq!(
                both.map(|bits| scalar.value(bits).is_nan()),
                [scalar.is_float(); 2]
            );
        }
    }
}
