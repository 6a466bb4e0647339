//! Light rewrites of a shader, beside the sanitizer's: which lines run, a bound on every loop, and
//! running a dispatch's workgroups in parts.
//!
//! Each keeps the module's functions, constants and spans, so the sanitizer can take it from there.

mod coverage;
mod edit;
mod guard;
mod launches;
mod sizes;
#[cfg(test)]
mod tests;

pub use coverage::{Covered, cover};
pub use guard::{GuardOptions, Guarded, MOST_ROUNDS, Stop, guard};
pub use launches::Launch;
pub use sizes::sizes_in;
