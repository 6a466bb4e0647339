//! Matching what a test binds to what a shader declares.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga::{self, valid::GlobalUse};

use super::context::failure;
use super::members;
use super::slot::Slot;
use crate::check::Layout;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub group: u32,
    pub binding: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@group({}) @binding({})", self.group, self.binding)
    }
}

/// A resource that a shader declares.
pub(super) struct Variable {
    pub name: String,
    pub place: Place,
    /// Whether the entry point refers to it.
    pub used: bool,
    /// Whether the entry point loads from it, or uses it atomically.
    pub read: bool,
    pub writable: bool,
    /// Whether the entry point stores to it, or uses it atomically.
    pub written: bool,
    pub uniform: bool,
    /// Whether it takes a buffer, and not a texture or the like.
    is_buffer: bool,
    pub ty: naga::Handle<naga::Type>,
    /// The least that a buffer bound to it must have.
    pub size: u64,
    /// Its size with the padding that Rust's twin of it may fill: a `vec3` has a fourth component.
    room: usize,
    /// Its size, without the padding at the end of a struct.
    data_size: usize,
    /// The names and bytes of its members, if it is a struct.
    members: Vec<(String, Range<usize>)>,
    /// The distance between its elements, if it is an array, and the type of their scalars.
    elements: Option<(usize, Option<naga::Scalar>)>,
}

#[derive(Clone)]
pub(super) enum Resource {
    Buffer(Arc<Slot>),
    Uniform(Vec<u8>),
}

impl Variable {
    pub fn new(
        ir: &naga::Module,
        global: &naga::GlobalVariable,
        place: Place,
        uses: GlobalUse,
    ) -> Self {
        let size = |ty| ir.types[ty].inner.size(ir.to_ctx());
        let (mut data_size, mut members, mut elements) = (size(global.ty), Vec::new(), None);
        match &ir.types[global.ty].inner {
            naga::TypeInner::Struct { members: all, .. } => {
                data_size = all.last().map_or(0, |last| last.offset + size(last.ty));
                members.extend(all.iter().map(|member| {
                    let bytes = member.offset as usize..(member.offset + size(member.ty)) as usize;
                    (member.name.clone().unwrap_or_default(), bytes)
                }));
            }
            naga::TypeInner::Array { base, stride, .. } => {
                elements = Some((*stride as usize, ir.types[*base].inner.scalar()));
            }
            _ => {}
        }
        let writable = matches!(global.space, naga::AddressSpace::Storage { access }
            if access.contains(naga::StorageAccess::STORE));
        let (name, data_size) = (global.name.clone().unwrap_or_default(), data_size as usize);
        let uniform = global.space == naga::AddressSpace::Uniform;
        let (used, read) = (
            !uses.is_empty(),
            uses.intersects(GlobalUse::READ | GlobalUse::ATOMIC),
        );
        let is_buffer = global.space != naga::AddressSpace::Handle;
        let room = match ir.types[global.ty].inner {
            naga::TypeInner::Vector { .. } => size(global.ty).next_power_of_two(),
            _ => size(global.ty),
        } as usize;
        let (ty, size) = (global.ty, size(global.ty).into());
        Self {
            name,
            place,
            used,
            read,
            writable,
            written: uses.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC),
            uniform,
            is_buffer,
            ty,
            size,
            room,
            data_size,
            members,
            elements,
        }
    }

    /// Refuses a value that cannot fill this uniform, or that has data past its end.
    pub fn check_uniform(&self, value: &[u8]) -> Result<(), Failure> {
        let (name, size, given) = (&self.name, self.data_size, value.len());
        let help = if value.iter().skip(self.room).any(|&byte| byte != 0) {
            "check its types: Rust takes `0.5` for an f64, and a usize has 8 bytes. If the shader \
             declares only the start of it, use `.bind(&gpu.input(&[value]))`"
                .to_owned()
        } else if given >= size {
            return Ok(());
        } else if self.members.is_empty() {
            "give a value of the type that the shader declares".to_owned()
        } else {
            format!("pad the value to WGSL's layout: {}", self.offsets())
        };
        let message = format!(
            "the uniform `{name}` takes {size} bytes, but was given {given}\n  help: {help}"
        );
        Err(failure(FailureKind::Validation, message))
    }

    /// Refuses a buffer of `bytes` that cannot hold this variable.
    pub fn check_buffer(&self, bytes: u64) -> Result<(), Failure> {
        if bytes >= self.size {
            return Ok(());
        }
        let (name, size) = (&self.name, self.size);
        let message = format!(
            "`{name}` takes at least {size} bytes, but its buffer has {bytes}\n  \
             help: check the order of the bindings, and pad the buffer to the size of the WGSL type"
        );
        Err(failure(FailureKind::Validation, message))
    }

    fn offsets(&self) -> String {
        let offsets = self
            .members
            .iter()
            .map(|(name, bytes)| format!("{name} at {}", bytes.start));
        offsets.collect::<Vec<_>>().join(", ")
    }

    /// How the shader's idea of this variable differs from what it was given. That can be
    /// deliberate, so it is only told when a result is wrong.
    pub fn remark(&self, given: &Resource) -> Option<String> {
        match given {
            Resource::Buffer(slot) => self.remark_on_elements(slot.layout),
            Resource::Uniform(bytes) => self.remark_on_padding(bytes),
        }
    }

    fn remark_on_padding(&self, given: &[u8]) -> Option<String> {
        let mut gaps = self
            .members
            .windows(2)
            .map(|pair| pair[0].1.end..pair[1].1.start);
        let holds_data = |bytes: &[u8]| bytes.iter().any(|&byte| byte != 0);
        let gap = gaps.find(|gap| given.get(gap.clone()).is_some_and(holds_data))?;
        let (name, offsets) = (&self.name, self.offsets());
        Some(format!(
            "the uniform `{name}` has data in bytes {gap:?}, which are padding in WGSL ({offsets})"
        ))
    }

    fn remark_on_elements(&self, layout: Layout) -> Option<String> {
        let ((stride, scalar), name, size) = (self.elements?, &self.name, layout.size());
        if let Some(kind) = scalar.and_then(members::kind_of).filter(|_| !layout.opaque)
            && (kind.is_float(), kind.size()) != (layout.scalar.is_float(), layout.scalar.size())
        {
            let (taken, held) = (kind.name(), layout.scalar.name());
            return Some(format!(
                "the shader takes `{name}` as {taken}, but it holds {held}"
            ));
        }
        let compound = layout.lanes > 1 && (stride > size || scalar.is_none());
        (compound && stride != size).then(|| {
            format!("the elements of `{name}` have a stride of {stride} bytes in WGSL and {size} in Rust")
        })
    }
}

