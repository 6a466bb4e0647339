//! The types of components, and arithmetic on their values.

use std::cmp::Ordering;

use gputest_runtime::prelude::*;

use crate::param::listed;

listed! {
    /// The type of a component.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Scalar {
        U32,
        I32,
        F32,
        F16,
        U16,
        I16,
        U64,
        I64,
        F64,
    }
}

use Scalar::{F16, F32, F64, I16, I32, I64, U16, U32, U64};

/// Evaluates `$body` with `$name` standing for the Rust type of a [`Scalar`].
macro_rules! with_scalar {
    ($scalar:expr, $name:ident => $body:expr) => {
        with_scalar!(@ $scalar, $name, $body;
            U32 u32, I32 i32, F32 f32, F16 f16, U16 u16, I16 i16, U64 u64, I64 i64, F64 f64)
    };
    (@ $scalar:expr, $name:ident, $body:expr; $($variant:ident $type:ty),+) => {
        match $scalar {
            $($variant => {
                type $name = $type;
                $body
            })+
        }
    };
}

/// The component that holds the float `number`.
pub fn float(number: f64) -> u64 {
    (number + 0.0).to_bits()
}

impl Scalar {
    pub fn bits(self) -> u32 {
        with_scalar!(self, T => 8 * size_of::<T>() as u32)
    }

    /// The bits of the significand, for a float.
    pub fn precision(self) -> Option<u32> {
        match self {
            F16 => Some(f16::MANTISSA_DIGITS),
            F32 => Some(f32::MANTISSA_DIGITS),
            F64 => Some(f64::MANTISSA_DIGITS),
            _ => None,
        }
    }

    pub fn is_float(self) -> bool {
        self.precision().is_some()
    }

    fn is_signed_integer(self) -> bool {
        matches!(self, I16 | I32 | I64)
    }

    /// Whether standard WGSL has it.
    pub fn is_standard(self) -> bool {
        matches!(self, U32 | I32 | F32 | F16)
    }

    pub fn features(self) -> wgpu::Features {
        with_scalar!(self, T => T::FEATURES)
    }

    /// As [`Number::alias`].
    pub fn alias(self, name: &str, wgsl: &str) -> String {
        with_scalar!(self, T => T::alias(name, wgsl))
    }

    /// The component that the low bits of `stored` stand for in a buffer. Integers wrap.
    pub fn decode(self, stored: u64) -> u64 {
        let unused = 64 - self.bits();
        match self {
            F16 => float(f16::from_bits(stored as u16).widen()),
            F32 => float(f32::from_bits(stored as u32).into()),
            F64 => float(f64::from_bits(stored)),
            I16 | I32 | I64 => ((stored << unused).cast_signed() >> unused).cast_unsigned(),
            U16 | U32 | U64 => stored << unused >> unused,
        }
    }

    pub fn encode(self, component: u64) -> u64 {
        match self {
            F16 => f16::nearest(f64::from_bits(component)).to_bits().into(),
            F32 => f32::nearest(f64::from_bits(component)).to_bits().into(),
            _ => component,
        }
    }

    pub fn number(self, number: usize) -> u64 {
        if self.is_float() {
            float(number as f64)
        } else {
            self.decode(number as u64)
        }
    }

    /// The lowest and highest finite values. WGSL may assume that there is no infinity.
    pub fn range(self) -> [u64; 2] {
        let sign = 1 << (self.bits() - 1);
        let around_zero = |highest: f64| [float(-highest), float(highest)];
        match self {
            F16 => around_zero(f16::MAX.widen()),
            F32 => around_zero(f32::MAX.into()),
            F64 => around_zero(f64::MAX),
            I16 | I32 | I64 => [self.decode(sign), sign - 1],
            U16 | U32 | U64 => [0, self.decode(u64::MAX)],
        }
    }

    pub fn compare(self, a: u64, b: u64) -> Ordering {
        match (self.is_float(), self.is_signed_integer()) {
            (true, _) => f64::from_bits(a).total_cmp(&f64::from_bits(b)),
            (_, true) => a.cast_signed().cmp(&b.cast_signed()),
            _ => a.cmp(&b),
        }
    }

    /// Any value but 0. Floats are normal, as a device need not preserve the others.
    pub fn random(self, rng: &mut Rng) -> u64 {
        let usable = |&component: &u64| {
            let size = f64::from_bits(component).abs();
            match self {
                F16 => size.is_finite() && size >= f16::MIN_POSITIVE.widen(),
                F32 => (size as f32).is_normal(),
                F64 => size.is_normal(),
                _ => component != 0,
            }
        };
        loop {
            if let Some(component) = Some(self.decode(rng.bits())).filter(usable) {
                return component;
            }
        }
    }

    pub fn show(self, component: u64) -> String {
        match self {
            F16 | F32 => format!("{:?}", f64::from_bits(component) as f32),
            F64 => format!("{:?}", f64::from_bits(component)),
            I16 | I32 | I64 => component.cast_signed().to_string(),
            U16 | U32 | U64 => component.to_string(),
        }
    }

    /// A WGSL expression of type `S`.
    pub fn literal(self, component: u64) -> String {
        match self {
            F16 | F32 | F64 => format!("S({:e})", f64::from_bits(component)),
            U64 => format!("{component}lu"),
            // The lowest i64 has no literal.
            I64 if component == self.range()[0] => format!("S({} - 1)", i64::MIN + 1),
            _ => format!("S({})", self.show(component)),
        }
    }
}
