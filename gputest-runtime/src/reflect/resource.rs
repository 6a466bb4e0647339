//! The kinds of resource that a shader's variable can take.

use wgpu::naga::{self, AddressSpace, ImageClass, ImageDimension, StorageFormat, TypeInner};
use wgpu::{TextureFormat, TextureViewDimension};

/// What must be bound to a variable.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ResourceKind {
    Buffer,
    Texture(DeclaredTexture),
    Sampler,
    /// A binding array or an acceleration structure, which `gpu.kernel` cannot bind.
    Other,
}

/// What a shader says about one of its textures.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct DeclaredTexture {
    pub dimension: TextureViewDimension,
    /// Only a storage texture names its format.
    pub storage_format: Option<TextureFormat>,
}

impl ResourceKind {
    pub(super) fn of(ir: &naga::Module, global: &naga::GlobalVariable) -> Self {
        if global.space != AddressSpace::Handle {
            return Self::Buffer;
        }
        match ir.types[global.ty].inner {
            TypeInner::Sampler { .. } => Self::Sampler,
            TypeInner::Image {
                dim,
                arrayed,
                class,
            } => {
                let mut storage_format = None;
                if let ImageClass::Storage { format, .. } = class {
                    storage_format = Some(texture_format(format));
                }
                Self::Texture(DeclaredTexture {
                    dimension: view_dimension(dim, arrayed),
                    storage_format,
                })
            }
            _ => Self::Other,
        }
    }
}

pub(super) fn view_dimension(dimension: ImageDimension, is_array: bool) -> TextureViewDimension {
    match dimension {
        ImageDimension::D1 => TextureViewDimension::D1,
        ImageDimension::D2 if is_array => TextureViewDimension::D2Array,
        ImageDimension::D2 => TextureViewDimension::D2,
        ImageDimension::D3 => TextureViewDimension::D3,
        ImageDimension::Cube if is_array => TextureViewDimension::CubeArray,
        ImageDimension::Cube => TextureViewDimension::Cube,
    }
}

/// wgpu's value for one of naga's formats. The two have the same names.
pub(super) fn texture_format(format: StorageFormat) -> TextureFormat {
    macro_rules! by_name {
        ($($name:ident)+) => {
            match format {
                $(StorageFormat::$name => TextureFormat::$name,)+
            }
        };
    }
    by_name!(
        R8Unorm R8Snorm R8Uint R8Sint Rg8Unorm Rg8Snorm Rg8Uint Rg8Sint
        Rgba8Unorm Rgba8Snorm Rgba8Uint Rgba8Sint Bgra8Unorm
        R16Unorm R16Snorm R16Uint R16Sint R16Float Rg16Unorm Rg16Snorm Rg16Uint Rg16Sint Rg16Float
        Rgba16Unorm Rgba16Snorm Rgba16Uint Rgba16Sint Rgba16Float
        R32Uint R32Sint R32Float Rg32Uint Rg32Sint Rg32Float Rgba32Uint Rgba32Sint Rgba32Float
        Rgb10a2Uint Rgb10a2Unorm Rg11b10Ufloat R64Uint
    )
}
