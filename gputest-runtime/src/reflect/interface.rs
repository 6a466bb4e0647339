//! The pipeline layout of a shader for which wgpu cannot derive one.
//!
//! wgpu 29 leaves immediates out of the layouts that it derives. So that every major takes one path,
//! such a shader always gets its layout from here. So does the instrumented form of a library's shader,
//! whose own layout may say that a texture cannot be filtered.

use wgpu::naga::{self, AddressSpace, ImageClass, ScalarKind, StorageAccess, TypeInner};
use wgpu::{BindingType, BufferBindingType, StorageTextureAccess, TextureSampleType};

use super::resource::{texture_format, view_dimension};
use super::variable::Place;

/// All that a pipeline layout says about one entry point.
pub(crate) struct Interface {
    /// In bytes, a multiple of 4.
    pub immediate_size: u32,
    pub bindings: Vec<(Place, BindingType)>,
}

impl Interface {
    /// The interface of an entry point, or without a name of the only one, in which some bindings are
    /// `declared`. It is `None` if wgpu can derive it, or if it has a binding that is for wgpu to accept
    /// or refuse.
    pub fn unless_derivable(
        ir: &naga::Module,
        entry_point: Option<&str>,
        declared: &[(Place, BindingType)],
    ) -> Option<Self> {
        let mut globals = ir.global_variables.iter();
        if declared.is_empty()
            && !globals.any(|(_, global)| global.space == AddressSpace::Immediate)
        {
            return None;
        }
        let capabilities = naga::valid::Capabilities::all();
        let mut validator = naga::valid::Validator::new(Default::default(), capabilities);
        let info = validator.validate(ir).ok()?;
        let index = ir.entry_points.iter().position(|entry| {
            entry.stage == naga::ShaderStage::Compute
                && entry_point.is_none_or(|name| name == entry.name)
        })?;
        let uses = info.get_entry_point(index);

        let mut immediate_size = 0;
        let mut bindings = Vec::new();
        for (handle, global) in ir.global_variables.iter() {
            if uses[handle].is_empty() {
                continue;
            }
            let ty = &ir.types[global.ty].inner;
            if global.space == AddressSpace::Immediate {
                immediate_size = ty.size(ir.to_ctx());
            } else if let Some(binding) = global.binding {
                let has_sampler = uses.sampling_set.iter().any(|pair| pair.image == handle);
                let place = Place::from(binding);
                let binding_type = match declared.iter().find(|(other, _)| *other == place) {
                    Some(&(_, declared_type)) => declared_type,
                    None => binding_type(global.space, ty, has_sampler)?,
                };
                bindings.push((place, binding_type));
            }
        }
        Some(Self {
            immediate_size: immediate_size.next_multiple_of(wgpu::IMMEDIATE_DATA_ALIGNMENT),
            bindings,
        })
    }
}

fn binding_type(space: AddressSpace, ty: &TypeInner, has_sampler: bool) -> Option<BindingType> {
    match *ty {
        TypeInner::Image {
            dim,
            arrayed,
            class,
        } => texture_type(class, view_dimension(dim, arrayed), has_sampler),
        TypeInner::Sampler { comparison: true } => {
            Some(BindingType::Sampler(wgpu::SamplerBindingType::Comparison))
        }
        TypeInner::Sampler { comparison: false } => {
            Some(BindingType::Sampler(wgpu::SamplerBindingType::Filtering))
        }
        TypeInner::BindingArray { .. } => None,
        _ => buffer_type(space),
    }
}

fn buffer_type(space: AddressSpace) -> Option<BindingType> {
    let ty = match space {
        AddressSpace::Uniform => BufferBindingType::Uniform,
        AddressSpace::Storage { access } => BufferBindingType::Storage {
            read_only: !access.contains(StorageAccess::STORE),
        },
        _ => return None,
    };
    Some(BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    })
}

fn texture_type(
    class: ImageClass,
    view_dimension: wgpu::TextureViewDimension,
    has_sampler: bool,
) -> Option<BindingType> {
    let sampled = |sample_type, multisampled| BindingType::Texture {
        sample_type,
        view_dimension,
        multisampled,
    };
    match class {
        ImageClass::Sampled { kind, multi } => {
            let sample_type = match kind {
                ScalarKind::Sint => TextureSampleType::Sint,
                ScalarKind::Uint => TextureSampleType::Uint,
                // A texture that is only loaded from may have a format that cannot be filtered.
                _ => TextureSampleType::Float {
                    filterable: has_sampler,
                },
            };
            Some(sampled(sample_type, multi))
        }
        ImageClass::Depth { multi } => Some(sampled(TextureSampleType::Depth, multi)),
        ImageClass::Storage { format, access } => Some(BindingType::StorageTexture {
            access: storage_access(access),
            format: texture_format(format),
            view_dimension,
        }),
        ImageClass::External => None,
    }
}

fn storage_access(access: StorageAccess) -> StorageTextureAccess {
    if access.contains(StorageAccess::ATOMIC) {
        StorageTextureAccess::Atomic
    } else if access.contains(StorageAccess::LOAD | StorageAccess::STORE) {
        StorageTextureAccess::ReadWrite
    } else if access.contains(StorageAccess::STORE) {
        StorageTextureAccess::WriteOnly
    } else {
        StorageTextureAccess::ReadOnly
    }
}
