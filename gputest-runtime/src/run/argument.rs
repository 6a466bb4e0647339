//! What a test can give one of a shader's variables, and whether it fits.

use std::ops::{Bound, Range};
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::storage::Storage;
use super::test_buffer::TestBuffer;
use crate::device::{Context, check_size, upload};
use crate::dispatch::{BufferRange, Resource, TextureRange};
use crate::ledger::Purpose;
use crate::proxy;
use crate::reflect::{self, GivenMember, ResourceKind, Shader, Variable};

/// WGSL rounds the size of a uniform struct up to this.
const UNIFORM_ALIGNMENT: usize = 16;

/// The size of a binding is a multiple of this.
const WORD: usize = size_of::<u32>();

/// The ends of a range of elements, as the test gave them.
pub(crate) type Elements = (Bound<usize>, Bound<usize>);

/// What a test can give one of a shader's variables.
#[derive(Clone)]
pub(crate) enum Argument {
    Buffer(Arc<TestBuffer>),
    Range(Arc<TestBuffer>, Elements),
    /// The bytes of a value.
    Uniform(Arc<[u8]>),
    /// The members of a value.
    Members(Vec<Arc<GivenMember>>),
    /// A buffer whose elements are in a texture.
    Texture(Arc<TestBuffer>),
    /// A view that the test has made itself, of which nothing is known.
    TextureView(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

/// An argument that fits its variable.
pub(super) struct Fitted {
    pub resource: Resource,
    /// What a uniform holds, if the host knows that.
    pub value: Option<Arc<[u8]>>,
}

impl Argument {
    /// What `variable` gets, unless this does not fit it.
    pub(super) fn fit(
        &self,
        context: &Context,
        shader: &Shader,
        variable: &Variable,
    ) -> Result<Fitted, Failure> {
        let resource = match (self, variable.kind) {
            (Self::Buffer(buffer), ResourceKind::Buffer) => {
                return fit_buffer(context, variable, buffer, buffer.range());
            }
            (Self::Range(buffer, elements), ResourceKind::Buffer) => {
                let range = part_of(context, variable, buffer, *elements)?;
                return fit_buffer(context, variable, buffer, range);
            }
            (Self::Uniform(bytes), ResourceKind::Buffer) => {
                variable.check_uniform(bytes)?;
                return fit_value(context, variable, Arc::clone(bytes));
            }
            (Self::Members(members), ResourceKind::Buffer) if variable.is_uniform => {
                let bytes = reflect::encode_members(shader, variable, members)?;
                return fit_value(context, variable, bytes.into());
            }
            (Self::Texture(buffer), ResourceKind::Texture(declared))
                if let Storage::Texture(texture) = &buffer.storage =>
            {
                Resource::Texture(TextureRange::whole(texture.view(
                    context,
                    &variable.name,
                    declared,
                )?))
            }
            (Self::TextureView(view), ResourceKind::Texture(_)) => {
                Resource::Texture(proxy::texels_behind(view))
            }
            (Self::Sampler(sampler), ResourceKind::Sampler) => Resource::Sampler(sampler.clone()),
            _ => return Err(self.wrong_kind(variable)),
        };
        Ok(Fitted {
            resource,
            value: None,
        })
    }

    /// The test's buffer that it is, or is a part of.
    pub(super) fn buffer(&self) -> Option<&TestBuffer> {
        match self {
            Self::Buffer(buffer) | Self::Range(buffer, _) | Self::Texture(buffer) => Some(buffer),
            Self::Uniform(_) | Self::Members(_) | Self::TextureView(_) | Self::Sampler(_) => None,
        }
    }

    /// Adds what is odd about giving this to `variable`. A report tells it if a result is wrong.
    pub(super) fn add_remarks(&self, variable: &Variable, remarks: &mut Vec<String>) {
        if let Self::Uniform(bytes) = self {
            remarks.extend(variable.remark_on_padding(bytes));
        }
        let Some(buffer) = self.buffer() else {
            return;
        };
        remarks.extend(variable.remark_on_elements(buffer.record.layout));
        if let Storage::Strided(strided) = &buffer.storage {
            remarks.push(format!("`{}` {}", variable.name, strided.remark));
        }
    }

    fn wrong_kind(&self, variable: &Variable) -> Failure {
        let name = &variable.name;
        let given = match self {
            Self::Buffer(_) | Self::Range(..) => "a buffer",
            Self::Uniform(_) | Self::Members(_) => "a uniform",
            Self::Texture(_) | Self::TextureView(_) => "a texture",
            Self::Sampler(_) => "a sampler",
        };
        let help = match variable.kind {
            ResourceKind::Buffer => "it takes a buffer, so use `.bind(&buffer)`".to_owned(),
            ResourceKind::Texture(_) => {
                format!("it takes a texture, so use `.texture(\"{name}\", &texture)`")
            }
            ResourceKind::Sampler => {
                format!("it takes a sampler, so use `.sampler(\"{name}\", &descriptor)`")
            }
            ResourceKind::Other => "`gpu.kernel` cannot bind its type, so make a pipeline of your \
                                    own on `gpu.device()`"
                .to_owned(),
        };
        let headline = format!("`{name}` is not {given}, but was given one");
        Failure::new(FailureKind::Validation, headline).help(help)
    }
}

fn fit_value(context: &Context, variable: &Variable, bytes: Arc<[u8]>) -> Result<Fitted, Failure> {
    let size = bytes.len().max(variable.size);
    let buffer = upload::with_data(context, &bytes, size.next_multiple_of(UNIFORM_ALIGNMENT))?;
    Ok(Fitted {
        resource: Resource::Buffer(BufferRange::whole(buffer)),
        value: Some(bytes),
    })
}

fn fit_buffer(
    context: &Context,
    variable: &Variable,
    buffer: &TestBuffer,
    range: BufferRange,
) -> Result<Fitted, Failure> {
    let size = range.size();
    let limit = context.limits.max_storage_buffer_binding_size;
    let what = format_args!("the buffer bound to `{}`", variable.name);
    check_size(&what, size.into(), "max_storage_buffer_binding_size", limit)?;
    variable.check_buffer(size)?;

    // Only an input is sure to hold what was uploaded.
    let mut value = None;
    if variable.is_uniform
        && buffer.record.purpose == Purpose::Input
        && let Some(uploaded) = buffer.uploaded_to_raw()
    {
        let from_start = uploaded.get(range.bytes.start as usize..).unwrap_or(&[]);
        value = Some(from_start[..variable.size.min(from_start.len())].into());
    }
    Ok(Fitted {
        resource: Resource::Buffer(range),
        value,
    })
}

/// Those `elements` of `buffer`, unless `variable` cannot be bound to them.
fn part_of(
    context: &Context,
    variable: &Variable,
    buffer: &TestBuffer,
    elements: Elements,
) -> Result<BufferRange, Failure> {
    let name = &variable.name;
    let element_size = buffer.record.layout.size();
    let len = buffer.data_size() / element_size;
    let Some(Range { start, end }) = resolve(elements, len) else {
        let problem =
            format!("has {len} elements, and the range bound to `{name}` is not some of them");
        return Err(buffer
            .record
            .misuse(&problem)
            .help("give a range that lies within the buffer, and that is not empty"));
    };
    let bytes = start * element_size..end * element_size;
    check_offset(context, variable, start, element_size)?;
    // The buffer itself is padded to a word, so only its last range may end within one.
    if end < len && !bytes.len().is_multiple_of(WORD) {
        let headline = format!(
            "the range bound to `{name}` has {} bytes, and a binding must have a multiple of {WORD}",
            bytes.len()
        );
        return Err(Failure::new(FailureKind::Validation, headline)
            .help("lengthen the range to a whole word"));
    }
    Ok(BufferRange {
        bytes: bytes.start as u64..bytes.end.next_multiple_of(WORD) as u64,
        data_size: bytes.len() as u64,
        ..buffer.range()
    })
}

/// Refuses a range whose first element is not where a binding can start.
fn check_offset(
    context: &Context,
    variable: &Variable,
    first: usize,
    element_size: usize,
) -> Result<(), Failure> {
    let mut space = "storage";
    let mut alignment = context.limits.min_storage_buffer_offset_alignment;
    if variable.is_uniform {
        space = "uniform";
        alignment = context.limits.min_uniform_buffer_offset_alignment;
    }
    let offset = first * element_size;
    if offset.is_multiple_of(alignment as usize) {
        return Ok(());
    }
    let headline = format!(
        "the range bound to `{}` starts at element {first}, which is byte {offset} and no multiple \
         of {alignment} (min_{space}_buffer_offset_alignment)",
        variable.name
    );
    Err(Failure::new(FailureKind::Validation, headline).help(
        "start it at such a multiple; or bind all of a `strided` buffer, and tell the kernel its \
         offset",
    ))
}

/// The indices that `elements` stands for, if there are any and they lie within `0..len`.
fn resolve(elements: Elements, len: usize) -> Option<Range<usize>> {
    let start = match elements.0 {
        Bound::Included(first) => first,
        Bound::Excluded(before) => before.checked_add(1)?,
        Bound::Unbounded => 0,
    };
    let end = match elements.1 {
        Bound::Included(last) => last.checked_add(1)?,
        Bound::Excluded(end) => end,
        Bound::Unbounded => len,
    };
    if start < end && end <= len {
        Some(start..end)
    } else {
        None
    }
}
