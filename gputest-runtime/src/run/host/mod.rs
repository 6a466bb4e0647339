//! One run of a host test's body, which has the ledger and no device.

mod context;
mod once;
mod state;

pub(super) use context::{HostContext, HostSetup};
pub(super) use once::{HostBody, run_once};
pub(crate) use state::HostRun;
