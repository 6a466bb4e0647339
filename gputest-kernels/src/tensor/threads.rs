//! Sharing work on tensors among threads, where there is enough of it.

use rayon::prelude::*;

/// Fewer steps than this are not worth a thread.
const WORTH_A_THREAD: usize = 1 << 20;

/// Does `work` on each of `parts`, which each take about so many `steps`.
pub fn for_each_part<T: Send>(parts: &mut [T], steps: usize, work: impl Fn(&mut T) + Sync) {
    let parts_per_task = WORTH_A_THREAD.div_ceil(steps.max(1));
    let run_task = |task: &mut [T]| {
        for part in task {
            work(part);
        }
    };
    // Even for one task, rayon would start a thread for each core.
    if parts.len() <= parts_per_task {
        run_task(parts);
    } else {
        parts.par_chunks_mut(parts_per_task).for_each(run_task);
    }
}
