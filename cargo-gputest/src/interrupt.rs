//! Ctrl-C and its kin: noted, so that a run can keep its results and clean up.

use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crate::error::Error;
use crate::os;

const TICK: Duration = Duration::from_millis(5);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn watch() -> Result<(), Error> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    for signal in [SIGINT, SIGTERM] {
        // The second one is obeyed at once.
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&REQUESTED))
            .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&REQUESTED)))
            .map_err(Error::system("watch for signals"))?;
    }
    Ok(())
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Waits for a child, and calls `meanwhile` every few milliseconds. The child is interrupted if we
/// are, or if `meanwhile` fails.
pub fn wait(
    mut child: Child,
    mut meanwhile: impl FnMut() -> Result<(), Error>,
) -> Result<ExitStatus, Error> {
    let mut health = Ok(());
    let mut told = false;
    loop {
        if let Some(status) = child.try_wait().map_err(Error::system("wait for cargo-nextest"))? {
            return health.map(|()| status);
        }
        health = health.and_then(|()| meanwhile());
        if (requested() || health.is_err()) && !told {
            told = true;
            os::interrupt(&mut child);
        }
        std::thread::sleep(TICK);
    }
}
