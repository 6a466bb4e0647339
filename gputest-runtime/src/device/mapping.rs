//! Reading a buffer that can be mapped, but not copied.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::Context;
use super::errors;
use crate::compat;
use crate::support::panics;

/// Once the device is idle, the callback of a map has run, or a library's thread that polls is about
/// to run it. That of another device's buffer would never come.
const TIME_FOR_CALLBACK: Duration = Duration::from_secs(5);

/// Gives some `bytes` of a buffer that has `MAP_READ`, and leaves it unmapped.
pub(super) fn read(
    context: &Context,
    buffer: &wgpu::Buffer,
    bytes: Range<usize>,
) -> Result<Vec<u8>, Failure> {
    let skipped = bytes.start % wgpu::MAP_ALIGNMENT as usize;
    let start = (bytes.start - skipped) as u64;
    let end = (bytes.end as u64).next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
    let slice = buffer.slice(start..end);

    let (sender, receiver) = mpsc::channel();
    let report = move |result: Result<(), wgpu::BufferAsyncError>| {
        sender.send(result.is_ok()).ok();
    };
    // At a buffer that is mapped already, an older wgpu panics. That drops the sender.
    context.checked(|| panics::catch(|| slice.map_async(wgpu::MapMode::Read, report)).ok())?;
    context.wait(None);
    context.check_health()?;
    match receiver.recv_timeout(TIME_FOR_CALLBACK) {
        Ok(true) => {}
        Ok(false) | Err(RecvTimeoutError::Disconnected) => {
            let headline =
                "a `MAP_READ` buffer cannot be read while it is mapped, or once it is destroyed";
            return Err(Failure::new(FailureKind::Test, headline)
                .help("call `unmap` before it is checked, and before the case ends"));
        }
        Err(RecvTimeoutError::Timeout) => {
            let headline =
                "the buffer was not mapped when the device was idle, so it must belong to another";
            return Err(Failure::new(FailureKind::Test, headline)
                .help("read it through the library's own API, and check it with `gpu.host`"));
        }
    }

    let mapped = compat::mapped(slice).map_err(errors::unmappable)?;
    let contents = mapped[skipped..][..bytes.len()].to_vec();
    drop(mapped);
    buffer.unmap();
    Ok(contents)
}
