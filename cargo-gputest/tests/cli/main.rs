//! The real binary, with real cargo and nextest, on lavapipe and llvmpipe.
#![cfg(target_os = "linux")]

mod archives;
mod bad_input;
mod completions;
mod debug_log;
mod devices;
mod expectations;
mod faults;
mod filters;
mod formats;
mod help;
mod host;
mod init;
mod junit;
mod lockfile;
mod logs;
mod majors;
mod merge;
mod neighbours;
mod new_crate;
mod ordinary;
mod page;
mod perf;
mod plain;
mod released;
mod reports;
mod reruns;
mod sanitize;
mod signals;
mod support;
mod tokio;
mod traces;
mod tutorial;
mod unit_tests;
mod unrun;
mod workers;
