//! Judging results, on plain values: nothing here knows of a device.

pub(crate) mod comparison;
mod conversion;
mod derived;
mod element;
pub(crate) mod judge;
mod lanes;
pub(crate) mod miss;
pub(crate) mod nan;
pub(crate) mod npy;
pub(crate) mod npy_array;
mod number;
pub(crate) mod pairing;
pub(crate) mod poison;
mod random;
pub(crate) mod scalar_type;
mod shaping;
pub(crate) mod strength;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod tolerance;
pub(crate) mod values;

pub use derived::DerivedBounds;
pub use element::{Comparable, Element};
pub(crate) use judge::{Bounds, Judge};
pub use number::Number;
pub use random::{Rng, fork};
pub use scalar_type::ScalarType;
pub(crate) use shaping::Shaping;
pub use tolerance::Tolerance;
pub(crate) use values::{Layout, Values};
