//! Making the rewritten pipelines.

use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::shader_map::Probes;
use gputest_sanitizer::probes::{self, GuardOptions, WatchedStores};
use lru::LruCache;

use crate::device::{COMPILED_KEPT, Context, Pipeline};
use crate::dispatch::{Binding, Dispatch, Workgroups};
use crate::reflect::{EntryPoint, EntryPointKey, PipelineSettings, Place};
use crate::support::lock;

/// What is done to a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Rewrite {
    Coverage,
    Guard(GuardOptions),
    Print,
    WatchStores,
}

/// An entry point that has been rewritten.
pub(in crate::instrument) struct Rewritten {
    entry_point: Arc<EntryPoint>,
    pub pipeline: Pipeline,
    /// Where it takes the buffer for what it finds.
    words: Place,
    /// Where it takes the uniform of a launch, if it runs in launches.
    pub(super) launch: Option<Place>,
    /// For coverage, what its bits mean.
    pub(super) probes: Arc<Probes>,
    /// If its stores are watched, what its journal means.
    pub(super) stores: Option<WatchedStores>,
}

/// What runs in the place of one dispatch.
pub(in crate::instrument) struct Probed {
    pub rewritten: Arc<Rewritten>,
    /// They run one after another.
    pub dispatches: Vec<Dispatch>,
}

/// A rewritten pipeline, or the reason why there can be none.
type Compiled = Result<Arc<Rewritten>, String>;

type Key = (EntryPointKey, PipelineSettings, Rewrite);

/// The rewritten forms of a device's pipelines.
pub(in crate::instrument) struct RewrittenPipelines(Mutex<LruCache<Key, Compiled>>);

impl Default for RewrittenPipelines {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(COMPILED_KEPT)))
    }
}

impl RewrittenPipelines {
    pub(super) fn get(
        &self,
        context: &Context,
        original: &EntryPoint,
        rewrite: Rewrite,
    ) -> Result<Compiled, Failure> {
        // An earlier error must not be taken for a refusal of the rewritten shader.
        context.check_health()?;
        let key = (original.key.clone(), original.settings.clone(), rewrite);
        lock(&self.0)
            .try_get_or_insert(key, || compile(context, original, rewrite))
            .cloned()
    }
}

fn compile(
    context: &Context,
    original: &EntryPoint,
    rewrite: Rewrite,
) -> Result<Compiled, Failure> {
    let shader = &original.shader;
    let name = &original.name;
    let mut launch = None;
    let mut probes = Probes::default();
    let mut stores = None;
    let parts = match rewrite {
        Rewrite::Coverage => probes::cover(&shader.ir, &shader.source, name).map(|covered| {
            probes = covered.probes;
            (covered.module, covered.binding)
        }),
        Rewrite::Guard(options) => {
            probes::guard(&shader.ir, &shader.info, name, options).map(|guarded| {
                launch = guarded.launch;
                (guarded.module, guarded.flags)
            })
        }
        Rewrite::Print => probes::print(&shader.ir, shader.prints(), name),
        Rewrite::WatchStores => {
            probes::watch_stores(&shader.ir, &shader.info, name).map(|(ir, journal, meaning)| {
                stores = Some(meaning);
                (ir, journal)
            })
        }
    };
    let (ir, words) = match parts {
        Ok(parts) => parts,
        Err(unsupported) => return Ok(Err(unsupported.to_string())),
    };
    let refusal = |why: String| Ok(Err(format!("its rewritten shader is refused: {why}")));
    let entry_point = match shader.rewritten(ir.clone(), &format!("{name} {rewrite:?}")) {
        Ok(shader) => original.in_shader(Arc::new(shader))?,
        Err(why) => return refusal(why),
    };
    tracing::debug!(entry_point = name, ?rewrite, "rewrote a shader");

    let used = entry_point.used_variables();
    let places = used.map(|variable| variable.place).collect();
    match Pipeline::of_ir(context, ir, &entry_point, &entry_point.constants, places) {
        Ok(pipeline) => Ok(Ok(Arc::new(Rewritten {
            entry_point: Arc::new(entry_point),
            pipeline,
            words: words.into(),
            launch: launch.map(Place::from),
            probes: Arc::new(probes),
            stores,
        }))),
        // The plain shader was accepted, so this is no fault of the case.
        Err(failure) if failure.kind == FailureKind::Validation && context.loss().is_none() => {
            refusal(failure.diagnostic.headline)
        }
        Err(failure) => Err(failure),
    }
}

impl Rewritten {
    /// What runs in the place of `original`, if that is one dispatch with the same workgroups.
    pub(super) fn in_place_of(self: Arc<Self>, original: &Dispatch, words: wgpu::Buffer) -> Probed {
        Probed {
            dispatches: vec![self.dispatch(original, words, original.workgroups.clone())],
            rewritten: self,
        }
    }

    /// `original` with this shader, for these `workgroups`.
    pub(super) fn dispatch(
        &self,
        original: &Dispatch,
        words: wgpu::Buffer,
        workgroups: Workgroups,
    ) -> Dispatch {
        let mut dispatch = Dispatch {
            entry_point: Arc::clone(&self.entry_point),
            workgroups,
            ..original.clone()
        };
        dispatch.bindings.push(Binding::of_whole(self.words, words));
        dispatch
    }
}
