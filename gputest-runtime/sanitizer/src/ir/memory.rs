//! How naga's types lie in memory, and which of its address spaces can be checked.

use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, ArraySize, GlobalVariable, Handle, Module, ResourceBinding, Scalar, StructMember,
    Type, TypeInner, VectorSize,
};

use super::{RAY_TRACING, Value};
use crate::Unsupported;

/// How a type lies in memory.
#[derive(Clone, Copy)]
pub(crate) enum TypeKind<'a> {
    Scalar,
    Atomic,
    Vector {
        size: VectorSize,
        scalar: Scalar,
    },
    Matrix {
        columns: VectorSize,
        rows: VectorSize,
        scalar: Scalar,
    },
    Array {
        base: Handle<Type>,
        size: ArraySize,
        stride: u32,
    },
    Struct {
        members: &'a [StructMember],
        /// Its size in bytes, with all its padding.
        span: u32,
    },
    /// It has no bytes that a shader can address, and no buffer can hold it.
    Opaque,
}

impl<'a> TypeKind<'a> {
    pub fn of(ty: &'a TypeInner) -> Self {
        match *ty {
            TypeInner::Scalar(_) => Self::Scalar,
            TypeInner::Atomic(_) => Self::Atomic,
            TypeInner::Vector { size, scalar } => Self::Vector { size, scalar },
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => Self::Matrix {
                columns,
                rows,
                scalar,
            },
            TypeInner::Array { base, size, stride } => Self::Array { base, size, stride },
            TypeInner::Struct { ref members, span } => Self::Struct { members, span },
            TypeInner::Pointer { .. }
            | TypeInner::ValuePointer { .. }
            | TypeInner::CooperativeMatrix { .. }
            | TypeInner::Image { .. }
            | TypeInner::Sampler { .. }
            | TypeInner::AccelerationStructure { .. }
            | TypeInner::RayQuery { .. }
            | TypeInner::BindingArray { .. } => Self::Opaque,
            #[cfg(naga_since = "31")]
            TypeInner::HitObject => Self::Opaque,
        }
    }
}

/// The distance in bytes between the columns of a matrix.
pub(crate) fn column_stride(rows: VectorSize, scalar: Scalar) -> u32 {
    // A column of three is aligned like one of four.
    u32::from(rows).next_power_of_two() * u32::from(scalar.width)
}

/// A variable with no initializer and no decoration.
pub(crate) fn global(
    name: &str,
    space: AddressSpace,
    binding: Option<ResourceBinding>,
    ty: Handle<Type>,
) -> GlobalVariable {
    GlobalVariable {
        name: Some(name.to_owned()),
        space,
        binding,
        ty,
        init: None,
        memory_decorations: naga::MemoryDecorations::empty(),
    }
}

/// Whether an expression of the function that `info` describes points to an atomic in a storage buffer.
pub(crate) fn points_to_storage_atomic(module: &Module, info: &FunctionInfo, value: Value) -> bool {
    let ty = info[value].ty.inner_with(&module.types);
    ty.is_atomic_pointer(&module.types)
        && matches!(ty.pointer_space(), Some(AddressSpace::Storage { .. }))
}

/// An address space whose accesses can be checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Storage,
    Workgroup,
    Uniform,
    Immediate,
    Private,
    Function,
    /// The texels of a texture.
    Texture,
}

impl Space {
    pub fn of(space: AddressSpace) -> Result<Self, Unsupported> {
        match space {
            AddressSpace::Storage { access: _ } => Ok(Self::Storage),
            AddressSpace::WorkGroup => Ok(Self::Workgroup),
            AddressSpace::Uniform => Ok(Self::Uniform),
            AddressSpace::Immediate => Ok(Self::Immediate),
            AddressSpace::Private => Ok(Self::Private),
            AddressSpace::Function => Ok(Self::Function),
            AddressSpace::Handle => {
                Err(Unsupported::Construct("a pointer to a texture or sampler"))
            }
            AddressSpace::TaskPayload => Err(Unsupported::Construct("a task payload")),
            AddressSpace::RayPayload | AddressSpace::IncomingRayPayload => {
                Err(Unsupported::Construct(RAY_TRACING))
            }
        }
    }

    /// Its name in WGSL.
    pub fn name(self) -> &'static str {
        match self {
            Self::Storage => "storage",
            Self::Workgroup => "workgroup",
            Self::Uniform => "uniform",
            Self::Immediate => "immediate",
            Self::Private => "private",
            Self::Function => "function",
            Self::Texture => "texture",
        }
    }
}
