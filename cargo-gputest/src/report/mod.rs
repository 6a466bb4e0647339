//! From records to a verdict, and to what people read.

mod baseline;
mod changes;
mod console;
mod digest;
mod failure;
mod fuzzed;
mod github;
mod html;
mod junit;
pub mod lcov;
mod merged;
mod outputs;
mod progress;
mod reporter;
mod rerun;
mod sanitized;
mod shared_values;
mod sites;
mod skipped;
mod timings;
pub mod verdict;
mod warnings;
mod words;

pub use baseline::Baseline;
pub use changes::print_changes;
pub use failure::print_failure;
pub use fuzzed::FuzzSummary;
pub use github::directory_in_checkout;
pub use html::html_page;
pub use merged::{print_classes, print_findings};
pub use outputs::Outputs;
pub use reporter::{Ending, Reporter, RunProblems};
pub use rerun::{Rerun, portable_flags};
pub use skipped::note_skipped_families;
pub use timings::Timings;
