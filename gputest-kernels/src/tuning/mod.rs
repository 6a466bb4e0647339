//! What the tuned kernels share: cooperative matrices, and sizes that are fixed in their text.

mod matrices;
mod unroll;

pub use matrices::{COOPERATIVE, Matrices};
pub use unroll::specialize;
