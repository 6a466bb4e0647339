//! The passes that rewrite a shader before the sanitizer sees it: one for `--coverage`, and one that
//! bounds loops and decides the order of workgroups.

mod coverage;
mod guard;
mod order;
mod rewritten;

use std::sync::Arc;

use gputest_metadata::outcome::Failure;

pub(crate) use coverage::{CoverageProbe, ReachedShader};
pub(crate) use guard::Guard;
use rewritten::Rewritten;
pub(super) use rewritten::RewrittenPipelines;

use crate::device::{Context, Readback};
use crate::dispatch::Dispatch;

/// One of the two passes. No run needs both.
#[derive(Clone)]
pub(crate) enum Probe {
    Coverage(Arc<CoverageProbe>),
    Guard(Arc<Guard>),
}

/// What runs in the place of one dispatch.
pub(super) struct Probed {
    pub rewritten: Arc<Rewritten>,
    /// They run one after another.
    pub dispatches: Vec<Dispatch>,
}

impl Probe {
    /// Gives `None` if the dispatch is to run as it was written.
    pub(super) fn apply(
        &self,
        context: &Arc<Context>,
        dispatch: &Dispatch,
        pipelines: &RewrittenPipelines,
    ) -> Result<Option<Probed>, Failure> {
        if dispatch.workgroups.are_none() || dispatch.workgroups.exceed(&context.limits) {
            return Ok(None);
        }
        match self {
            Self::Coverage(coverage) => coverage.apply(context, dispatch, pipelines),
            Self::Guard(guard) => guard.apply(context, dispatch, pipelines),
        }
    }

    /// Notes that some dispatch has run without the pass, for this reason.
    pub fn add_gap(&self, reason: String) {
        match self {
            Self::Coverage(coverage) => coverage.add_gap(reason),
            Self::Guard(guard) => guard.add_gap(reason),
        }
    }

    /// Reads what has been left on the device of `readback`, which is about to be destroyed.
    pub fn save(&self, readback: &Readback) {
        match self {
            Self::Coverage(coverage) => coverage.save(readback),
            Self::Guard(guard) => guard.save(readback),
        }
    }
}
