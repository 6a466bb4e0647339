//! Dispatches with instrumented shaders, and what they leave for `hazards` to judge.

mod compile;
mod request;
mod shadow;
mod submit;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use gputest_sanitizer::{Hazard, Plan, SHADOW_LIMIT, Watch};

use super::context::{Caller, lock};
use compile::Instrumented;
pub(super) use compile::Variants;
pub(super) use request::Request;
use shadow::Shadow;

pub(super) const COMPILER_FAILED: &str = "the driver failed to compile its instrumented shader";

/// Follows the dispatches of one run of a test.
#[derive(Default)]
pub(super) struct Sanitizer(pub Mutex<State>);

#[derive(Default)]
pub(super) struct State {
    pub allowed: BTreeSet<Hazard>,
    /// The instrumented dispatches so far.
    pub dispatches: Vec<(Arc<Instrumented>, Caller)>,
    /// Those of the bodies given to `must_fail`.
    pub nested_dispatches: usize,
    /// Why something was not checked.
    pub gaps: BTreeSet<String>,
    shadow: Shadow,
    /// Where the dispatches raise their alarm.
    pub alarm: Option<wgpu::Buffer>,
    /// What it must give for `Alarm::ended`.
    pub ending: u32,
    pub inquiry: Option<Inquiry>,
}

/// In a rerun, the dispatch that is to record the details.
pub(super) struct Inquiry {
    pub dispatch: usize,
    pub watch: Watch,
    pub answer: Option<(Arc<Instrumented>, Plan, wgpu::Buffer)>,
}

/// The limits that leave room for the sanitizer's bindings beside all that a case may use.
pub(super) fn with_room(mut limits: wgpu::Limits) -> wgpu::Limits {
    let raise = |limit: &mut u32, by| *limit = limit.saturating_add(by);
    raise(&mut limits.max_storage_buffers_per_shader_stage, 2);
    raise(&mut limits.max_uniform_buffers_per_shader_stage, 1);
    raise(
        &mut limits.max_buffers_and_acceleration_structures_per_shader_stage,
        3,
    );
    for size in [
        &mut limits.max_buffer_size,
        &mut limits.max_storage_buffer_binding_size,
    ] {
        *size = SHADOW_LIMIT.max(*size);
    }
    limits
}

impl State {
    pub fn new(allowed: BTreeSet<Hazard>, inquiry: Option<Inquiry>) -> Self {
        Self {
            allowed,
            inquiry,
            ..Self::default()
        }
    }
}

impl Sanitizer {
    /// All that the dispatches left, but for their shadow memory.
    pub fn finish(&self) -> State {
        State {
            shadow: Shadow::default(),
            ..std::mem::take(&mut *lock(&self.0))
        }
    }

    /// Notes that the test has had the device, with which it can make pipelines of its own.
    pub fn bypassed(&self) {
        let reason = "it used `gpu.device()`, whose pipelines cannot be instrumented";
        lock(&self.0).gaps.insert(reason.to_owned());
    }
}
