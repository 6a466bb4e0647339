//! Calling a function of a shader for each element of some buffers.

use std::sync::Arc;

use gputest_metadata::outcome::Failure;

use super::argument::Argument;
use super::launch::{Counts, Launch};
use super::state::Run;
use super::storage::Storage;
use super::test_buffer::TestBuffer;
use crate::reflect::{Batch, Offer, Wrapper};
use crate::support::Caller;

/// The buffers that a test has given for a call so far.
#[derive(Clone, Default)]
pub(crate) struct Call {
    pub arguments: Vec<Arc<TestBuffer>>,
    pub result: Option<Arc<TestBuffer>>,
}

impl Call {
    /// Submits the calls of `function`, with all else that `launch` binds, and returns without waiting.
    pub fn submit(
        &self,
        run: &Run,
        launch: &Launch,
        function: &str,
        caller: Caller,
    ) -> Result<(), Failure> {
        let arguments: Vec<_> = self.arguments.iter().map(batch).collect::<Result<_, _>>()?;
        let result = self.result.as_ref().map(batch).transpose()?;
        let shader = &launch.shader.shader;
        let wrapper = Wrapper::new(shader, function, &arguments, result)?;

        let whole = [shader.source.as_str(), &wrapper.text].concat();
        let mut launch = Launch {
            shader: run.device().compiler.shader(&whole)?,
            entry_point: Some(wrapper.entry_point),
            ..launch.clone()
        };
        let buffers = self.arguments.iter().chain(&self.result);
        for (buffer, (variable, name)) in buffers.zip(wrapper.variables) {
            buffer.record.name_after(&name);
            let argument = Argument::Buffer(Arc::clone(buffer));
            launch.arguments.push((Offer::Named(variable), argument));
        }
        let limit = run.context().limits.max_compute_workgroups_per_dimension;
        let rows = wrapper.workgroups.div_ceil(limit as usize);
        let counts = [wrapper.workgroups.div_ceil(rows) as u32, rows as u32, 1];
        launch.submit(run, Counts::Given(counts), caller)
    }
}

fn batch(buffer: &Arc<TestBuffer>) -> Result<Batch, Failure> {
    let record = &buffer.record;
    if !matches!(buffer.storage, Storage::Dense) {
        return Err(record
            .misuse("is strided, so it cannot be given to `call`")
            .help("give a buffer whose elements lie side by side"));
    }
    Ok(Batch {
        layout: record.layout,
        len: record.len,
    })
}