/// Pairs each variable that the entry point uses with its resource.
///
/// Those given a place come first. Then uniforms fill the `var<uniform>`s of group 0 in order, and
/// buffers the rest of that group.
pub(super) fn resolve<'a>(
    variables: &'a [Variable],
    given: &'a [(Option<Place>, Resource)],
) -> Result<Vec<(&'a Variable, &'a Resource)>, Failure> {
    let refuse = |problem: String| {
        let declared = variables
            .iter()
            .map(|v| format!("\n    {} {}", v.place, v.name));
        let message = format!(
            "{problem}; the shader declares:{}",
            declared.collect::<String>()
        );
        failure(FailureKind::Validation, message)
    };
    if let Some(Variable { name, .. }) = variables.iter().find(|it| it.used && !it.is_buffer) {
        let message = format!(
            "`{name}` is not a buffer, and `gpu.kernel` binds only those\n  \
             help: for textures and samplers, make a pipeline of your own on `gpu.device()`"
        );
        return Err(failure(FailureKind::Validation, message));
    }
    let is_uniform = |resource: &Resource| matches!(resource, Resource::Uniform(_));
    let mut given: Vec<_> = given.iter().collect();
    given.sort_by_key(|(place, resource)| {
        (place.is_none(), place.is_none() && !is_uniform(resource))
    });
    let mut bound = vec![None; variables.len()];
    for (place, resource) in given {
        let fits = |(variable, taken): &(&Variable, &mut Option<_>)| match place {
            Some(place) => variable.place == *place,
            None if taken.is_some() || variable.place.group != 0 => false,
            None => variable.uniform || !is_uniform(resource),
        };
        let Some((_, taken)) = variables.iter().zip(&mut bound).find(fits) else {
            return Err(refuse(match place {
                Some(place) => format!("there is no {place} to bind"),
                None if is_uniform(resource) => "group 0 has no `var<uniform>` left".to_owned(),
                None => "more buffers are bound than group 0 has bindings".to_owned(),
            }));
        };
        *taken = Some(resource);
    }
    let used = variables
        .iter()
        .zip(bound)
        .filter(|(variable, _)| variable.used);
    used.map(|(variable, resource)| match resource {
        Some(resource) => Ok((variable, resource)),
        None => Err(refuse(format!("nothing is bound to `{}`", variable.name))),
    })
    .collect()
}
