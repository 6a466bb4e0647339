//! `MATH_EDGE`: the results that standards prescribe, compared bit for bit.

mod cases;
mod check;
mod function;
mod table;

pub use check::EdgeCases;
pub use function::StandardFunction;
pub(super) use table::bounded_arguments;
