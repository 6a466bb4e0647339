//! Turning what a test has given `gpu.kernel` into a dispatch, and telling the ledger about it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use gputest_metadata::outcome::Failure;

use super::state::Run;
use super::test_buffer::TestBuffer;
use crate::device::{CompiledShader, Context, check_size, upload};
use crate::diagnose::Writer;
use crate::dispatch::{Binding, BufferRange, Dispatch, Resource, Workgroups};
use crate::reflect::{self, Offer, Variable};
use crate::support::Caller;

/// WGSL rounds the size of a uniform struct up to this.
const UNIFORM_ALIGNMENT: usize = 16;

/// A shader with all that a test has given it so far.
#[derive(Clone)]
pub(crate) struct Launch {
    pub shader: Arc<CompiledShader>,
    pub entry_point: Option<String>,
    pub constants: Vec<(String, f64)>,
    pub arguments: Vec<(Offer, Argument)>,
}

/// What a test can give one of a shader's variables.
#[derive(Clone)]
pub(crate) enum Argument {
    Buffer(Arc<TestBuffer>),
    /// The bytes of a value.
    Uniform(Vec<u8>),
}

impl Launch {
    /// Submits that many workgroups, and returns without waiting for them.
    pub fn submit(&self, run: &Run, workgroups: [u32; 3], caller: Caller) -> Result<(), Failure> {
        run.context().check_health()?;
        let kernel = run.device().compiler.kernel(
            &self.shader,
            self.entry_point.as_deref(),
            &self.constants,
        )?;
        let assigned = reflect::assign(&kernel.entry_point.variables, &self.arguments)?;

        let mut bindings = Vec::new();
        let mut buffers = Vec::new();
        let mut remarks = Vec::new();
        for (variable, argument) in assigned {
            let range = argument.bind(run.context(), variable)?;
            bindings.push(Binding {
                place: variable.place,
                resource: Resource::Buffer(range),
            });
            remarks.extend(argument.remark(variable));
            if let Argument::Buffer(buffer) = argument {
                buffers.push((variable, &**buffer));
            }
        }
        let dispatch = Dispatch {
            kernel: Arc::clone(&kernel),
            bindings,
            immediates: Vec::new(),
            workgroups: Workgroups::Direct(workgroups),
            caller,
        };

        for (variable, buffer) in &buffers {
            if variable.is_written {
                run.buffers.before_write(buffer, caller)?;
            }
        }
        run.submit(&dispatch)?;

        let writer = Arc::new(Writer {
            entry_point: kernel.entry_point.name.clone(),
            workgroups,
            workgroup_size: kernel.workgroup_size,
            remarks,
            shares_memory: kernel.entry_point.shares_memory,
            bound: buffers.iter().map(|(_, buffer)| buffer.record.id).collect(),
        });
        for (variable, buffer) in buffers {
            note_use(run, &dispatch, &writer, variable, buffer);
        }
        Ok(())
    }
}

impl Argument {
    /// The range that `variable` gets, unless this does not fit it.
    fn bind(&self, context: &Context, variable: &Variable) -> Result<BufferRange, Failure> {
        match self {
            Self::Buffer(buffer) => {
                let size = buffer.raw.size();
                let limit = context.limits.max_storage_buffer_binding_size;
                let what = format_args!("the buffer bound to `{}`", variable.name);
                check_size(&what, size.into(), "max_storage_buffer_binding_size", limit)?;
                variable.check_buffer(size)?;
                Ok(buffer.range())
            }
            Self::Uniform(bytes) => {
                variable.check_uniform(bytes)?;
                let size = bytes
                    .len()
                    .max(variable.size)
                    .next_multiple_of(UNIFORM_ALIGNMENT);
                Ok(BufferRange::whole(upload::with_data(context, bytes, size)?))
            }
        }
    }

    /// What is odd about giving this to `variable`. A report tells it if a result is wrong.
    fn remark(&self, variable: &Variable) -> Option<String> {
        match self {
            Self::Buffer(buffer) => variable.remark_on_elements(buffer.record.layout),
            Self::Uniform(bytes) => variable.remark_on_padding(bytes),
        }
    }
}

/// Records what a dispatch that has been submitted can have done with one buffer.
fn note_use(
    run: &Run,
    dispatch: &Dispatch,
    writer: &Arc<Writer>,
    variable: &Variable,
    buffer: &TestBuffer,
) {
    let record = &buffer.record;
    if variable.is_read && record.starts_as_poison() && record.writer().is_none() {
        run.activity()
            .read_unwritten_output
            .get_or_insert_with(|| variable.name.clone());
    }
    record.name_after(&variable.name);
    if variable.is_writable {
        buffer.note_writer(writer);
        if record.layout.opaque {
            record.set_members(
                dispatch
                    .kernel
                    .entry_point
                    .members(variable, record.layout.size()),
            );
        }
    }
    if variable.is_written {
        record.set_origin(origin(dispatch, variable));
    }
}

/// A hash that is the same for two dispatches that write `variable` with one kernel, at the same sizes.
fn origin(dispatch: &Dispatch, variable: &Variable) -> u64 {
    let entry_point = &dispatch.kernel.entry_point;
    let sizes: Vec<_> = dispatch.buffers().map(|(_, range)| range.size()).collect();
    let identity = (
        entry_point.shader.hash,
        &entry_point.name,
        &variable.name,
        sizes,
    );
    BuildHasherDefault::<DefaultHasher>::new().hash_one(identity)
}
