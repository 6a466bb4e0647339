//! Judging results, on plain values: nothing here knows of a device.

mod expected;
mod judge;
mod kind;
pub(crate) mod npy;
mod number;
pub(crate) mod poison;
mod random;
pub(crate) mod report;
mod tolerance;

pub use expected::Comparable;
pub(crate) use judge::{Bounds, Judge};
pub(crate) use kind::{Layout, Values};
pub use number::{Element, Number};
pub use random::Rng;
pub use tolerance::Tolerance;
