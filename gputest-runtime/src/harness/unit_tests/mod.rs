//! GPU tests among a crate's unit tests, in a binary whose `main` is libtest's.
//!
//! Each `#[gputest]` there makes one `#[test]`. Under plain cargo and nextest that runs the
//! function's cases, in workers. The binary must also serve as those workers, answer queries, and
//! show `cargo gputest` one test for each case, and libtest would refuse the arguments for all of
//! that. So they are caught before `main`, and relayed to one of the same `#[test]` functions.

mod cases;
mod relay;

pub use cases::run_cases;
pub use relay::{act_as_main, before_libtest, relayed_args};
