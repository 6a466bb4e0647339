//! Reading and writing the blocks of any format, by its description.

use std::iter::zip;

use gputest_runtime::prelude::*;

use super::block::{Block, Factor, Field, Meaning, Unit};

/// The largest quant in a block of whole numbers.
const WHOLE_QUANT: usize = 7;
/// The largest scale or offset of a group in a block of whole numbers.
const WHOLE_FACTOR: usize = 2;
/// The largest magnitude in a block of whole numbers.
pub const LARGEST_WHOLE: usize = WHOLE_FACTOR * WHOLE_QUANT + WHOLE_FACTOR;

/// A format with the place of each field worked out.
pub struct Codec {
    block: &'static Block,
    quant: FieldCodec,
    scale: FactorCodec,
    offset: Option<FactorCodec>,
}

struct FactorCodec {
    unit: Unit,
    groups: FieldCodec,
}

struct FieldCodec {
    /// For each value or group, where the low and the high bits of its code lie.
    places: Vec<[Place; 2]>,
    /// The number that each code stands for.
    meanings: Vec<f64>,
    /// The codes that a block of whole numbers uses.
    whole_codes: Vec<usize>,
    /// The codes whose numbers have the least and the greatest magnitude.
    least_code: usize,
    greatest_code: usize,
}

/// A run of bits in a block. A field that lacks the run has a mask of zero.
#[derive(Clone, Copy, Default)]
struct Place {
    byte: usize,
    shift: usize,
    mask: usize,
    /// Where the run lies in the code.
    shift_in_code: usize,
}

impl Codec {
    pub fn new(block: &'static Block) -> Self {
        let factor = |factor| FactorCodec::new(factor, block.len / block.group_len);
        Self {
            block,
            quant: FieldCodec::new(&block.quant, block.len, WHOLE_QUANT),
            scale: factor(&block.scale),
            offset: block.offset.as_ref().map(factor),
        }
    }

    /// Writes the values of whole blocks.
    pub fn decode(&self, bytes: &[u8], values: &mut [f64]) {
        let Block { len, group_len, .. } = *self.block;
        let blocks = bytes.chunks_exact(self.block.bytes);
        for (block, values) in zip(blocks, values.chunks_exact_mut(len)) {
            for (group, values) in values.chunks_exact_mut(group_len).enumerate() {
                let scale = self.scale.read(block, group);
                let offset = match &self.offset {
                    Some(offset) => offset.read(block, group),
                    None => 0.0,
                };
                for (index, value) in values.iter_mut().enumerate() {
                    *value = scale * self.quant.read(block, group * group_len + index) + offset;
                }
            }
        }
    }

    /// The most times that a value can hold the unit of its block's scale.
    pub fn largest_multiple(&self) -> f64 {
        self.scale.groups.largest() * self.quant.largest()
    }

    /// Makes a block with any bits in its fields, whose values lie within `reach` of zero.
    pub fn draw_reals(&self, rng: &mut Rng, block: &mut [u8], reach: f64) {
        for run in block.chunks_mut(8) {
            run.copy_from_slice(&rng.bits().to_le_bytes()[..run.len()]);
        }
        // At a reach of 1, even the smallest of these units is a normal number in f16.
        let largest = self.largest_multiple();
        let signed_reach = random_sign(rng) * reach;
        self.scale
            .write_unit(block, signed_reach * rng.uniform(0.25..1.0) / largest);
        if let Some(offset) = &self.offset {
            let unit = -signed_reach * rng.uniform(0.25..0.5) / offset.groups.largest();
            offset.write_unit(block, unit);
        }
    }

    /// Makes a block of whole numbers up to [`LARGEST_WHOLE`], none of which is zero.
    pub fn draw_whole(&self, rng: &mut Rng, block: &mut [u8]) {
        self.quant.draw_whole(rng, block);
        // An offset has the sign of the scale, and its quants are positive, so nothing cancels.
        let sign = random_sign(rng);
        for factor in self.factors() {
            factor.write_unit(block, sign);
            factor.groups.draw_whole(rng, block);
        }
    }

    /// Makes a block whose values are as near zero as they can be, but for about `height` at `index`.
    pub fn write_spike(&self, block: &mut [u8], index: usize, height: f64) {
        for other in 0..self.block.len {
            self.quant.write(block, other, self.quant.least_code);
        }
        self.quant.write(block, index, self.quant.greatest_code);
        let groups = &self.scale.groups;
        for group in 0..groups.places.len() {
            groups.write(block, group, groups.greatest_code);
        }
        let unit = height / self.largest_multiple();
        self.scale.write_unit(block, unit);
        if let Some(offset) = &self.offset {
            offset.write_unit(block, 0.0);
        }
    }

    /// Whether one value of a block can be zero while the others are not.
    pub fn has_zero(&self) -> bool {
        self.quant.meanings[self.quant.least_code] == 0.0
    }

    fn factors(&self) -> impl Iterator<Item = &FactorCodec> {
        [&self.scale].into_iter().chain(&self.offset)
    }

