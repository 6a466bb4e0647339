//! The link from all the proxies of a case's device back to the case that is running.

use std::fmt;
use std::sync::Mutex;

use crate::device::Problem;
use crate::instrument::Passes;
use crate::support::lock;

pub(super) struct Observer {
    /// Whether dispatches are recorded, so that passes can be given.
    pub is_recording: bool,
    report: Box<dyn Fn(Problem<'_>) + Send + Sync>,
    /// The errors that a scope caught, and that nobody then asked for.
    unread: Mutex<Vec<wgpu::Error>>,
    /// Those of the present run. A library's objects outlive it, and may be used on any thread.
    passes: Mutex<Passes>,
}

impl Observer {
    pub fn new(is_recording: bool, report: impl Fn(Problem<'_>) + Send + Sync + 'static) -> Self {
        Self {
            is_recording,
            report: Box::new(report),
            unread: Mutex::default(),
            passes: Mutex::default(),
        }
    }

    pub fn report(&self, problem: Problem<'_>) {
        (self.report)(problem);
    }

    pub fn add_unread(&self, error: Option<wgpu::Error>) {
        lock(&self.unread).extend(error);
    }

    pub fn take_unread(&self) -> Vec<wgpu::Error> {
        std::mem::take(&mut *lock(&self.unread))
    }

    pub fn passes(&self) -> Passes {
        lock(&self.passes).clone()
    }

    pub fn replace_passes(&self, passes: Passes) -> Passes {
        std::mem::replace(&mut *lock(&self.passes), passes)
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").finish_non_exhaustive()
    }
}
