//! The real device behind a proxy, which all of that proxy's objects can reach.

use std::fmt;

use super::replay::Replayer;

pub(crate) struct Owner {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// What the device was asked for. It may have more, for the sanitizer.
    pub limits: wgpu::Limits,
    /// `None` unless dispatches are recorded.
    pub(super) replayer: Option<Replayer>,
}

impl Owner {
    /// Uses the queue, at a time when no replayed submission is only partly made.
    pub(super) fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.replayer {
            Some(replayer) => replayer.in_turn(work),
            None => work(),
        }
    }
}

impl fmt::Debug for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.device.fmt(f)
    }
}
