//! From records to a verdict, and to what people read.

mod baseline;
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
pub mod verdict;
mod warnings;

pub use baseline::Baseline;
pub use changes::print_changes;
pub use github::directory_in_checkout;
pub use html::html_page;
pub use merged::{print_classes, print_findings};
pub use outputs::Outputs;
pub use reporter::{Doubts, Ending, Reporter};
pub use rerun::{Rerun, portable_flags};
pub use timings::Timings;
