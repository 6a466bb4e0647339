//! Shows that each family's checks can fail: a fault is planted in its kernel, beside a control.

mod edge;
mod group;
#[path = "../../src/param/listed.rs"]
mod listed;
mod math;
mod matmul;
mod ops;
mod plant;
mod rig;
mod strict;
mod subgroup;

gputest_runtime::main!();
