//! Judging results, on plain values: nothing here knows of a device.

pub(crate) mod comparison;
mod expected;
mod judge;
mod kind;
pub(crate) mod npy;
mod number;
pub(crate) mod poison;
mod random;
pub(crate) mod report;
#[cfg(test)]
mod tests;
mod tolerance;

pub use expected::Comparable;
pub(crate) use judge::{Bounds, Judge};
pub(crate) use kind::{Layout, Values};
pub use number::{Element, Number};
pub use random::Rng;
pub use tolerance::Tolerance;
