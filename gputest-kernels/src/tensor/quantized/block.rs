//! What describes a quantized format: where each field of a block lies, and what it means.

/// A format, in which value `i` is `scale * quant + offset`, with the factors of `i`'s group.
pub struct Block {
    pub name: &'static str,
    /// How many values a block holds.
    pub len: usize,
    pub bytes: usize,
    /// How many neighbouring values share their factors.
    pub group_len: usize,
    /// One number for each value.
    pub quant: Field,
    pub scale: Factor,
    pub offset: Option<Factor>,
    /// The decoder that the built-in kernels use. It is written apart from this description, so
    /// that each checks the other.
    pub wgsl: &'static str,
}

impl Block {
    /// What the place of a block must be a multiple of: the size of its widest field.
    pub const fn alignment(&self) -> usize {
        match self.scale.unit {
            Unit::Half(_) | Unit::NegatedHalf(_) => 2,
            Unit::PowerOfTwo(_) => 1,
        }
    }
}

/// A number of the whole block, which each group may multiply by one of its own.
pub struct Factor {
    pub unit: Unit,
    pub groups: Option<Field>,
}

/// A number that a block holds once, with the byte at which it starts.
#[derive(Clone, Copy)]
pub enum Unit {
    Half(usize),
    /// An f16 that is subtracted.
    NegatedHalf(usize),
    /// One byte `e`, which stands for `2^(e - 128)`.
    PowerOfTwo(usize),
}

/// A small integer for each value, or for each group.
pub struct Field {
    /// The runs of bits that make up its code, the lowest first.
    pub parts: &'static [Bits],
    pub meaning: Meaning,
}

/// A run of bits within one byte.
pub struct Bits {
    pub width: usize,
    /// Gives the byte and the lowest bit of the run for the value or group with this index.
    pub place: fn(usize) -> (usize, usize),
}

/// The integer that a field's code stands for.
pub enum Meaning {
    /// The code less this.
    Minus(i32),
    /// The code as a byte in two's complement.
    Signed,
    Table([i8; 16]),
}
