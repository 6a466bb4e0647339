//! The types of components, and arithmetic on their values.
//!
//! A component of any type is held in a `u64`: an integer extended to 64 bits, or the bits of an
//! `f64` that is never -0.

use std::cmp::Ordering;

use gputest_runtime::ScalarType::{self, F16, F32, F64, I16, I32, I64, U16, U32, U64};
use gputest_runtime::prelude::*;

use crate::bound::format::Format;
use crate::param;

/// The type of a component: a [`ScalarType`] that shaders have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ComponentType(ScalarType);

/// The component that holds the float `number`.
pub fn float(number: f64) -> u64 {
    // Adding zero turns -0 into +0.
    (number + 0.0).to_bits()
}

impl ComponentType {
    pub const U32: Self = Self(U32);
    pub const I32: Self = Self(I32);
    pub const F32: Self = Self(F32);

    /// Every such type, in the order of the cases.
    pub const ALL: [Self; 9] = [
        Self(U32),
        Self(I32),
        Self(F32),
        Self(F16),
        Self(U16),
        Self(I16),
        Self(U64),
        Self(I64),
        Self(F64),
    ];

    pub fn bits(self) -> u32 {
        8 * self.0.size() as u32
    }

    /// The bits of the significand, for a float.
    pub fn precision(self) -> Option<u32> {
        if self.is_float() {
            Some(Format::of(self.0).fraction_bits + 1)
        } else {
            None
        }
    }

    pub fn is_float(self) -> bool {
        self.0.is_float()
    }

    fn is_signed_integer(self) -> bool {
        matches!(self.0, I16 | I32 | I64)
    }

    /// Whether standard WGSL has it.
    pub fn is_standard(self) -> bool {
        matches!(self.0, U32 | I32 | F32 | F16)
    }

    pub fn features(self) -> wgpu::Features {
        param::features(self.0)
    }

    /// As [`Number::alias`].
    pub fn alias(self, name: &str, wgsl: &str) -> String {
        param::alias(self.0, name, wgsl)
    }

    /// The component that the low bits of `stored` stand for in a buffer. Integers wrap.
    pub fn decode(self, stored: u64) -> u64 {
        let unused = 64 - self.bits();
        if self.is_float() {
            float(self.0.value(stored))
        } else if self.is_signed_integer() {
            ((stored << unused).cast_signed() >> unused).cast_unsigned()
        } else {
            stored << unused >> unused
        }
    }

    /// A word whose low bits stand for `component` in a buffer.
    pub fn encode(self, component: u64) -> u64 {
        if self.is_float() {
            self.0.nearest(f64::from_bits(component))
        } else {
            component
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
        if self.is_float() {
            let highest = Format::of(self.0).max;
            return [float(-highest), float(highest)];
        }
        // Rounding to an integer type saturates.
        [f64::MIN, f64::MAX].map(|end| self.decode(self.0.nearest(end)))
    }

    pub fn compare(self, a: u64, b: u64) -> Ordering {
        if self.is_float() {
            f64::from_bits(a).total_cmp(&f64::from_bits(b))
        } else if self.is_signed_integer() {
            a.cast_signed().cmp(&b.cast_signed())
        } else {
            a.cmp(&b)
        }
    }

    /// Any value but 0. Floats are normal, as a device need not preserve the others.
    pub fn random(self, rng: &mut Rng) -> u64 {
        let format = Format::of(self.0);
        loop {
            let component = self.decode(rng.bits());
            let is_usable = if self.is_float() {
                (format.least_normal..=format.max).contains(&f64::from_bits(component).abs())
            } else {
                component != 0
            };
            if is_usable {
                return component;
            }
        }
    }

    pub fn show(self, component: u64) -> String {
        match self.0 {
            F16 | F32 => format!("{:?}", f64::from_bits(component) as f32),
            F64 => format!("{:?}", f64::from_bits(component)),
            I16 | I32 | I64 => component.cast_signed().to_string(),
            _ => component.to_string(),
        }
    }

    /// A WGSL expression of type `S`.
    pub fn literal(self, component: u64) -> String {
        match self.0 {
            F16 | F32 | F64 => format!("S({:e})", f64::from_bits(component)),
            U64 => format!("{component}lu"),
            // The lowest i64 has no literal.
            I64 if component == self.range()[0] => format!("S({} - 1)", i64::MIN + 1),
            _ => format!("S({})", self.show(component)),
        }
    }
}

impl Param for ComponentType {
    fn write_value(&self, text: &mut String) {
        text.push_str(self.0.name());
    }

    fn parse_value(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.0.name() == text)
    }

    fn accepted_values() -> String {
        let names = Self::ALL.map(|known| known.0.name());
        format!("one of {}", names.join(", "))
    }
}
