//! The values that tests keep on a device from case to case, such as a library's context.

use std::any::{Any, TypeId};
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use crate::support::{Caller, lock, panics};

/// How many values a device keeps. A key that differs in every case must not fill the memory.
const MOST_KEPT: usize = 64;

/// The cached values of one device, the one that was used last at the end.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Vec<Entry>>);

/// One call of `gpu.cached` in the source. A generic function has one for each of its types, and a
/// macro may put several closures in one place.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Site {
    pub caller: Caller,
    pub closure: TypeId,
}

struct Entry {
    site: Site,
    key: Box<dyn Any + Send>,
    kept: Kept<dyn Any + Send + Sync>,
}

/// A value in the cache.
pub(crate) struct Kept<T: ?Sized> {
    pub value: Arc<T>,
    /// Whether the case that made it has had the raw device, which the value may then hold.
    pub had_the_device: bool,
}

impl Cache {
    pub fn get<K: PartialEq + Debug + 'static, T: Send + Sync + 'static>(
        &self,
        site: Site,
        key: &K,
    ) -> Option<Kept<T>> {
        // Equal keys may still differ, as 0.0 and -0.0 do.
        let is_same = |other: &K| other == key && format!("{other:?}") == format!("{key:?}");
        let mut entries = lock(&self.0);
        let position = entries.iter().position(|entry| {
            entry.site == site && entry.key.downcast_ref().is_some_and(is_same)
        })?;
        entries[position..].rotate_left(1);
        let kept = &entries.last()?.kept;
        let value = Arc::clone(&kept.value).downcast().ok()?;
        Some(Kept {
            value,
            had_the_device: kept.had_the_device,
        })
    }

    pub fn insert(
        &self,
        site: Site,
        key: impl Any + Send,
        value: &Arc<impl Any + Send + Sync>,
        had_the_device: bool,
    ) {
        let value: Arc<dyn Any + Send + Sync> = Arc::clone(value) as _;
        let mut entries = lock(&self.0);
        entries.push(Entry {
            site,
            key: Box::new(key),
            kept: Kept {
                value,
                had_the_device,
            },
        });
        let excess = entries.len().saturating_sub(MOST_KEPT);
        let evicted: Vec<_> = entries.drain(..excess).collect();
        // A value's `drop` is the test's own code, which may use the cache.
        drop(entries);
        drop(evicted);
    }

    /// Drops every value. One that a failure has left half changed may panic at that, and is gone
    /// all the same.
    pub(super) fn clear(&self) {
        let entries = std::mem::take(&mut *lock(&self.0));
        for entry in entries {
            panics::catch(|| drop(entry)).ok();
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.clear();
    }
}
