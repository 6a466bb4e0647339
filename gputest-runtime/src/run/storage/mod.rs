//! The ways in which a test's elements can lie on the device.
//!
//! The ledger always sees them side by side, in row-major order. So a texture or a strided tensor
//! gets every check that a plain buffer does.

mod guards;
mod strided;
mod texels;
mod texture;

use std::sync::Arc;

pub(super) use self::strided::StridedStorage;
pub use self::texture::TextureSize;
pub(super) use self::texture::TextureStorage;

/// Where the elements of one of a test's buffers are.
#[derive(Clone)]
pub(crate) enum Storage {
    /// Side by side, from the start of the raw buffer.
    Dense,
    /// Spread over the raw buffer, among guards.
    Strided(Arc<StridedStorage>),
    /// In a texture. The raw buffer is then only a placeholder.
    Texture(TextureStorage),
}
