//! Finding out which lines and branches of its shaders a case runs.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::Failure;
use gputest_metadata::shader_map::{Probes, ShaderMap};
use gputest_sanitizer::probes::Covered;

use super::rewritten::{Probed, Rewrite, RewrittenPipelines};
use crate::device::{Context, Readback};
use crate::dispatch::Dispatch;
use crate::instrument::findings::FindingsBuffer;
use crate::reflect::Shader;
use crate::support::lock;

/// Follows the dispatches of one case, on all of its devices.
#[derive(Default)]
pub(crate) struct CoverageProbe {
    /// By the hash of the shader. It has an entry for each device that has run it.
    shaders: Mutex<HashMap<u128, Vec<Followed>>>,
    gaps: Mutex<BTreeSet<String>>,
}

struct Followed {
    shader: Arc<Shader>,
    probes: Arc<Probes>,
    bits: FindingsBuffer,
}

/// What a case has run of one shader.
pub(crate) struct ReachedShader {
    shader: Arc<Shader>,
    probes: Arc<Probes>,
    pub bits: Vec<u32>,
}

impl CoverageProbe {
    pub(super) fn apply(
        &self,
        context: &Arc<Context>,
        dispatch: &Dispatch,
        pipelines: &RewrittenPipelines,
    ) -> Result<Option<Probed>, Failure> {
        let shader = &dispatch.entry_point.shader;
        if shader.source.is_empty() {
            self.add_gap("its shader was not given as WGSL".to_owned());
            return Ok(None);
        }
        let rewritten = match pipelines.get(context, &dispatch.entry_point, Rewrite::Coverage)? {
            Ok(rewritten) => rewritten,
            Err(reason) => {
                self.add_gap(reason);
                return Ok(None);
            }
        };

        let mut shaders = lock(&self.shaders);
        let on_devices = shaders.entry(shader.hash).or_default();
        let known = on_devices.iter().position(|it| it.bits.is_on(context));
        if known.is_none() {
            let size = 4 * Covered::words(&rewritten.probes) as u64;
            on_devices.push(Followed {
                shader: Arc::clone(shader),
                probes: Arc::clone(&rewritten.probes),
                bits: FindingsBuffer::new(context, size)?,
            });
        }
        let bits = &on_devices[known.unwrap_or(on_devices.len() - 1)].bits;
        Ok(Some(rewritten.in_place_of(dispatch, bits.buffer.clone())))
    }

    pub(super) fn add_gap(&self, reason: String) {
        lock(&self.gaps).insert(reason);
    }

    pub(super) fn save(&self, readback: &Readback) {
        for followed in lock(&self.shaders).values_mut().flatten() {
            followed.bits.save(readback);
        }
    }

    /// Gives what has run, and the reasons why some dispatches were not followed.
    pub fn finish(&self, readback: &Readback) -> (Vec<ReachedShader>, Vec<String>) {
        let shaders = std::mem::take(&mut *lock(&self.shaders));
        let mut reached = Vec::new();
        for followed in shaders.into_values().flatten() {
            match followed.bits.read(readback) {
                Ok(bits) => reached.push(ReachedShader {
                    shader: followed.shader,
                    probes: followed.probes,
                    bits,
                }),
                Err(_) => self.add_gap("its device was lost".to_owned()),
            }
        }
        let gaps = std::mem::take(&mut *lock(&self.gaps));
        (reached, gaps.into_iter().collect())
    }
}

impl ReachedShader {
    /// The same for two shaders with the same map. Each major of naga has its own probes.
    pub fn key(&self) -> String {
        format!("{:032x}-{}", self.shader.hash, crate::compat::MAJOR)
    }

    /// What its bits mean.
    pub fn map(&self) -> ShaderMap {
        let origin = self.shader.origin_by_markers();
        ShaderMap {
            label: origin.place(None),
            text: self.shader.source.clone(),
            marked: origin.placed_lines(),
            probes: Probes::clone(&self.probes),
        }
    }
}
