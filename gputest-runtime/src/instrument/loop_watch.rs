//! Finding out whether the driver cut a loop short.
//!
//! Mesa's software drivers give each invocation 65,535 rounds for all of its loops, and then leave
//! every loop after one round. A right kernel then gives wrong values, and an endless one ends.

use std::sync::{Arc, Mutex};

use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::outcome::Failure;
use gputest_sanitizer::loops::{self, FLAG_WIDTH};
use lru::LruCache;

use crate::device::{COMPILED_KEPT, Context, Pipeline, Readback, texture};
use crate::dispatch::{Binding, Command, Dispatch, Resource, TextureRange};
use crate::reflect::{EntryPoint, EntryPointKey, Place};
use crate::support::{Caller, lock};

/// A pipeline that sets a flag if its loops were cut.
struct Watched {
    pipeline: Pipeline,
    flag: Place,
}

/// The watched forms of a device's pipelines. `None` stands for one that has no such form.
pub(super) struct WatchedPipelines(Mutex<LruCache<EntryPointKey, Option<Arc<Watched>>>>);

impl Default for WatchedPipelines {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(COMPILED_KEPT)))
    }
}

/// Follows the dispatches of one run of a test.
#[derive(Default)]
pub(crate) struct LoopWatch {
    flags: Mutex<Vec<Flag>>,
}

/// A texture that a watched shader writes to if its loops were cut.
struct Flag {
    meaning: CutLoop,
    context: Arc<Context>,
    texture: wgpu::Texture,
}

/// A dispatch in which a loop was cut. They sort by their place in the test's source.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CutLoop {
    caller: Option<Caller>,
    entry_point: String,
}

impl LoopWatch {
    /// Encodes the dispatch watched. Gives `false` if its shader has no loop, or cannot be watched.
    pub(super) fn encode(
        &self,
        context: &Arc<Context>,
        encoder: &mut wgpu::CommandEncoder,
        dispatch: &Dispatch,
        pipelines: &WatchedPipelines,
    ) -> Result<bool, Failure> {
        let entry_point = &dispatch.entry_point;
        if !entry_point.shader.has_loop {
            return Ok(false);
        }
        // An earlier error must not be taken for a refusal of the watched shader.
        context.check_health()?;
        let watched = lock(&pipelines.0)
            .get_or_insert(entry_point.key.clone(), || compile(context, entry_point))
            .clone();
        let Some(watched) = watched else {
            return Ok(false);
        };

        let cut = CutLoop {
            caller: dispatch.caller,
            entry_point: entry_point.name.clone(),
        };
        let mut flags = lock(&self.flags);
        let known = flags
            .iter()
            .find(|flag| flag.meaning == cut && flag.context.device == context.device);
        let texture = match known {
            Some(flag) => flag.texture.clone(),
            None => {
                let texture = new_flag(context);
                flags.push(Flag {
                    meaning: cut,
                    context: Arc::clone(context),
                    texture: texture.clone(),
                });
                texture
            }
        };
        let flag = Binding {
            place: watched.flag,
            resource: Resource::Texture(TextureRange::whole(
                texture.create_view(&Default::default()),
            )),
        };
        Command::new(context, dispatch, &watched.pipeline, &[flag]).encode(encoder);
        Ok(true)
    }

    /// Reads the flags, and gives the first dispatch in the test's source that has one set.
    pub fn first_cut(&self) -> Result<Option<CutLoop>, Failure> {
        let mut flags = std::mem::take(&mut *lock(&self.flags));
        flags.sort_by(|one, other| one.meaning.cmp(&other.meaning));
        for Flag {
            meaning,
            context,
            texture,
        } in flags
        {
            let texels = texture::read(&Readback::new(context), &texture)?;
            if texels.iter().any(|&byte| byte != 0) {
                return Ok(Some(meaning));
            }
        }
        Ok(None)
    }
}

/// The plain shader was accepted, so a refusal of this one is no fault of the case.
fn compile(context: &Context, entry_point: &EntryPoint) -> Option<Arc<Watched>> {
    let (ir, binding) =
        loops::watch(entry_point.shader.text_for_device(), &entry_point.name).ok()?;
    let flag = Place { group: 0, binding };
    let mut places = vec![flag];
    places.extend(entry_point.used_variables().map(|variable| variable.place));
    let pipeline =
        Pipeline::of_ir(context, ir, entry_point, &entry_point.constants, places).ok()?;
    Some(Arc::new(Watched { pipeline, flag }))
}

/// A texture and not a buffer, since a kernel may use all the buffers that it is allowed.
fn new_flag(context: &Context) -> wgpu::Texture {
    context.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("gputest loop watch"),
        size: wgpu::Extent3d {
            width: FLAG_WIDTH,
            ..Default::default()
        },
        format: wgpu::TextureFormat::R32Uint,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC,
        ..crate::compat::plain_texture()
    })
}

impl CutLoop {
    /// What happened, and where.
    pub fn diagnostic(&self) -> Diagnostic {
        let headline = format!(
            "the driver cut a loop of `{}` short: Mesa's software drivers allow an invocation \
             65,535 rounds in all of its loops together",
            self.entry_point
        );
        Diagnostic {
            location: self.caller.map(ToString::to_string),
            ..Diagnostic::new(headline)
        }
    }
}
