//! From records to a verdict, and to what people read.

mod changes;
mod console;
mod coverage;
mod digest;
mod github;
mod html;
mod junit;
mod merged;
mod outputs;
mod reporter;
mod rerun;
mod shared_values;
mod tally;
mod timings;
mod verdict;

pub use changes::print_changes;
pub use coverage::Reach;
pub use html::html_page;
pub use merged::print_account;
pub use outputs::Outputs;
pub use reporter::Reporter;
pub use rerun::{Rerun, portable_flags};
pub use timings::{Baseline, Timings};
pub use verdict::{ALL_SKIPPED, Doubts};
