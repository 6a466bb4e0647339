//! The Rust type that stands for a texel of each format.

use gputest_metadata::outcome::Failure;
use wgpu::TextureFormat;

use crate::check::{Layout, ScalarType};
use crate::ledger::Record;
use crate::reflect::describe_numbers;

/// Refuses a format whose texels are not the elements of `record`.
pub(super) fn check_format(record: &Record, format: TextureFormat) -> Result<(), Failure> {
    let Some(texel) = texel_layout(format) else {
        let problem =
            format!("cannot become a texture of {format:?}, which is no plain colour format");
        return Err(record.misuse(&problem).help(
            "make such a texture on `gpu.device()`, and bind it with `.texture_view(name, &view)`",
        ));
    };
    if record.layout == texel {
        return Ok(());
    }
    let needed = describe_numbers(texel.scalar, texel.lanes);
    let problem = format!("cannot become a texture of {format:?}, whose texels are `{needed}`");
    Err(record
        .misuse(&problem)
        .help("make it with elements of that type"))
}

/// A texel as it is stored. Depth, stencil, compressed and planar formats have no such layout.
fn texel_layout(format: TextureFormat) -> Option<Layout> {
    use TextureFormat::*;

    if !format.has_color_aspect() || format.block_dimensions() != (1, 1) {
        return None;
    }
    let size = format.block_copy_size(None)? as usize;
    let scalar = match format {
        R16Float | Rg16Float | Rgba16Float => ScalarType::F16,
        R32Float | Rg32Float | Rgba32Float => ScalarType::F32,
        R8Sint | Rg8Sint | Rgba8Sint | R8Snorm | Rg8Snorm | Rgba8Snorm => ScalarType::I8,
        R16Sint | Rg16Sint | Rgba16Sint | R16Snorm | Rg16Snorm | Rgba16Snorm => ScalarType::I16,
        R32Sint | Rg32Sint | Rgba32Sint => ScalarType::I32,
        // Their channels do not fill whole bytes, so a texel is one word.
        Rgb10a2Uint | Rgb10a2Unorm | Rg11b10Ufloat | Rgb9e5Ufloat => ScalarType::U32,
        _ => match size / usize::from(format.components()) {
            1 => ScalarType::U8,
            2 => ScalarType::U16,
            4 => ScalarType::U32,
            8 => ScalarType::U64,
            _ => return None,
        },
    };
    Some(Layout {
        scalar,
        lanes: size / scalar.size(),
        opaque: false,
    })
}
