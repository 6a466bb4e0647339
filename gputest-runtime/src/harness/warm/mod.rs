//! Warm workers: all of the harness that needs Unix.
//!
//! nextest starts a *client* for each case. It hands the job to the *supervisor* of its slot and
//! device, which the slot's first client started. The supervisor keeps one *worker*, which keeps
//! the GPU open. Only the worker runs a driver or a test, so the supervisor is always able to kill
//! it, say how it died, and start another.

mod client;
mod slot;
mod supervisor;
mod wire;
mod worker;

pub use client::run_as_client;
pub use slot::Slot;
pub use supervisor::supervise;
pub use worker::work;

/// Makes the binary a supervisor. Its socket's path and nextest's process id follow.
pub const SUPERVISOR_FLAG: &str = "--gputest-supervisor";

/// Makes the binary a worker.
pub const WORKER_FLAG: &str = "--gputest-worker";
