//! `MATH_EDGE`: the results that standards prescribe, compared bit for bit.

mod cases;
mod check;

pub use check::EdgeCases;
