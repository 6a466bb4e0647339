//! The passes that rewrite a shader before the sanitizer sees it: for `--coverage`, for bounding loops
//! and ordering workgroups, for printing, and for finding out who has stored a wrong value.

mod coverage;
mod guard;
mod order;
mod printer;
mod rewritten;
mod store_watch;

use std::sync::Arc;

use gputest_metadata::outcome::Failure;

pub(crate) use coverage::{CoverageProbe, ReachedShader};
pub(crate) use guard::Guard;
pub(crate) use printer::Printer;
pub(super) use rewritten::{Probed, RewrittenPipelines};
pub(crate) use store_watch::StoreWatch;

use crate::device::{Context, Readback};
use crate::dispatch::Dispatch;

/// One of the two passes that follow all of a case's dispatches. No run needs both.
#[derive(Clone)]
pub(crate) enum Probe {
    Coverage(Arc<CoverageProbe>),
    Guard(Arc<Guard>),
}

impl Probe {
    /// Gives `None` if the dispatch is to run as it was written.
    pub(super) fn apply(
        &self,
        context: &Arc<Context>,
        dispatch: &Dispatch,
        pipelines: &RewrittenPipelines,
    ) -> Result<Option<Probed>, Failure> {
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
