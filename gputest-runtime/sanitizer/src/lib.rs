//! Instruments a compute shader so that it records out-of-bounds accesses, races and reads of
//! memory that nothing has written. Internal to `cargo gputest`: it can change in any release.
//!
//! [`instrument`] rewrites a naga module and describes it in a [`Program`]. For each dispatch,
//! [`Program::plan`] lays out the shadow memory. Nothing here touches a device.
//!
//! A shader is instrumented in two ways. [`Pass::Detect`] only learns that something is wrong, and is
//! kept small, since every passing case pays for compiling it. [`Pass::Explain`] runs once that has
//! happened, and records the details. `library/common.wgsl` describes the shadow state.
//!
//! The modules, in the order in which a shader passes through them:
//!
//! - `ir` classifies naga's statements, expressions, types and address spaces, in each of its majors.
//! - `flow` finds what a function's values are used for.
//! - `reader` finds each `access` of a function, the `path` that leads to it, and the role of its
//!   `atomics`.
//! - `survey` decides which variables need shadow state, and `cells` how finely.
//! - `instrument` makes the new module. `rewrite` walks each function, and `entry`, `probe`, `bounds`,
//!   `texels`, `written`, `deferred` and `arrivals` add calls of the `library` to it through a `builder`.
//! - `program` and `description` are what the host keeps, and `plan` lays out one dispatch.
//! - `alarm` and `decode` read what the device recorded, and `report` words the `findings`,
//!   each with an `excerpt`.
//!
//! [`loops`] and [`probes`] hold lighter rewrites, for cut loops, coverage, fuzzing and debugging.
//! [`printing`] changes a shader's text before naga reads it.

// A variant that a new release of naga adds must be a compile error. A wildcard arm would pass over
// it, and a shader that uses it would count as sanitized.
#![deny(
    clippy::wildcard_enum_match_arm,
    clippy::match_wildcard_for_single_variants
)]

// The build script has chosen one.
#[cfg(naga = "29")]
extern crate naga_29 as naga;
#[cfg(naga = "30")]
extern crate naga_30 as naga;
#[cfg(naga = "31")]
extern crate naga_31 as naga;

mod access;
mod alarm;
mod arrivals;
mod atomics;
mod bounds;
mod builder;
mod cells;
mod decode;
mod deferred;
mod description;
mod entry;
mod excerpt;
mod faults;
mod findings;
mod flow;
mod instrument;
mod ir;
mod library;
pub mod loops;
mod options;
mod path;
mod plan;
pub mod printing;
mod probe;
pub mod probes;
mod program;
mod reader;
mod report;
mod rewrite;
mod survey;
#[cfg(test)]
mod tests;
mod texels;
mod watch;
mod written;

pub use alarm::{Alarm, Suspects};
pub use excerpt::Places;
pub use findings::Findings;
pub use gputest_metadata::hazard::Hazard;
pub use instrument::instrument;
pub use library::Bindings;
pub use options::{Discards, Exempt, Options, Pass};
pub use plan::{Bound, Oversized, Plan, SHADOW_LIMIT, written_bits_size};
pub use program::Program;
pub use watch::Watch;

/// The length of `Params::variables` in `library/common.wgsl`.
const MOST_VARIABLES: usize = 64;

/// The name of each variable that [`probes`] binds.
const PROBE_VARIABLE: &str = "gputest_probes";

/// A shader and how it is to be run.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// The text that `module` was parsed from, which reports quote. It is empty if there is none.
    pub source: &'a str,
    /// The shader, as naga parsed it.
    pub module: &'a naga::Module,
    /// The result of validating `module`.
    pub info: &'a naga::valid::ModuleInfo,
    /// The name of a compute entry point.
    pub entry_point: &'a str,
    /// The values of `override` constants, by `@id` where they have one.
    pub constants: &'a [(String, f64)],
}

/// Why a shader cannot be instrumented.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    /// It uses something that has no instrumentation.
    #[error("its shader uses {0}, which the sanitizer cannot check")]
    Construct(&'static str),
    /// It has more of something than the shadow state can number.
    #[error("its shader has more than {0} {1}, which is the sanitizer's limit")]
    TooMany(usize, &'static str),
    /// naga refuses it, before or after the rewriting.
    #[error("its shader cannot be instrumented: {0}")]
    Refused(String),
}
