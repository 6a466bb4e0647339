//! Turns what wgpu reports into failures.
//!
//! wgpu gives the class of an error as data, and its cause only as words. This is the one place that
//! looks at those words.

use std::error::Error;
use std::fmt;

use gputest_metadata::diagnostic::Label;
use gputest_metadata::outcome::{Failure, FailureKind};

use crate::support::headed_by;

/// Whether the device is unfit for further cases.
pub(crate) fn ends_device(failure: &Failure) -> bool {
    matches!(
        failure.kind,
        FailureKind::DeviceLost | FailureKind::OutOfMemory
    )
}

/// Refuses a buffer that is larger than the limit called `limit_name`.
pub(crate) fn check_size(
    what: &dyn fmt::Display,
    bytes: u128,
    limit_name: &str,
    limit: u64,
) -> Result<(), Failure> {
    if bytes <= limit.into() {
        return Ok(());
    }
    let headline = format!("{what} takes {bytes} bytes, over the limit of {limit} ({limit_name})");
    Err(Failure::new(FailureKind::Validation, headline)
        .help("declare a higher one with `limits(..)`; devices that lack it will skip the case"))
}

/// The failure for an error that wgpu has reported.
pub(super) fn reported(error: &wgpu::Error) -> Failure {
    match error {
        wgpu::Error::OutOfMemory { source } => Failure::new(
            FailureKind::OutOfMemory,
            format!("the device ran out of memory ({source})"),
        )
        .help("declare the case's `memory`, so that fewer cases run beside it"),
        wgpu::Error::Validation { source, .. } | wgpu::Error::Internal { source, .. } => {
            refused_call(&**source)
        }
    }
}

fn refused_call(outermost: &(dyn Error + 'static)) -> Failure {
    let mut contexts = Vec::new();
    let mut cause = outermost;
    while let Some(inner) = cause.source() {
        contexts.push(format!("{}{cause}", "  ".repeat(contexts.len() + 1)));
        cause = inner;
    }
    // The innermost cause goes first, since a summary shows only one line.
    let cause = cause.to_string();
    let mut diagnostic = headed_by("wgpu validation error", &cause);
    for context in contexts {
        diagnostic.push(Label::Quote, context);
    }
    if cause.contains("limit") {
        diagnostic.push(
            Label::Help,
            "a case has wgpu's default limits, unless it declares `limits(..)`",
        );
    }
    Failure::of(FailureKind::Validation, diagnostic)
}

/// The failure for a device that wgpu has given up.
pub(super) fn reported_loss(reason: wgpu::DeviceLostReason, message: &str) -> Failure {
    let mut failure = match reason {
        wgpu::DeviceLostReason::Destroyed => loss("it was destroyed"),
        wgpu::DeviceLostReason::Unknown => loss(message),
    };
    // wgpu gives up the device when memory runs out anywhere but in creating a resource.
    if message.to_lowercase().contains("out of memory") {
        failure.kind = FailureKind::OutOfMemory;
    }
    failure
}

/// The failure for a device that could not be waited for. wgpu panics at most causes of that.
pub(super) fn failed_wait(message: &str) -> Failure {
    reported_loss(wgpu::DeviceLostReason::Unknown, message)
}

/// The failure for a device that is lost.
pub(super) fn loss(why: &str) -> Failure {
    Failure::of(
        FailureKind::DeviceLost,
        headed_by("the device was lost", why),
    )
}

pub(super) fn unmappable(error: wgpu::MapRangeError) -> Failure {
    Failure::new(
        FailureKind::DeviceLost,
        format!("cannot map the device's memory: {error}"),
    )
}