    /// Sets every bit of every field, and gives the sum of their widths.
    #[cfg(test)]
    pub fn set_every_bit(&self, block: &mut [u8]) -> usize {
        let mut bits = 0;
        let mut fields = vec![&self.quant];
        for factor in self.factors() {
            let (Unit::Half(byte) | Unit::NegatedHalf(byte) | Unit::PowerOfTwo(byte)) = factor.unit;
            block[byte..][..self.block.alignment()].fill(u8::MAX);
            bits += 8 * self.block.alignment();
            fields.push(&factor.groups);
        }
        for field in fields {
            for index in 0..field.places.len() {
                field.write(block, index, field.meanings.len() - 1);
                bits += field.meanings.len().ilog2() as usize;
            }
        }
        bits
    }
}

fn random_sign(rng: &mut Rng) -> f64 {
    [1.0, -1.0][rng.below(2)]
}

impl FactorCodec {
    fn new(factor: &Factor, groups: usize) -> Self {
        // A field of no bits has the one code 0, which here stands for 1.
        let always_one = Field {
            parts: &[],
            meaning: Meaning::Minus(-1),
        };
        let field = factor.groups.as_ref().unwrap_or(&always_one);
        Self {
            unit: factor.unit,
            groups: FieldCodec::new(field, groups, WHOLE_FACTOR),
        }
    }

    #[inline]
    fn read(&self, block: &[u8], group: usize) -> f64 {
        let half = |byte: usize| f16::from_le_bytes([block[byte], block[byte + 1]]).widen();
        let unit = match self.unit {
            Unit::Half(byte) => half(byte),
            Unit::NegatedHalf(byte) => -half(byte),
            Unit::PowerOfTwo(byte) if block[byte] == u8::MAX => f64::NAN,
            Unit::PowerOfTwo(byte) => 2_f64.powi(i32::from(block[byte]) - 128),
        };
        unit * self.groups.read(block, group)
    }

    /// Stores the nearest unit that the format has. A power of two has no sign, and is rounded down.
    fn write_unit(&self, block: &mut [u8], unit: f64) {
        let (byte, half) = match self.unit {
            Unit::Half(byte) => (byte, unit),
            Unit::NegatedHalf(byte) => (byte, -unit),
            Unit::PowerOfTwo(byte) => {
                block[byte] = (128.0 + unit.abs().log2()) as u8;
                return;
            }
        };
        block[byte..][..2].copy_from_slice(&f16::nearest(half).to_le_bytes());
    }
}

impl FieldCodec {
    fn new(field: &Field, count: usize, largest_whole: usize) -> Self {
        let mut places = vec![[Place::default(); 2]; count];
        let mut width = 0;
        for (part, bits) in field.parts.iter().enumerate() {
            for (index, place) in places.iter_mut().enumerate() {
                let (byte, shift) = (bits.place)(index);
                place[part] = Place {
                    byte,
                    shift,
                    mask: (1 << bits.width) - 1,
                    shift_in_code: width,
                };
            }
            width += bits.width;
        }
        let meaning = |code: usize| match field.meaning {
            Meaning::Minus(zero) => f64::from(code as i32 - zero),
            Meaning::Signed => f64::from(code as i8),
            Meaning::Table(levels) => f64::from(levels[code]),
        };
        let mut codes: Vec<usize> = (0..1 << width).collect();
        let meanings = codes.iter().map(|&code| meaning(code)).collect();
        let magnitude = |code: &usize| meaning(*code).abs() as usize;
        codes.sort_by_key(magnitude);
        let least_code = codes[0];
        let greatest_code = codes[codes.len() - 1];
        codes.retain(|code| (1..=largest_whole).contains(&magnitude(code)));
        Self {
            places,
            meanings,
            whole_codes: codes,
            least_code,
            greatest_code,
        }
    }

    fn largest(&self) -> f64 {
        self.meanings[self.greatest_code].abs()
    }

    #[inline(always)]
    fn read(&self, block: &[u8], index: usize) -> f64 {
        let [low, high] = &self.places[index];
        let low_bits = (usize::from(block[low.byte]) >> low.shift) & low.mask;
        let high_bits = (usize::from(block[high.byte]) >> high.shift) & high.mask;
        self.meanings[low_bits | (high_bits << high.shift_in_code)]
    }

    #[inline(always)]
    fn write(&self, block: &mut [u8], index: usize, code: usize) {
        for place in &self.places[index] {
            let bits = (code >> place.shift_in_code) & place.mask;
            let others = usize::from(block[place.byte]) & !(place.mask << place.shift);
            block[place.byte] = (others | (bits << place.shift)) as u8;
        }
    }

    fn draw_whole(&self, rng: &mut Rng, block: &mut [u8]) {
        for index in 0..self.places.len() {
            let code = self.whole_codes[rng.below(self.whole_codes.len())];
            self.write(block, index, code);
        }
    }
}
