//! Showing that a test can fail.

use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;

use gputest_metadata::outcome::FailureKind;

use super::case::Gpu;
use super::context::failure;
use super::scope::Start;
use super::{attempts, hazards};

impl Gpu {
    /// Shows that a test can fail: runs `fault` like a case of its own, with every default check,
    /// and gives its report. That counts as a check. If `fault` passes, this case fails.
    ///
    /// The report starts with `wrong value:`, `validation:`, `test:` or `sanitizer:`. Assert on it,
    /// or a typo in the shader will do for a caught fault. `fault` draws the same random data as this
    /// case does from its start, and should make its own buffers.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn relu(gpu: &Gpu, workgroups: u32) {}
    /// # fn case(gpu: &Gpu) {
    /// relu(gpu, 2);
    /// let report = gpu.must_fail(|gpu| relu(gpu, 1));
    /// assert!(report.contains("never written"), "{report}");
    /// # }
    /// ```
    #[track_caller]
    #[must_use = "assert that the report names the planted fault"]
    pub fn must_fail(&self, fault: impl Fn(&Gpu)) -> String {
        let (context, at) = (&self.scope.context, Some(Location::caller()));
        context.or_fail(Ok(()), at);
        let start = Start {
            save_buffers: None,
            loop_watch: None,
            ..self.scope.start.clone()
        };
        let mut verdict = hazards::run_nested(&start, &fault);
        attempts::blame_cut_loop(&start, &mut verdict, &fault);
        let Some(caught) = verdict.failure else {
            let message = "the planted fault was not caught: the body of `must_fail` passed";
            context.fail(failure(FailureKind::Test, message), at);
        };
        let kind = match caught.kind {
            FailureKind::WrongValue | FailureKind::LoopCut => "wrong value",
            FailureKind::Validation => "validation",
            FailureKind::Test => "test",
            FailureKind::Sanitizer => "sanitizer",
            _ => context.fail(caught, None),
        };
        self.scope.checked.store(true, Relaxed);
        format!("{kind}: {caught}")
    }
}
