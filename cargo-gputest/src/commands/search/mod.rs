//! `cargo gputest fuzz` and `cargo gputest shrink`.

mod findings;
mod fuzz;
mod session;
mod shrink;

pub use fuzz::fuzz;
pub use shrink::shrink;
