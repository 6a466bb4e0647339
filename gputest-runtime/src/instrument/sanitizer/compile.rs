//! Making the instrumented pipelines, and keeping them.

use std::sync::{Arc, Mutex, OnceLock};

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::{Options, Program, Subject, instrument};
use lru::LruCache;

use super::gap::Gap;
use super::shadow::MARK_PLACES;
use crate::device::{COMPILED_KEPT, Context, Pipeline};
use crate::reflect::{EntryPoint, EntryPointKey, Place};
use crate::support::lock;

/// A pipeline with the sanitizer's checks in it.
pub(super) struct Sanitized {
    pub program: Program,
    pub pipeline: Pipeline,
}

/// An instrumented pipeline, or the reason why there can be none.
type Compiled = Result<Arc<Sanitized>, Gap>;

/// The instrumented forms of a device's pipelines.
pub(in crate::instrument) struct SanitizedPipelines {
    instrumented: Mutex<LruCache<(EntryPointKey, Options), Compiled>>,
    marking: OnceLock<Pipeline>,
}

impl Default for SanitizedPipelines {
    fn default() -> Self {
        Self {
            instrumented: Mutex::new(LruCache::new(COMPILED_KEPT)),
            marking: OnceLock::new(),
        }
    }
}

impl SanitizedPipelines {
    pub(super) fn get(
        &self,
        context: &Context,
        entry_point: &EntryPoint,
        options: &Options,
    ) -> Result<Compiled, Failure> {
        let key = (entry_point.key.clone(), options.clone());
        lock(&self.instrumented)
            .try_get_or_insert(key, || compile(context, entry_point, options))
            .cloned()
    }

    /// The pipeline of `mark.wgsl`.
    pub(super) fn marking(&self, context: &Context) -> Result<&Pipeline, Failure> {
        if let Some(pipeline) = self.marking.get() {
            return Ok(pipeline);
        }
        let module = context
            .device
            .create_shader_module(wgpu::include_wgsl!("mark.wgsl"));
        let pipeline = Pipeline::new(context, &module, None, &[], MARK_PLACES.to_vec(), None)?;
        Ok(self.marking.get_or_init(|| pipeline))
    }
}

fn compile(
    context: &Context,
    entry_point: &EntryPoint,
    options: &Options,
) -> Result<Compiled, Failure> {
    let shader = &entry_point.shader;
    let subject = Subject {
        source: &shader.source,
        module: &shader.ir,
        info: &shader.info,
        entry_point: &entry_point.name,
        constants: &entry_point.constants,
    };
    let (ir, program) = match instrument(subject, options) {
        Ok(instrumented) => instrumented,
        Err(unsupported) => return Ok(Err(Gap::Unsupported(unsupported))),
    };
    tracing::debug!(entry_point = entry_point.name, pass = ?options.pass, "instrumented a shader");

    // The rewritten shader has one entry point, and its constants have their values.
    let places = program.used.iter().copied().map(Place::from).collect();
    match Pipeline::of_ir(context, ir, entry_point, &[], places) {
        Ok(pipeline) => Ok(Ok(Arc::new(Sanitized { program, pipeline }))),
        // The plain shader was accepted, so this is no fault of the case.
        Err(failure) if failure.kind == FailureKind::Validation && context.loss().is_none() => {
            Ok(Err(Gap::Refused(failure.diagnostic.headline)))
        }
        Err(failure) => Err(failure),
    }
}
