//! Scalar types as run-time values, and how far apart their values lie.

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarType {
    F16,
    Bf16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

const EXPONENT_BITS: u64 = 0x7ff << 52;

/// How far apart the values of a type lie.
#[derive(Clone, Copy)]
pub(crate) struct Spacing {
    /// The gap above 1, as a fraction of 1. Zero for integers.
    pub epsilon: f64,
    /// The gap at zero.
    pub least: f64,
}

impl Spacing {
    /// The gap between the magnitude of `x` and the next value further from zero.
    #[inline(always)]
    pub fn outward(self, x: f64) -> f64 {
        let gap = f64::from_bits(x.to_bits() & EXPONENT_BITS) * self.epsilon;
        if gap > self.least { gap } else { self.least }
    }

    /// The gap on the side of zero, which is half as wide at a power of two.
    #[inline(always)]
    pub fn inward(self, x: f64) -> f64 {
        self.outward(x * const { 1f64.next_down() })
    }

    pub fn least_normal(self) -> f64 {
        self.least / self.epsilon
    }
}

impl ScalarType {
    pub(crate) const ALL: [Self; 12] = {
        use ScalarType::*;
        [F32, U32, I32, F16, Bf16, F64, I8, I16, I64, U8, U16, U64]
    };

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(crate) const fn spacing(self) -> Spacing {
        const fn below_one(halvings: u64) -> f64 {
            f64::from_bits((1023 - halvings) << 52)
        }
        let (epsilon, least) = match self {
            Self::F16 => (below_one(10), below_one(24)),
            Self::Bf16 => (below_one(7), below_one(133)),
            Self::F32 => (below_one(23), below_one(149)),
            Self::F64 => (f64::EPSILON, f64::from_bits(1)),
            _ => (0.0, 1.0),
        };
        Spacing { epsilon, least }
    }
}
