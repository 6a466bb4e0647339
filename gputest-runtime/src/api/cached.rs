//! What a call of `gpu.cached` or `host.cached` does. It keeps a value only if that cannot depend on the case.

use std::any::TypeId;
use std::fmt::Debug;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use crate::run::{AnyRun, Site};

/// Gives the value that is kept for `key` at this `site`, or else makes it.
///
/// `can_be_kept` says that `make` has captured nothing that may differ from case to case.
pub(super) fn get_or_make<K, T>(
    run: &Arc<impl AnyRun>,
    site: Site,
    key: K,
    can_be_kept: bool,
    make: impl FnOnce(&K) -> T,
) -> Result<Arc<T>, Failure>
where
    K: PartialEq + Debug + Send + 'static,
    T: Send + Sync + 'static,
{
    if !can_be_kept {
        let handle = run.handle_name();
        run.add_note_once(format!(
            "the value at {} is made anew in every case, since its closure captures more than \
             `{handle}`: give the rest to `{handle}.cached_by` as the key",
            site.caller
        ));
        return Ok(Arc::new(make(&key)));
    }
    let cache = run.cache();
    if let Some(kept) = cache.get(site, &key) {
        let mut activity = run.activity();
        activity.used_a_cached_value = true;
        // So this case can use the device unseen, if the one that made the value could.
        activity.had_the_device |= kept.had_the_device;
        return Ok(kept.value);
    }

    let handles_before = Arc::strong_count(run);
    let generators_before = run.activity().generators;
    let value = Arc::new(make(&key));
    // A value whose making wgpu has refused in part must not be kept.
    run.check_health()?;
    if run.activity().generators != generators_before {
        return Err(Failure::new(
            FailureKind::Test,
            "a cached value is made from random data, which differs from case to case",
        )
        .help("draw the data outside the closure, or from `Rng::new` with a fixed seed"));
    }
    if Arc::strong_count(run) > handles_before {
        return Err(Failure::new(
            FailureKind::Test,
            "a cached value holds a buffer or kernel, which is valid for one case only",
        )
        .help("make those outside the closure: compiled kernels are kept in any case"));
    }
    cache.insert(site, key, &value, run.had_the_device());
    Ok(value)
}

/// Tells closures apart, even those that borrow.
pub(super) fn type_of<F>(_: &F) -> TypeId {
    typeid::of::<F>()
}
