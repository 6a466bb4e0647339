//! From a dispatch to its commands.

use std::sync::Arc;

use gputest_metadata::outcome::Failure;

use super::loop_watch::{LoopWatch, WatchedPipelines};
use super::probe::{Printer, Probe, Probed, RewrittenPipelines, StoreWatch};
use super::room;
use super::sanitizer::{SanitizedPipelines, Sanitizer};
use crate::device::{Context, Pipeline};
use crate::dispatch::{BufferRange, Command, Dispatch};
use crate::support::callbacks;

/// The instrumentation that one run of a test's body asks for. By default there is none.
#[derive(Clone, Default)]
pub(crate) struct Passes {
    pub sanitizer: Option<Arc<Sanitizer>>,
    /// The sanitizer takes the shader that it has made.
    pub probe: Option<Probe>,
    /// It comes before the probe, and touches only shaders that print.
    pub printer: Option<Arc<Printer>>,
    /// It takes the printer's place.
    pub store_watch: Option<Arc<StoreWatch>>,
    /// It must see the shader's own loops and no others, so the other passes rest while this is set.
    pub loop_watch: Option<Arc<LoopWatch>>,
}

/// Offers the dispatches of one device to the passes, and keeps the pipelines that those make.
pub(crate) struct Dispatcher {
    context: Arc<Context>,
    /// Whether the device has more than its case may use, so that wgpu does not hold it to that.
    has_room: bool,
    sanitized: SanitizedPipelines,
    watched: WatchedPipelines,
    rewritten: RewrittenPipelines,
}

impl Passes {
    /// Whether every dispatch that does not print runs as it was written.
    pub fn are_none(&self) -> bool {
        self.sanitizer.is_none()
            && self.probe.is_none()
            && self.store_watch.is_none()
            && self.loop_watch.is_none()
    }
}

impl Dispatcher {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            has_room: context.device.limits() != context.limits,
            context,
            sanitized: SanitizedPipelines::default(),
            watched: WatchedPipelines::default(),
            rewritten: RewrittenPipelines::default(),
        }
    }

    /// Submits a dispatch whose own pipeline is `plain`, and returns without waiting for it. If it
    /// ran as it was written, this gives the command that runs it again.
    pub fn submit(
        &self,
        dispatch: &Dispatch,
        plain: &Pipeline,
        passes: &Passes,
    ) -> Result<Option<Command>, Failure> {
        let context = &*self.context;
        // A pass holds its lock while it waits, and a library's callback may need that lock.
        callbacks::hold(|| {
            context.catching_errors(|| {
                let mut encoder = context.device.create_command_encoder(&Default::default());
                let mut as_written = None;
                if !self.encode_instrumented(&mut encoder, dispatch, passes)? {
                    let command = as_written.insert(Command::new(context, dispatch, plain, &[]));
                    command.encode(&mut encoder);
                }
                context.queue.submit([encoder.finish()]);
                Ok(as_written)
            })
        })
    }

    /// Has one of the passes encode the dispatch. Gives `false` if none has, and it is to run as it
    /// was written.
    pub fn encode_instrumented(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        dispatch: &Dispatch,
        passes: &Passes,
    ) -> Result<bool, Failure> {
        let context = &self.context;
        let is_instrumented = if let Some(watch) = &passes.loop_watch {
            watch.encode(context, encoder, dispatch, &self.watched)?
        } else {
            if self.has_room || !passes.are_none() {
                room::check_bindings(dispatch, &context.limits)?;
            }
            self.encode_probed(encoder, dispatch, passes)?
        };
        let at = dispatch.caller.map(tracing::field::display);
        tracing::trace!(
            entry_point = dispatch.entry_point.name,
            is_instrumented,
            at,
            "a dispatch"
        );
        Ok(is_instrumented)
    }

    fn encode_probed(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        dispatch: &Dispatch,
        passes: &Passes,
    ) -> Result<bool, Failure> {
        let context = &self.context;
        let encode_sanitized = |encoder: &mut _, dispatch| match &passes.sanitizer {
            Some(sanitizer) => sanitizer.encode(context, encoder, dispatch, &self.sanitized),
            None => Ok(false),
        };
        let probed = self.rewrite(encoder, dispatch, passes)?;
        let Some(probed) = &probed else {
            return encode_sanitized(encoder, dispatch);
        };
        for part in &probed.dispatches {
            if !encode_sanitized(encoder, part)? {
                Command::new(context, part, &probed.rewritten.pipeline, &[]).encode(encoder);
            }
        }
        Ok(true)
    }

    /// Applies the passes that come before the sanitizer. Gives `None` if none has changed anything.
    fn rewrite(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        dispatch: &Dispatch,
        passes: &Passes,
    ) -> Result<Option<Probed>, Failure> {
        let context = &self.context;
        if dispatch.workgroups.are_none() || dispatch.workgroups.exceed(&context.limits) {
            return Ok(None);
        }
        let mut journaled = None;
        if let Some(watch) = &passes.store_watch {
            journaled = watch.apply(context, dispatch, &self.rewritten)?;
        } else if let Some(printer) = &passes.printer {
            journaled = printer.apply(context, encoder, dispatch, &self.rewritten)?;
        }
        let Some(probe) = &passes.probe else {
            return Ok(journaled);
        };
        let dispatch = journaled.as_ref().map_or(dispatch, |it| &it.dispatches[0]);
        let probed = probe.apply(context, dispatch, &self.rewritten)?;
        Ok(probed.or(journaled))
    }

    /// Tells the passes that something other than a dispatch has written `range`: a copy from `source`,
    /// or else a clear or the host.
    pub fn note_write(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        range: &BufferRange,
        source: Option<&BufferRange>,
        passes: &Passes,
    ) -> Result<(), Failure> {
        match &passes.sanitizer {
            Some(sanitizer) => {
                sanitizer.note_write(&self.context, encoder, range, source, &self.sanitized)
            }
            None => Ok(()),
        }
    }
}
