//! Turning what a test has given `gpu.kernel` into a dispatch, and telling the ledger about it.

use std::fmt::Display;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::any::AnyRun;
use super::argument::Argument;
use super::indirect;
use super::state::Run;
use super::test_buffer::TestBuffer;
use crate::device::CompiledShader;
use crate::diagnose::Writer;
use crate::dispatch::{Binding, Dispatch, Workgroups};
use crate::reflect::{self, EntryPoint, GivenMember, Offer, UniformValue, Variable};
use crate::support::Caller;

/// A shader with all that a test has given it so far.
#[derive(Clone)]
pub(crate) struct Launch {
    pub shader: Arc<CompiledShader>,
    pub entry_point: Option<String>,
    pub constants: Vec<(String, f64)>,
    pub arguments: Vec<(Offer, Argument)>,
    /// The immediates, if they were given as one value.
    pub immediates: Option<Arc<[u8]>>,
    /// The members of immediates that were given by name.
    pub immediate_members: Vec<Arc<GivenMember>>,
}

/// Where the workgroup counts of a dispatch come from.
pub(crate) enum Counts<'a> {
    Given([u32; 3]),
    /// They start at the element with this index.
    InBuffer(&'a TestBuffer, usize),
}

impl Launch {
    pub fn new(shader: Arc<CompiledShader>) -> Self {
        Self {
            shader,
            entry_point: None,
            constants: Vec::new(),
            arguments: Vec::new(),
            immediates: None,
            immediate_members: Vec::new(),
        }
    }

    /// Adds one member to the others of its uniform or immediates.
    pub fn add_member(&mut self, member: GivenMember) {
        let member = Arc::new(member);
        if self.shader.shader.has_immediates_called(member.variable()) {
            self.immediate_members.push(member);
            return;
        }
        let offer = Offer::Named(member.variable().to_owned());
        for (earlier_offer, argument) in &mut self.arguments {
            if *earlier_offer == offer
                && let Argument::Members(members) = argument
            {
                members.push(member);
                return;
            }
        }
        self.arguments
            .push((offer, Argument::Members(vec![member])));
    }

    /// Submits the workgroups, and returns without waiting for them.
    pub fn submit(&self, run: &Run, counts: Counts<'_>, caller: Caller) -> Result<(), Failure> {
        run.context().check_health()?;
        let kernel = run.device().compiler.kernel(
            &self.shader,
            self.entry_point.as_deref(),
            &self.constants,
        )?;
        let entry_point = &kernel.entry_point;
        let shader = &entry_point.shader;

        let mut bindings = Vec::new();
        let mut buffers = Vec::new();
        let mut uniforms = Vec::new();
        let mut remarks = Vec::new();
        for (variable, argument) in reflect::assign(&entry_point.variables, &self.arguments)? {
            let fitted = argument.fit(run.context(), shader, variable)?;
            bindings.push(Binding {
                place: variable.place,
                resource: fitted.resource,
            });
            if let Some(value) = fitted.value {
                uniforms.push(Arc::new(UniformValue::new(shader, variable, value)));
            }
            argument.add_remarks(variable, &mut remarks);
            if let Some(buffer) = argument.buffer() {
                buffers.push((variable, buffer));
            }
        }
        let immediates = self.immediate_bytes(entry_point)?;
        if let Some(variable) = &entry_point.immediates {
            remarks.extend(variable.remark_on_padding(&immediates));
            let value = Arc::from(&immediates[..]);
            uniforms.push(Arc::new(UniformValue::new(shader, variable, value)));
        }
        let (workgroups, workgroup_counts) = match counts {
            Counts::Given(counts) => (Workgroups::Direct(counts), counts),
            Counts::InBuffer(buffer, index) => indirect::workgroups(run, buffer, index, caller)?,
        };
        let dispatch = Dispatch {
            entry_point: Arc::clone(entry_point),
            bindings,
            immediates,
            uniforms,
            workgroups,
            caller: Some(caller),
        };

        for (variable, buffer) in &buffers {
            if variable.is_written {
                run.buffers.before_write(buffer, caller)?;
            }
        }
        run.submit(&dispatch, &kernel.pipeline)?;

        let writer = Arc::new(Writer {
            entry_point: entry_point.name.clone(),
            workgroups: workgroup_counts,
            workgroup_size: kernel.workgroup_size,
            uniforms: printable_uniforms(&dispatch),
            remarks,
            shares_memory: entry_point.shares_memory,
            bound: buffers.iter().map(|(_, buffer)| buffer.record.id).collect(),
        });
        for (variable, buffer) in buffers {
            note_use(run, &dispatch, &writer, variable, buffer);
        }
        Ok(())
    }

    /// The immediates of `entry_point`, in whole words. They are empty if it uses none.
    fn immediate_bytes(&self, entry_point: &EntryPoint) -> Result<Vec<u8>, Failure> {
        let shader = &entry_point.shader;
        let refusal = |headline: String| Failure::new(FailureKind::Validation, headline);
        let Some(variable) = &entry_point.immediates else {
            // As with a binding, a value may be meant for another entry point.
            if self.immediates.is_some() && shader.immediate_size().is_none() {
                let headline = "immediates are given, but the shader has no `var<immediate>`";
                return Err(refusal(headline.to_owned())
                    .help("give the value of a `var<uniform>` with `.uniform(&value)`"));
            }
            return Ok(Vec::new());
        };
        let mut members = self.immediate_members.clone();
        members.retain(|member| member.variable() == variable.name);

        let subject = variable.subject();
        let mut bytes = match &self.immediates {
            Some(_) if !members.is_empty() => {
                return Err(
                    refusal(format!("{subject} is given both whole and by member"))
                        .help("use either `.immediates(&value)` or `.member(path, value)`"),
                );
            }
            Some(value) => {
                variable.check_uniform(value)?;
                value.to_vec()
            }
            None if members.is_empty() => {
                return Err(refusal(format!("{subject} has no value"))
                    .help("give one with `.immediates(&value)` or `.member(path, value)`"));
            }
            None => reflect::encode_members(shader, variable, &members)?,
        };
        // This adds or drops nothing but padding.
        bytes.resize(variable.size_in_words() * size_of::<u32>(), 0);
        Ok(bytes)
    }
}

fn printable_uniforms(dispatch: &Dispatch) -> Vec<Arc<dyn Display + Send + Sync>> {
    let mut printable: Vec<Arc<dyn Display + Send + Sync>> = Vec::new();
    for uniform in &dispatch.uniforms {
        printable.push(uniform.clone());
    }
    printable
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
            record.set_members(dispatch.entry_point.members(variable, record.layout.size()));
        }
    }
    if variable.is_written {
        record.set_origin(origin(dispatch, variable));
    }
}

/// A hash that is the same for two dispatches that write `variable` with one kernel, at the same sizes.
fn origin(dispatch: &Dispatch, variable: &Variable) -> u64 {
    let entry_point = &dispatch.entry_point;
    let sizes: Vec<_> = dispatch.buffers().map(|(_, range)| range.size()).collect();
    let identity = (
        entry_point.shader.hash,
        &entry_point.name,
        &variable.name,
        sizes,
    );
    BuildHasherDefault::<DefaultHasher>::new().hash_one(identity)
}
