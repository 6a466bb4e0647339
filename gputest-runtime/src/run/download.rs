//! Fetching what a library has allocated, on the case's device or on one of its own.

use std::ops::Range;

use gputest_metadata::diagnostic::Label;
use gputest_metadata::outcome::{Failure, FailureKind};

use super::setup::OpenDevice;
use crate::compat;
use crate::device::{self, Context, Readback};
use crate::proxy::{self, Owner};
use crate::support::panics;

const WHAT_CAN_BE_READ: &str = "what is downloaded must belong to `gpu.device()` or to a device \
    from `gpu.adapter()`, and be neither mapped nor destroyed";

/// Some `bytes` that lie within `buffer`, which are to be elements of `element_size` bytes.
pub(crate) fn buffer(
    device: &OpenDevice,
    buffer: &wgpu::Buffer,
    bytes: Range<usize>,
    element_size: usize,
) -> Result<Vec<u8>, Failure> {
    if !bytes.len().is_multiple_of(element_size) {
        let headline = format!(
            "{} bytes of a buffer are no whole number of elements of {element_size} bytes",
            bytes.len()
        );
        return Err(Failure::new(FailureKind::Test, headline).help(
            "check the element type, or leave the padding out with `gpu.download_byte_range`",
        ));
    }
    let (real, owner) = behind(buffer);
    read_on_device(device, owner, |readback| {
        if compat::is_foreign_buffer(&readback.context().device, real) {
            return Err(foreign("buffer"));
        }
        device::download::read(readback, real, bytes)
    })
}

/// The texels of `texture`, which are to be elements of `element_size` bytes.
pub(crate) fn texture(
    device: &OpenDevice,
    texture: &wgpu::Texture,
    element_size: usize,
) -> Result<Vec<u8>, Failure> {
    let texel_size = device::texture::texel_size(texture)?;
    if texel_size != element_size {
        let headline = format!(
            "a texel of {:?} has {texel_size} bytes, but the element type has {element_size}",
            texture.format()
        );
        return Err(Failure::new(FailureKind::Test, headline)
            .help("name the type of a whole texel, such as `[u8; 4]` for `Rgba8Unorm`"));
    }
    let (real, owner) = match texture.as_custom() {
        Some(proxy::Texture { real, owner }) => (real, Some(&**owner)),
        None => (texture, None),
    };
    read_on_device(device, owner, |readback| {
        if compat::is_foreign_texture(&readback.context().device, real) {
            return Err(foreign("texture"));
        }
        device::texture::read(readback, real)
    })
}

fn foreign(kind: &str) -> Failure {
    let headline =
        format!("the {kind} must belong to another device, or was given while it is mapped");
    Failure::new(FailureKind::Validation, headline)
}

/// Calls `read` for the device of an `owner`, or else for the case's.
fn read_on_device(
    device: &OpenDevice,
    owner: Option<&Owner>,
    read: impl FnOnce(&Readback) -> Result<Vec<u8>, Failure>,
) -> Result<Vec<u8>, Failure> {
    // An earlier error must not be taken for one of this read.
    device.context.check_health()?;
    let ended = panics::catch(|| match owner {
        Some(owner) if owner.device != device.context.device => {
            let context = Context::of_library(
                owner.device.clone(),
                owner.queue.clone(),
                owner.limits.clone(),
            );
            read(&Readback::new(context))
        }
        Some(_) | None => read(&device.readback),
    });
    match ended {
        Ok(Err(failure)) if failure.kind == FailureKind::Validation => {
            Err(failure.help(WHAT_CAN_BE_READ))
        }
        Ok(result) => result,
        // wgpu may panic at an object of another instance.
        Err(panic) => {
            let mut failure = Failure::new(FailureKind::Test, "wgpu refused the download");
            failure.diagnostic.push(Label::Quote, panic.to_string());
            Err(failure.help(WHAT_CAN_BE_READ))
        }
    }
}

/// The real buffer for one that may be a proxy, and the device of such a proxy.
pub(crate) fn behind(buffer: &wgpu::Buffer) -> (&wgpu::Buffer, Option<&Owner>) {
    match buffer.as_custom() {
        Some(proxy::Buffer { real, owner, .. }) => (real, Some(&**owner)),
        None => (buffer, None),
    }
}
