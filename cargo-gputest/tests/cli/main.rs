//! The real binary, with real cargo and nextest, on lavapipe and llvmpipe.
#![cfg(target_os = "linux")]

mod archives;
mod bad_input;
mod devices;
mod faults;
mod filters;
mod lockfile;
mod new_crate;
mod perf;
mod plain;
mod reports;
mod support;
mod workers;
