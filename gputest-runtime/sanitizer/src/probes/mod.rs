//! Light rewrites of a shader, beside the sanitizer's: which lines run, a bound on every loop,
//! running a dispatch's workgroups in parts, printing, and who stores to one element.
//!
//! Each keeps the module's functions, constants and spans, so the sanitizer can take it from there.

mod coverage;
mod edit;
mod guard;
mod journal;
mod launches;
mod polls;
mod prints;
mod sizes;
mod stores;
#[cfg(test)]
mod tests;

pub use coverage::{Covered, cover};
pub use guard::{GuardOptions, Guarded, MOST_ROUNDS, Stop, guard};
pub use journal::{Entry, JournalLayout};
pub use launches::Launch;
pub use prints::{ASSERTIONS, PRINT_JOURNAL, PRINTS, print};
pub use sizes::sizes_in;
pub use stores::{WatchedStores, watch_stores};
