//! Declaring tests: what the macros register, and how the harness lists cases and finds one.

mod case;
mod collect;
mod definition;
mod domains;
mod error;
mod keys;
mod listing;
mod macros;
mod param;
mod registry;
mod traits_table;
mod unrun;

pub use case::{Case, Params};
pub(crate) use definition::ResolvedCase;
pub(crate) use error::DeclareError;
pub use macros::{Param, Params, gputest};
pub use param::Param;
pub(crate) use registry::Registry;
pub(crate) use unrun::strict_report;

/// What generated code names.
pub(crate) mod generated {
    pub use gputest_macros::{mark_main, stray_tests};
    pub use inventory::submit;

    pub use super::case::{
        Case, Params, borrowed, bounded_values, cloned, collect_struct, collect_value, spell_item,
    };
    pub use super::collect::Collector;
    pub use super::definition::{BoundTest, Definition, Instance, TestReturn};
    pub use super::domains::Domains;
    pub use super::error::Result;
    pub use super::keys::{Keys, ValueReader};
    pub use super::param::{Param, find_variant};
    pub use super::unrun::Mark;
    pub use crate::api::{
        Features, Gpu, Handle, Limits, accept_own_verdict, block_on, polling_devices,
    };
    pub use crate::device::Requirements;
}

#[cfg(test)]
mod tests;
