//! Declaring tests: what the macros register, and how the harness lists cases and finds one.

mod case;
mod collect;
mod definition;
mod error;
mod keys;
mod listing;
mod macros;
mod param;
mod registry;
mod unrun;

pub use case::{Case, Params};
pub(crate) use definition::Resolved;
pub(crate) use error::DeclareError;
pub use macros::{Param, Params, gputest};
pub use param::Param;
pub(crate) use registry::Registry;
pub(crate) use unrun::{STRICT_NOTE, cargo_workspace};

/// What generated code names.
pub(crate) mod generated {
    pub use gputest_macros::{stray_tests, trace_main};
    pub use inventory::submit;

    pub use super::case::{Case, Params, axis, borrowed, cloned, text};
    pub use super::collect::Collector;
    pub use super::definition::{Built, Definition, Instance, Verdict};
    pub use super::error::Result;
    pub use super::keys::{Keys, Values};
    pub use super::param::{Param, variant};
    pub use super::unrun::{Trace, outside_a_suite};
    pub use crate::gpu::{Features, Limits, Requirements};
}

#[cfg(test)]
mod tests;
