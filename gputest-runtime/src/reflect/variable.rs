//! A resource that a shader declares, and whether what a test gives it fits.

use std::fmt;
use std::ops::Range;

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga::valid::GlobalUse;
use wgpu::naga::{self, AddressSpace, Handle, ImageClass, StorageAccess, TypeInner};

use super::members;
use super::resource::ResourceKind;
use crate::check::Layout;

/// Where a resource is bound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub group: u32,
    pub binding: u32,
}

impl Place {
    /// Stands for the place of immediates, which are not bound anywhere.
    pub const NONE: Self = Self {
        group: u32::MAX,
        binding: u32::MAX,
    };
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@group({}) @binding({})", self.group, self.binding)
    }
}

impl From<naga::ResourceBinding> for Place {
    fn from(naga::ResourceBinding { group, binding }: naga::ResourceBinding) -> Self {
        Self { group, binding }
    }
}

impl From<Place> for naga::ResourceBinding {
    fn from(Place { group, binding }: Place) -> Self {
        Self { group, binding }
    }
}

/// A resource that a shader declares, as one entry point sees it.
pub(crate) struct Variable {
    pub name: String,
    pub place: Place,
    /// Whether the entry point refers to it.
    pub is_used: bool,
    /// Whether the entry point loads from it, or uses it atomically.
    pub is_read: bool,
    /// Whether the entry point stores to it, or uses it atomically.
    pub is_written: bool,
    /// Whether it is declared `read_write`, or is a texture that is declared `write`.
    pub is_writable: bool,
    pub is_uniform: bool,
    pub kind: ResourceKind,
    /// The least number of bytes that a buffer bound to it must have.
    pub size: usize,
    pub(super) global: Handle<naga::GlobalVariable>,
    /// Its size with the padding that Rust's twin of it may fill: a `vec3` has a fourth component.
    padded_size: usize,
    /// Its members, if it is a struct.
    fields: Vec<Field>,
    /// Its elements, if it is an array.
    elements: Option<Elements>,
}

struct Field {
    name: String,
    bytes: Range<usize>,
}

struct Elements {
    stride: usize,
    /// The type of their components, unless they are structs or arrays.
    scalar: Option<naga::Scalar>,
}

impl Variable {
    pub(super) fn new(
        ir: &naga::Module,
        handle: Handle<naga::GlobalVariable>,
        place: Place,
        uses: GlobalUse,
    ) -> Self {
        let global = &ir.global_variables[handle];
        let size_of = |ty| ir.types[ty].inner.size(ir.to_ctx()) as usize;
        let size = size_of(global.ty);
        let inner = &ir.types[global.ty].inner;

        let mut fields = Vec::new();
        if let TypeInner::Struct { members, .. } = inner {
            for member in members {
                let start = member.offset as usize;
                fields.push(Field {
                    name: member.name.clone().unwrap_or_default(),
                    bytes: start..start + size_of(member.ty),
                });
            }
        }
        let mut elements = None;
        if let TypeInner::Array { base, stride, .. } = inner {
            elements = Some(Elements {
                stride: *stride as usize,
                scalar: ir.types[*base].inner.scalar(),
            });
        }
        let is_vector = matches!(inner, TypeInner::Vector { .. });

        let is_used = !uses.is_empty();
        let mut is_read = uses.intersects(GlobalUse::READ | GlobalUse::ATOMIC);
        let mut is_written = uses.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC);
        let mut is_writable = false;
        if let AddressSpace::Storage { access } = global.space {
            is_writable = access.contains(StorageAccess::STORE);
        }
        if let TypeInner::Image { class, .. } = inner
            && let ImageClass::Storage { access, .. } = class
        {
            // naga counts handing a texture to a function as a read, whatever that does with it.
            is_writable = access.intersects(StorageAccess::STORE | StorageAccess::ATOMIC);
            is_written = is_used && is_writable;
            is_read &= access.contains(StorageAccess::LOAD);
        }

