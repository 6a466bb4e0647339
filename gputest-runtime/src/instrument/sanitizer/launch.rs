//! The commands of one instrumented dispatch.

use std::sync::Arc;

use gputest_metadata::outcome::Failure;
use gputest_sanitizer::{Bound, Plan, Watch};

use super::compile::Sanitized;
use super::shadow::Shadow;
use crate::device::{Context, upload};
use crate::dispatch::{Binding, Command, Dispatch, Resource};

/// A dispatch with its instrumented pipeline, and the layout of its shadow memory.
pub(super) struct Planned<'a> {
    pub dispatch: &'a Dispatch,
    pub sanitized: Arc<Sanitized>,
    pub plan: Plan,
}

/// How a dispatch is to record what it finds.
pub(super) struct Recording {
    /// Its number among the instrumented dispatches of its run.
    pub number: usize,
    pub findings: wgpu::Buffer,
    pub watch: Watch,
}

impl Planned<'_> {
    /// Sets the shadow memory up, runs the dispatch in as many launches as that has room for, and
    /// keeps what it has written.
    pub fn encode(
        &self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        shadow: &mut Shadow,
        recording: &Recording,
    ) -> Result<(), Failure> {
        let Self {
            dispatch,
            sanitized,
            plan,
        } = self;
        let memory = shadow.memory(context, plan.size)?;
        // Each output's bits, with the offset in `memory` at which this dispatch has them.
        let mut written = Vec::new();
        for (identity, bytes) in &plan.written {
            if let Some((_, range)) = dispatch.buffers().nth(*identity) {
                written.push((shadow.written(context, &range.buffer)?, bytes.start));
            }
        }
        let places = sanitized.program.bindings;
        let mut commands = Vec::new();
        for words in plan.launches(recording.number, &recording.watch) {
            let words = bytemuck::cast_slice(&words);
            let params = upload::with_data(context, words, words.len())?;
            let added = [
                Binding::of_whole(places.params.into(), params),
                Binding::of_whole(places.shadow.into(), memory.clone()),
                Binding::of_whole(places.findings.into(), recording.findings.clone()),
            ];
            commands.push(Command::new(context, dispatch, &sanitized.pipeline, &added));
        }

        encoder.clear_buffer(&memory, 0, Some(plan.size));
        for (bits, offset) in &written {
            encoder.copy_buffer_to_buffer(bits, 0, &memory, *offset, bits.size());
        }
        for (number, command) in commands.iter().enumerate() {
            if number > 0 {
                let bytes = &plan.per_launch;
                encoder.clear_buffer(&memory, bytes.start, Some(bytes.end - bytes.start));
            }
            command.encode(encoder);
        }
        for (bits, offset) in &written {
            encoder.copy_buffer_to_buffer(&memory, *offset, bits, 0, bits.size());
        }
        Ok(())
    }
}

/// The dispatch's buffers and textures as the planner wants them. The identity of a buffer is the
/// position, among [`Dispatch::buffers`], of the first range of it.
pub(super) fn describe_resources(dispatch: &Dispatch) -> Vec<Bound> {
    let mut described = Vec::new();
    for (variable, resource) in dispatch.resources() {
        let place = variable.place.into();
        match resource {
            Resource::Buffer(range) => {
                let first = dispatch
                    .buffers()
                    .position(|(_, other)| other.buffer == range.buffer);
                described.push(Bound {
                    filled: range.data_size,
                    offset: range.bytes.start,
                    buffer_size: range.buffer.size(),
                    ..Bound::whole(place, range.size(), first.unwrap_or_default())
                });
            }
            Resource::Texture(range) => {
                let [width, height, depth] = range.size();
                let texels = u64::from(width) * u64::from(height) * u64::from(depth);
                described.push(Bound {
                    extent: [width, height],
                    ..Bound::whole(place, texels, usize::MAX)
                });
            }
            Resource::Sampler(_) => {}
        }
    }
    described
}
