//! Judging results, on plain values: nothing here knows of a device.

pub(crate) mod comparison;
mod element;
mod judge;
mod kind;
pub(crate) mod nan;
pub(crate) mod npy;
mod number;
pub(crate) mod poison;
mod random;
pub(crate) mod report;
pub(crate) mod strength;
#[cfg(test)]
mod tests;
mod text;
mod tolerance;
mod values;

pub use element::{Comparable, Element};
pub(crate) use judge::{Bounds, Judge};
pub(crate) use kind::Kind;
pub use number::Number;
pub use random::Rng;
pub use tolerance::Tolerance;
pub(crate) use values::{Layout, Values};
