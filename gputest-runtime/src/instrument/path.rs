//! From a dispatch to the queue.

use std::sync::Arc;

use gputest_metadata::outcome::Failure;

use super::loop_watch::{LoopWatch, WatchedPipelines};
use super::sanitizer::{SanitizedPipelines, Sanitizer};
use crate::device::Context;
use crate::dispatch::{self, Command, Dispatch};

/// The instrumentation that one run of a test's body asks for. By default there is none.
#[derive(Clone, Default)]
pub(crate) struct Passes {
    pub sanitizer: Option<Arc<Sanitizer>>,
    /// The sanitizer has loops of its own, so it rests while this is set.
    pub loop_watch: Option<Arc<LoopWatch>>,
}

/// Submits the dispatches of one device, and keeps the pipelines that the passes make for it.
pub(crate) struct Dispatcher {
    context: Arc<Context>,
    sanitized: SanitizedPipelines,
    watched: WatchedPipelines,
}

impl Dispatcher {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            sanitized: SanitizedPipelines::default(),
            watched: WatchedPipelines::default(),
        }
    }

    /// Submits a dispatch, and returns without waiting for it. If it ran as it was written, this
    /// gives the command that runs it again.
    pub fn submit(&self, dispatch: &Dispatch, passes: &Passes) -> Result<Option<Command>, Failure> {
        let context = &*self.context;
        let is_instrumented = if let Some(watch) = &passes.loop_watch {
            watch.submit(context, dispatch, &self.watched)?
        } else if let Some(sanitizer) = &passes.sanitizer {
            sanitizer.submit(context, dispatch, &self.sanitized)?
        } else {
            false
        };
        tracing::trace!(entry_point = dispatch.kernel.entry_point.name, is_instrumented, at = %dispatch.caller, "a dispatch");
        if is_instrumented {
            return Ok(None);
        }
        context.catching_errors(|| {
            let command = Command::new(context, dispatch, &dispatch.kernel.pipeline, &[]);
            context
                .queue
                .submit([dispatch::encode(context, [&command], None)]);
            Ok(Some(command))
        })
    }
}
