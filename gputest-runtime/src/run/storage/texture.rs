//! A test's texture on the device.

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::{Features, TextureDimension, TextureFormat, TextureUsages, TextureViewDimension};

use super::texels;
use crate::compat;
use crate::device::{Context, texture};
use crate::ledger::Record;
use crate::reflect::DeclaredTexture;

/// The kind of a texture, with its size in texels.
///
/// ```no_run
/// # use gputest_runtime::prelude::*;
/// use gputest_runtime::TextureSize;
///
/// # fn case(gpu: &Gpu) {
/// let size = TextureSize::D2Array(16, 8, 3);
/// let layers = gpu.output::<f32>(16 * 8 * 3).into_texture(wgpu::TextureFormat::R32Float, size);
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureSize {
    /// A 1D texture has a width.
    D1(u32),
    /// A 2D texture has a width and a height.
    D2(u32, u32),
    /// An array has a width, a height and a number of layers. A shader may also take it for cubes.
    D2Array(u32, u32, u32),
    /// A 3D texture has a width, a height and a depth.
    D3(u32, u32, u32),
}

/// A texture that holds the elements of one of a test's buffers.
#[derive(Clone)]
pub(crate) struct TextureStorage {
    pub texture: wgpu::Texture,
    size: TextureSize,
}

impl TextureSize {
    /// The shape of its texels in row-major order, in which x comes last.
    fn shape(self) -> Vec<usize> {
        let extents = match self {
            Self::D1(width) => vec![width],
            Self::D2(width, height) => vec![height, width],
            Self::D2Array(width, height, depth) | Self::D3(width, height, depth) => {
                vec![depth, height, width]
            }
        };
        extents.into_iter().map(|extent| extent as usize).collect()
    }

    fn extent(self) -> wgpu::Extent3d {
        let [width, height, depth_or_array_layers] = match self {
            Self::D1(width) => [width, 1, 1],
            Self::D2(width, height) => [width, height, 1],
            Self::D2Array(width, height, depth) | Self::D3(width, height, depth) => {
                [width, height, depth]
            }
        };
        wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers,
        }
    }

    fn dimension(self) -> TextureDimension {
        match self {
            Self::D1(..) => TextureDimension::D1,
            Self::D2(..) | Self::D2Array(..) => TextureDimension::D2,
            Self::D3(..) => TextureDimension::D3,
        }
    }

    fn can_be_viewed_as(self, view: TextureViewDimension) -> bool {
        use TextureViewDimension as View;
        match self {
            Self::D1(..) => view == View::D1,
            Self::D2(..) => view == View::D2,
            Self::D2Array(..) => matches!(view, View::D2Array | View::Cube | View::CubeArray),
            Self::D3(..) => view == View::D3,
        }
    }

    /// What wgpu's GL backend gets wrong if a shader takes such a texture as `declared`.
    fn flaw_on_gl(self, declared: DeclaredTexture) -> Option<&'static str> {
        match self {
            Self::D1(..) => Some("gives a 2D texture to a shader that expects a 1D one"),
            Self::D3(_, _, depth) if depth > 1 && declared.storage_format.is_some() => {
                Some("binds only the first slice of a 3D storage texture")
            }
            Self::D2Array(..) if declared.dimension != TextureViewDimension::D2Array => {
                Some("cannot take an array for cubes")
            }
            Self::D2Array(_, _, 1) => Some("takes an array of one layer for a 2D texture"),
            Self::D2Array(width, height, layers)
                if compat::GL_GUESSES_CUBES && width == height && layers.is_multiple_of(6) =>
            {
                Some("takes square layers that number a multiple of 6 for cubes")
            }
            Self::D2(..) | Self::D2Array(..) | Self::D3(..) => None,
        }
    }
}

impl TextureStorage {
    /// Uploads `texels`, which belong to `record`, and gives that the texture's shape.
    pub fn new(
        context: &Context,
        adapter: &wgpu::Adapter,
        record: &Record,
        texels: &[u8],
        format: TextureFormat,
        size: TextureSize,
    ) -> Result<Self, Failure> {
        texels::check_format(record, format)?;
        if record.len == 0 {
            return Err(record.misuse("is empty, and a texture cannot be"));
        }
        record.set_shape(&size.shape())?;
        let descriptor = wgpu::TextureDescriptor {
            size: size.extent(),
            dimension: size.dimension(),
            format,
            usage: usages(context, adapter, format, size),
            ..compat::plain_texture()
        };
        let texture = context.checked(|| context.device.create_texture(&descriptor))?;
        texture::write(context, &texture, texels)?;
        Ok(Self { texture, size })
    }

    /// The view that the variable called `name` gets, unless the texture does not fit it.
    pub fn view(
        &self,
        context: &Context,
        name: &str,
        declared: DeclaredTexture,
    ) -> Result<wgpu::TextureView, Failure> {
        let refusal = |headline: String| Failure::new(FailureKind::Validation, headline);
        if !self.size.can_be_viewed_as(declared.dimension) {
            let headline = format!(
                "`{name}` is a {:?} texture, but was given a {:?}",
                declared.dimension, self.size
            );
            return Err(refusal(headline).help("make it with the matching `TextureSize`"));
        }
        if let Some(flaw) = self.size.flaw_on_gl(declared)
            && context.device.adapter_info().backend == wgpu::Backend::Gl
        {
            // The case would else get wrong values, and its kernel the blame.
            let headline = format!("`{name}` cannot be bound on GL, where wgpu {flaw}");
            return Err(refusal(headline)
                .help("run the case on another backend, and skip it on GL with an `[[expect]]`"));
        }
        let format = self.texture.format();
        if let Some(declared_format) = declared.storage_format {
            if declared_format != format {
                let headline =
                    format!("`{name}` stores {declared_format:?}, but was given a {format:?}");
                return Err(refusal(headline).help("make it in the format that the shader names"));
            }
            let usages = self.texture.usage();
            if !usages.contains(TextureUsages::STORAGE_BINDING) {
                let headline =
                    format!("`{name}` is a storage texture, which {format:?} cannot be here");
                return Err(refusal(headline).help(
                    "declare the feature that allows it, such as \
                     `requires(TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)`",
                ));
            }
        }
        let descriptor = wgpu::TextureViewDescriptor {
            label: Some(name),
            dimension: Some(declared.dimension),
            ..Default::default()
        };
        context.checked(|| self.texture.create_view(&descriptor))
    }
}

/// Every usage that such a texture can have, since a library may want any of them.
fn usages(
    context: &Context,
    adapter: &wgpu::Adapter,
    format: TextureFormat,
    size: TextureSize,
) -> TextureUsages {
    let features = context.device.features();
    let mut optional = TextureUsages::STORAGE_BINDING;
    if size.dimension() == TextureDimension::D2 {
        optional |= TextureUsages::RENDER_ATTACHMENT;
    }
    if features.contains(Features::TEXTURE_ATOMIC) {
        optional |= TextureUsages::STORAGE_ATOMIC;
    }
    // An adapter can offer less than WebGPU guarantees, as well as more.
    optional &= adapter.get_texture_format_features(format).allowed_usages;
    if !features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
        optional &= format.guaranteed_format_features(features).allowed_usages;
    }
    optional | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST
}
