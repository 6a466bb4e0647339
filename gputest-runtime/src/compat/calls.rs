//! Functions and fields that are not the same in every major, each in its newest form.

use std::error::Error;

/// Why mapped memory cannot be had.
#[cfg(wgpu_since = "30")]
pub use wgpu::MapRangeError;

/// wgpu 29 panics instead of giving this.
#[cfg(not(wgpu_since = "30"))]
pub type MapRangeError = std::convert::Infallible;

/// The size of a range of a buffer, as render passes hand it to a backend.
#[cfg(wgpu_since = "31")]
pub(crate) type RangeSize = wgpu::BufferAddress;

#[cfg(not(wgpu_since = "31"))]
pub(crate) type RangeSize = wgpu::BufferSize;

/// Submits commands. Since wgpu 31, a submission that is refused has no index.
pub fn submit(
    queue: &wgpu::Queue,
    commands: impl IntoIterator<Item = wgpu::CommandBuffer>,
) -> Option<wgpu::SubmissionIndex> {
    cfg_select! {
        wgpu_since = "31" => queue.submit(commands),
        _ => Some(queue.submit(commands)),
    }
}

/// The memory of a slice that is mapped, to be read.
pub fn mapped(slice: wgpu::BufferSlice<'_>) -> Result<wgpu::BufferView, MapRangeError> {
    cfg_select! {
        wgpu_since = "30" => slice.get_mapped_range(),
        _ => Ok(slice.get_mapped_range()),
    }
}

/// The memory of a slice that is mapped, to be written.
pub(crate) fn mapped_mut(
    slice: wgpu::BufferSlice<'_>,
) -> Result<wgpu::BufferViewMut, MapRangeError> {
    cfg_select! {
        wgpu_since = "30" => slice.get_mapped_range_mut(),
        _ => Ok(slice.get_mapped_range_mut()),
    }
}

/// Raises the limit on buffers of all kinds together, which wgpu 29 does not have.
pub(crate) fn raise_limit_of_all_buffers(limits: &mut wgpu::Limits, count: u32) {
    cfg_select! {
        wgpu_since = "30" => {
            let limit = &mut limits.max_buffers_and_acceleration_structures_per_shader_stage;
            *limit = limit.saturating_add(count);
        }
        _ => {
            let _ = (limits, count);
        }
    }
}

/// The text and the label of the WGSL that `error` refuses, if it refuses any.
pub(crate) fn refused_shader<'a>(
    error: &'a (dyn Error + 'static),
) -> Option<(&'a str, Option<&'a str>)> {
    use wgpu::wgc::pipeline::CreateShaderModuleError as Refusal;
    let (source, label) = match error.downcast_ref()? {
        Refusal::Parsing(error) => (&error.source, &error.label),
        Refusal::Validation(error) => (&error.source, &error.label),
        _ => return None,
    };
    // A shader that was given as IR has no text.
    (!source.is_empty()).then_some((source, label.as_deref()))
}

/// A handle for a texture of a proxy device, which `descriptor` describes.
pub(crate) fn custom_texture(
    texture: impl wgpu::custom::TextureInterface,
    descriptor: &wgpu::TextureDescriptor<'_>,
) -> wgpu::Texture {
    cfg_select! {
        wgpu_since = "31" => {
            let _ = descriptor;
            wgpu::Texture::from_custom(texture)
        }
        _ => wgpu::Texture::from_custom(texture, descriptor),
    }
}

/// Before wgpu 31, a pass zeroes its immediates when it gets a pipeline with another layout.
pub(crate) const NEW_LAYOUT_CLEARS_IMMEDIATES: bool = !cfg!(wgpu_since = "31");

/// The compiler's report, with its lines of source, if `error` refuses a shader and leaves that out.
pub(crate) fn hidden_compiler_report(error: &(dyn Error + 'static)) -> Option<String> {
    cfg_select! {
        wgpu_since = "31" => {
            use wgpu::wgc::pipeline::CreateShaderModuleError as Refusal;
            match error.downcast_ref()? {
                Refusal::Parsing(report) => Some(report.to_string()),
                Refusal::Validation(report) => Some(report.to_string()),
                _ => None,
            }
        }
        _ => {
            // The error's own words have it.
            let _ = error;
            None
        }
    }
}

pub(crate) fn bytes_in(size: RangeSize) -> wgpu::BufferAddress {
    cfg_select! {
        wgpu_since = "31" => size,
        _ => size.get(),
    }
}

/// What stands behind an external texture. wgpu 29 has no way to ask.
pub(crate) fn behind_external_texture<T: wgpu::custom::ExternalTextureInterface>(
    texture: &wgpu::ExternalTexture,
) -> Option<&T> {
    cfg_select! {
        wgpu_since = "30" => texture.as_custom(),
        _ => {
            let _ = texture;
            None
        }
    }
}

/// wgpu 29 panics when a proxy's render bundle is finished.
#[cfg(test)]
pub(crate) const PROXIES_HAVE_RENDER_BUNDLES: bool = cfg!(wgpu_since = "30");

/// Before wgpu 31, the GL backend tells a cube map from an array by its size alone.
pub(crate) const GL_GUESSES_CUBES: bool = !cfg!(wgpu_since = "31");

/// One texel of `Rgba8Unorm`, with no usage: a descriptor to take the usual fields from.
pub(crate) fn plain_texture() -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::empty(),
        view_formats: &[],
        #[cfg(wgpu_since = "31")]
        texture_binding_view_dimension: None,
    }
}
