//! Spreading the host's share of a large product over its cores.

use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

/// Runs `work` on every job, on as many threads as there are cores or jobs.
pub fn for_each<J: Send>(jobs: Vec<J>, work: impl Fn(J) + Sync) {
    if jobs.len() <= 1 {
        return jobs.into_iter().for_each(work);
    }
    let threads = thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(jobs.len());
    let queue = Mutex::new(jobs.into_iter());
    let next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| std::iter::from_fn(next).for_each(&work));
        }
    });
}
