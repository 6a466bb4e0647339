//! Finding the tests that a run would pass over.
//!
//! The source only says which targets are worth a look. Those are then built, and what the compiler
//! has put in their binaries decides, so no spelling, macro or `cfg` misleads.

mod found;
mod search;

pub use found::Unrun;
pub use search::{TargetSource, UnrunSearch};
