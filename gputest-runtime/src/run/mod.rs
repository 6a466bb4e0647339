//! Running one case: its buffers on the device, its dispatches, and how often its body runs.

mod buffers;
mod launch;
mod once;
pub(crate) mod reruns;
mod session;
mod setup;
mod state;
mod stopwatch;
mod test_buffer;
pub(crate) mod timing;
mod transfer;

pub(crate) use launch::{Argument, Launch};
pub(crate) use session::{CaseRun, Session};
pub(crate) use state::Run;
pub(crate) use test_buffer::TestBuffer;
