//! The `SUBGROUP_*` families: OpenCL's subgroup conformance tests, as far as WGSL can say them.

pub(crate) mod ballot;
pub(crate) mod barrier;
pub(crate) mod broadcast;
pub(crate) mod fold;
pub(crate) mod ids;
pub(crate) mod reconvergence;
pub(crate) mod rig;
pub(crate) mod shuffle;
pub(crate) mod vote;
