//! Running one case: its buffers on the device, its dispatches, and how often its body runs.

mod any;
mod argument;
mod buffers;
mod cache;
mod call;
pub(crate) mod download;
mod host;
mod host_session;
mod indirect;
mod launch;
mod once;
mod outcome;
pub(crate) mod rearrange;
pub(crate) mod reruns;
mod session;
mod setup;
mod state;
mod stopwatch;
mod storage;
mod test_buffer;
pub(crate) mod timing;
mod transfer;
pub(crate) mod waiting;
mod wrong_element;

pub(crate) use any::AnyRun;
pub(crate) use argument::Argument;
pub(crate) use cache::Site;
pub(crate) use call::Call;
pub(crate) use host::HostRun;
pub(crate) use host_session::HostSession;
pub(crate) use launch::{Counts, Launch};
pub(crate) use session::{CaseRun, DeviceId, Reached, Session};
pub(crate) use state::Run;
pub use storage::TextureSize;
pub(crate) use test_buffer::TestBuffer;
