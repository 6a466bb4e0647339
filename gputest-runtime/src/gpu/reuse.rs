//! Whether a process that has run some cases can be trusted with another.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use super::case::Gpu;
use super::context::{Context, lock};
use super::requirements::Requirements;
use super::scope::Scope;
use super::session::{DeviceKey, Session};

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

impl Session {
    /// Whether no further case may run in this process. A buffer or kernel that outlives its case
    /// would report its failures to the next one.
    pub fn is_spent(&self) -> bool {
        lock(&self.kept.scopes).iter().any(|scope| scope.strong_count() > 0)
    }

    /// Whether such a case would get another device than one whose objects a test may have put in a
    /// static. wgpu refuses those objects there, or takes them for others.
    pub fn would_mix_devices(&self, requirements: &Requirements) -> bool {
        let exposed = lock(&self.kept.exposed);
        let Some((key, device)) = &*exposed else { return false };
        let is_closed = device.strong_count() == 0;
        is_closed || *key != self.key(requirements)
    }
}
