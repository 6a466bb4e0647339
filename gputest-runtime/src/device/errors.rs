//! Turns what wgpu reports into failures.
//!
//! wgpu gives the class of an error as data, and its cause only as words. This is the one place that
//! looks at those words.

use std::error::Error;
use std::fmt;

use gputest_metadata::diagnostic::Label;
use gputest_metadata::outcome::{Failure, FailureKind};

use crate::compat;
use crate::reflect::Shader;
use crate::support::headed_by;

/// Something that went wrong in a library's own work.
pub(crate) enum Problem<'a> {
    /// An error on its own device that none of its scopes has caught.
    Uncaptured(&'a wgpu::Error),
    /// Its own device is lost, and not because it has destroyed that.
    Lost(&'a str),
    /// One of its callbacks has panicked, or a dispatch could not be run with the passes.
    Other(Failure),
}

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

/// Refuses a workgroup that is larger than the limits allow.
pub(super) fn check_workgroup_size(size: [u32; 3], limits: &wgpu::Limits) -> Result<(), Failure> {
    let largest = [
        limits.max_compute_workgroup_size_x,
        limits.max_compute_workgroup_size_y,
        limits.max_compute_workgroup_size_z,
    ];
    let most_invocations = limits.max_compute_invocations_per_workgroup;
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    let each_side_fits = (0..3).all(|axis| size[axis] <= largest[axis]);
    if each_side_fits && invocations <= most_invocations {
        return Ok(());
    }
    let headline = format!(
        "the workgroup size {size:?} is over the limit of {largest:?} (max_compute_workgroup_size_*), \
         or of {most_invocations} in all (max_compute_invocations_per_workgroup)"
    );
    Err(Failure::new(FailureKind::Validation, headline)
        .help("declare higher ones with `limits(..)`; devices that lack them will skip the case"))
}

/// The failure for an error that wgpu has reported.
pub(crate) fn reported(error: &wgpu::Error) -> Failure {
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
    let mut chain = std::iter::successors(Some(outermost), |&error| error.source());
    // naga's report, with the shader's true places, unless only this device refuses the shader.
    if let Some((source, label)) = chain.find_map(compat::refused_shader)
        && let Err(failure) = Shader::parse(source, label)
    {
        return failure;
    }
    let mut contexts = Vec::new();
    let mut cause = outermost;
    while let Some(inner) = cause.source() {
        contexts.push(format!("{}{cause}", "  ".repeat(contexts.len() + 1)));
        cause = inner;
    }
    if let Some(report) = compat::hidden_compiler_report(cause) {
        return Shader::refusal(&report);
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

pub(super) fn unmappable(error: compat::MapRangeError) -> Failure {
    Failure::new(
        FailureKind::DeviceLost,
        format!("cannot map the device's memory: {error}"),
    )
}
