//! `MATH_EDGE` checks the results that standards prescribe, bit for bit.

mod cases;
mod check;

pub use check::EdgeCases;
