//! The pass for `--sanitize`: dispatches with instrumented shaders, and what they find.
//!
//! The crate `gputest-sanitizer` rewrites a shader and plans its shadow memory. This module gives
//! that a device.

mod compile;
mod gap;
mod launch;
mod log;
mod misuse;
mod pass;
mod rules;
mod shadow;

pub(super) use compile::SanitizedPipelines;
pub(crate) use gap::Gap;
pub(crate) use log::{Fault, Log, Occurrence};
pub(crate) use pass::Sanitizer;
pub(crate) use rules::Rules;
