//! Faults that give the right answer, each beside a control. Every case passes with and without
//! `--sanitize`: without it the fault must go unnoticed, and with it be reported in full. Each runs through
//! `gpu.kernel`, and again in a pipeline of its own.

mod allowances;
mod atomics;
mod bounds;
mod endings;
mod fault;
mod features;
mod library;
mod races;
mod resources;
mod returns;
mod unwritten;
mod zeroing;

gputest_runtime::main!();
