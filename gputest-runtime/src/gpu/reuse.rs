//! Whether a process that has run some cases can be trusted with another.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use super::case::Gpu;
use super::context::{Context, lock};
use super::scope::Scope;

/// What tells a session's devices apart.
pub(super) type DeviceKey = (wgpu::Features, Option<Box<wgpu::Limits>>);

/// What the cases of a session may have kept of it, in statics or in threads.
#[derive(Default)]
pub(super) struct Kept {
    /// The runs of the last case's body.
    scopes: Mutex<Vec<Weak<Scope>>>,
    /// The device whose raw handle a test has had.
    exposed: Mutex<Option<(DeviceKey, Weak<Context>)>>,
}

impl Kept {
    /// `body`, made to note what it is given. `key` is that of the device that it will run on.
    pub fn watching(&self, key: DeviceKey, body: &dyn Fn(&Gpu)) -> impl Fn(&Gpu) {
        lock(&self.scopes).clear();
        move |gpu| {
            // A body that fails unwinds, and may have kept as much as one that returns.
            let _ending = Ending { kept: self, key: &key, scope: &gpu.scope };
            body(gpu);
        }
    }

    /// Whether a buffer or kernel has outlived its case, and would report its failures to the next.
    pub fn holds_a_scope(&self) -> bool {
        lock(&self.scopes).iter().any(|scope| scope.strong_count() > 0)
    }

    /// Whether a test has had the raw handle of a device that is not the open one with this key.
    pub fn may_hold_other_than(&self, key: &DeviceKey) -> bool {
        let exposed = lock(&self.exposed);
        let Some((its_key, device)) = &*exposed else { return false };
        let is_closed = device.strong_count() == 0;
        is_closed || its_key != key
    }
}

struct Ending<'a> {
    kept: &'a Kept,
    key: &'a DeviceKey,
    scope: &'a Arc<Scope>,
}

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        lock(&self.kept.scopes).push(Arc::downgrade(self.scope));
        if self.scope.exposed.load(Relaxed) {
            let device = Arc::downgrade(&self.scope.context);
            *lock(&self.kept.exposed) = Some((self.key.clone(), device));
        }
    }
}
