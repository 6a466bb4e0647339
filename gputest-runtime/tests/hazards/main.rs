//! Faults that give the right answer, each beside a control. Every case passes with and without
//! `--sanitize`: without it the fault must go unnoticed, and with it be reported in full.

mod allowances;
mod bounds;
mod endings;
mod fault;
mod features;
mod races;
mod returns;
mod unwritten;

gputest_runtime::main!();
