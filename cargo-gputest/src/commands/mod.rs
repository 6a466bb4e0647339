//! One module for each subcommand. They join the stages, and hold no logic of a stage's own.

mod archive;
mod devices;
mod doctor;
mod init;
mod inventory;
mod list;
mod lock;
mod perf;
mod run;

pub use archive::archive;
pub use devices::{devices, support};
pub use doctor::doctor;
pub use init::init;
pub use list::{filterset, list};
pub use lock::lock;
pub use perf::perf;
pub use run::run;
