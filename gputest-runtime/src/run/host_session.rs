//! Runs host cases, keeping their cached values between them.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use gputest_metadata::outcome::Outcome;

use super::host::{HostBody, HostContext, HostSetup};
use super::session::CaseRun;
use super::{outcome, reruns};
use crate::support::panics;

/// The host, as the cases of one process have it.
pub(crate) struct HostSession {
    context: Arc<HostContext>,
    is_sanitizing: bool,
}

impl HostSession {
    /// `is_sanitizing` says that the run has `--sanitize`, which checks nothing here.
    pub fn new(is_sanitizing: bool) -> Self {
        Self {
            context: Arc::default(),
            is_sanitizing,
        }
    }

    /// Runs a case with every default check. It never unwinds.
    pub fn run(&self, case: &CaseRun<'_>, body: HostBody<'_>) -> Outcome {
        let began = Instant::now();
        let setup = HostSetup {
            context: Arc::clone(&self.context),
            rng: case.rng(),
            shaping: case.shaping(),
            save_buffers: case.save_buffers.map(Path::to_owned),
            has_sanitize_flag: self.is_sanitizing,
            is_timed: false,
        };
        let panics_before = panics::count_on_other_threads();
        let conclusion = reruns::run_host_case(&setup, case.timed, body);
        let observed = setup.shaping.as_ref().filter(|_| case.is_trial);
        let observed = observed.map(|shaping| outcome::observed(&conclusion, shaping, None));

        let mut outcome = outcome::of_conclusion(conclusion, case.strict, case.variation.data);
        outcome.observed = observed.map(Box::new);
        outcome.seconds = began.elapsed().as_secs_f64();
        outcome::suspect_own_threads(&mut outcome, panics_before);
        if outcome.failure.is_some() {
            // A warning that has failed it comes after its last run.
            self.context.cache.clear();
        }
        outcome
    }

    /// Whether no further case may run in this process.
    pub fn is_spent(&self) -> bool {
        self.context.is_spoiled()
    }
}
