//! Matching what a test binds to what a shader declares.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga::{self, valid::GlobalUse};

use super::context::failure;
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
    pub uniform: bool,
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
        let (used, read) = (!uses.is_empty(), uses.intersects(GlobalUse::READ | GlobalUse::ATOMIC));
        Self { name, place, used, read, writable, uniform, data_size, members, elements }
    }

    /// Refuses a value that cannot fill this uniform, which padding would otherwise hide.
    pub fn check_uniform(&self, given: usize) -> Result<(), Failure> {
        if given >= self.data_size {
            return Ok(());
        }
        let (name, size) = (&self.name, self.data_size);
        let mut message = format!("the uniform `{name}` takes {size} bytes, but was given {given}");
        if !self.members.is_empty() {
            message += &format!("\n  help: pad the value to WGSL's layout: {}", self.offsets());
        }
        Err(failure(FailureKind::Validation, message))
    }

    fn offsets(&self) -> String {
        let offsets = self.members.iter().map(|(name, bytes)| format!("{name} at {}", bytes.start));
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
        let mut gaps = self.members.windows(2).map(|pair| pair[0].1.end..pair[1].1.start);
        let holds_data = |bytes: &[u8]| bytes.iter().any(|&byte| byte != 0);
        let gap = gaps.find(|gap| given.get(gap.clone()).is_some_and(holds_data))?;
        let (name, offsets) = (&self.name, self.offsets());
        Some(format!(
            "the uniform `{name}` has data in bytes {gap:?}, which are padding in WGSL ({offsets})"
        ))
    }

    fn remark_on_elements(&self, layout: Layout) -> Option<String> {
        let ((stride, scalar), name, size) = (self.elements?, &self.name, layout.size());
        let float = scalar.is_some_and(|scalar| scalar.kind == naga::ScalarKind::Float);
        let other_type = scalar.filter(|scalar| {
            !layout.opaque
                && (float != layout.kind.is_float()
                    || usize::from(scalar.width) != layout.kind.size())
        });
        if let Some(scalar) = other_type {
            let letter = match scalar.kind {
                naga::ScalarKind::Float => 'f',
                naga::ScalarKind::Sint => 'i',
                _ => 'u',
            };
            let (bits, held) = (8 * scalar.width, layout.kind.name());
            return Some(format!(
                "the shader takes `{name}` as {letter}{bits}, but it holds {held}"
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
        let declared = variables.iter().map(|v| format!("\n    {} {}", v.place, v.name));
        let message = format!("{problem}; the shader declares:{}", declared.collect::<String>());
        failure(FailureKind::Validation, message)
    };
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
    let used = variables.iter().zip(bound).filter(|(variable, _)| variable.used);
    used.map(|(variable, resource)| match resource {
        Some(resource) => Ok((variable, resource)),
        None => Err(refuse(format!("nothing is bound to `{}`", variable.name))),
    })
    .collect()
}
