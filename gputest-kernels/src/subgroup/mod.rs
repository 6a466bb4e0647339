//! The `SUBGROUP_*` families: OpenCL's subgroup conformance tests, as far as WGSL can say them.

mod ballot;
mod barrier;
mod broadcast;
mod fold;
mod ids;
pub(crate) mod planted;
mod reconvergence;
pub(crate) mod rig;
mod shuffle;
mod vote;
