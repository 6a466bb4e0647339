//! What `cargo gputest` and the test harness must agree on: case names, filters, configuration,
//! results, and the messages between the two.
//!
//! This crate is internal. Its users pin it with `=`, and its Rust items may change in any release.

pub mod catalog;
pub mod category;
pub mod choice;
pub mod config;
pub mod coverage;
pub mod device;
pub mod diagnostic;
pub mod domain;
pub mod filter;
pub mod hazard;
pub mod label;
pub mod name;
pub mod observed;
pub mod outcome;
pub mod protocol;
pub mod query;
pub mod record;
pub mod shader_files;
pub mod shader_map;
pub mod text;
pub mod timing;
pub mod trace;
pub mod trial;
pub mod value;
pub mod variation;
pub mod warning;
