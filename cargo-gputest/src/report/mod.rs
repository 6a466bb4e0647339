//! From records to a verdict, and to what people read.

mod console;
mod rerun;
mod shared_values;
mod tally;
mod timings;

pub use console::Console;
pub use rerun::Rerun;
pub use tally::Tally;
pub use timings::{Baseline, Timings};
