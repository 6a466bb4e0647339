//! The `SUBGROUP_*` families: OpenCL's subgroup conformance tests, as far as WGSL can say them.

pub(crate) mod fold;
pub(crate) mod rig;
