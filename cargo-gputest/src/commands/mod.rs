//! One module for each subcommand. They join the stages, and hold no logic of a stage's own.

mod archive;
mod completions;
mod devices;
mod diff;
mod doctor;
mod expect;
mod init;
mod inventory;
mod list;
mod lock;
mod merge;
mod ordinary;
mod perf;
mod report;
mod run;
mod search;
mod support;
mod usage_error;

pub use archive::archive;
pub use completions::completions;
pub use devices::devices;
pub use diff::diff;
pub use doctor::doctor;
pub use expect::expect;
pub use init::init;
pub use list::{filterset, list};
pub use lock::lock;
pub use merge::merge;
pub use ordinary::ordinary;
pub use perf::perf;
pub use report::report;
pub use run::run;
pub use search::{fuzz, shrink};
pub use support::support;
pub use usage_error::usage_error;