        Self {
            name: global.name.clone().unwrap_or_default(),
            place,
            is_used,
            is_read,
            is_written,
            is_writable,
            is_uniform: global.space == AddressSpace::Uniform,
            kind: ResourceKind::of(ir, global),
            size,
            global: handle,
            padded_size: if is_vector {
                size.next_power_of_two()
            } else {
                size
            },
            fields,
            elements,
        }
    }

    /// Its name in a message about the value that it is given.
    pub fn subject(&self) -> String {
        if self.place == Place::NONE {
            format!("the immediate `{}`", self.name)
        } else {
            format!("the uniform `{}`", self.name)
        }
    }

    /// How many 32-bit words it fills or begins.
    pub fn size_in_words(&self) -> usize {
        self.size.div_ceil(size_of::<u32>())
    }

    /// Refuses a value that cannot fill this uniform or immediate, or that has data past its end.
    pub fn check_uniform(&self, value: &[u8]) -> Result<(), Failure> {
        // The padding at the end of a struct need not be given.
        let needed = match self.fields.last() {
            Some(last) => last.bytes.end,
            None => self.size,
        };
        let excess = value.get(self.padded_size..).unwrap_or_default();
        let help = if holds_data(excess) && self.place == Place::NONE {
            "check its types: Rust takes `0.5` for an f64, and a usize has 8 bytes".to_owned()
        } else if holds_data(excess) {
            "check its types: Rust takes `0.5` for an f64, and a usize has 8 bytes. If the shader \
             declares only the start of it, use `.bind(&gpu.input(&[value]))`"
                .to_owned()
        } else if value.len() >= needed {
            return Ok(());
        } else if self.fields.is_empty() {
            "give a value of the type that the shader declares".to_owned()
        } else {
            format!("pad the value to WGSL's layout: {}", self.offsets())
        };
        let headline = format!(
            "{} takes {needed} bytes, but was given {}",
            self.subject(),
            value.len()
        );
        Err(Failure::new(FailureKind::Validation, headline).help(help))
    }

    /// Refuses a buffer of `bytes` that cannot hold this variable.
    pub fn check_buffer(&self, bytes: u64) -> Result<(), Failure> {
        if bytes >= self.size as u64 {
            return Ok(());
        }
        let headline = format!(
            "`{}` takes at least {} bytes, but its buffer has {bytes}",
            self.name, self.size
        );
        Err(Failure::new(FailureKind::Validation, headline).help(
            "check the order of the bindings, and pad the buffer to the size of the WGSL type",
        ))
    }

    /// Says so if a uniform's value has data where WGSL has padding. That can be deliberate, so it
    /// is only told when a result is wrong.
    pub fn remark_on_padding(&self, value: &[u8]) -> Option<String> {
        for [field, next] in self.fields.array_windows() {
            let gap = field.bytes.end..next.bytes.start;
            if value.get(gap.clone()).is_some_and(holds_data) {
                return Some(format!(
                    "{} has data in bytes {gap:?}, which are padding in WGSL ({})",
                    self.subject(),
                    self.offsets()
                ));
            }
        }
        None
    }

    /// Says so if the shader takes a buffer's elements for others than Rust does. That can be
    /// deliberate too.
    pub fn remark_on_elements(&self, layout: Layout) -> Option<String> {
        let Elements { stride, scalar } = *self.elements.as_ref()?;
        let name = &self.name;
        let held = layout.scalar;
        // Signed and unsigned integers of one size stand for each other all the time.
        if !layout.opaque
            && let Some(taken) = scalar.and_then(members::scalar_type)
            && (taken.is_float() != held.is_float() || taken.size() != held.size())
        {
            return Some(format!(
                "the shader takes `{name}` as {}, but it holds {}",
                taken.name(),
                held.name()
            ));
        }
        // A shader may well read scalars as vectors, or vectors as scalars.
        let size = layout.size();
        let both_are_compound = layout.lanes > 1 && (stride > size || scalar.is_none());
        if both_are_compound && stride != size {
            return Some(format!(
                "the elements of `{name}` have a stride of {stride} bytes in WGSL and {size} in Rust"
            ));
        }
        None
    }

    fn offsets(&self) -> String {
        let offsets: Vec<_> = self
            .fields
            .iter()
            .map(|field| format!("{} at {}", field.name, field.bytes.start))
            .collect();
        offsets.join(", ")
    }
}

fn holds_data(bytes: &[u8]) -> bool {
    bytes.iter().any(|&byte| byte != 0)
}
