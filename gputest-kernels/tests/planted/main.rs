//! Shows that each family's checks can fail: a fault is planted in its kernel, beside a control.

mod arithmetic;
mod attention_on_host;
mod edge;
mod functions_on_host;
mod group;
mod math;
mod math_builtins;
mod matmul;
mod ops;
mod plant;
mod strict;
mod subgroup;
mod subgroup_fault;

gputest_runtime::main!();
