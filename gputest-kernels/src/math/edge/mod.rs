//! `MATH_EDGE`: the results that standards prescribe, compared bit for bit.

mod cases;
mod check;
mod function;
mod table;

pub use check::EdgeCases;
pub use function::StandardFunction;
#[expect(unused_imports, reason = "for `MATH_ULP` to add to its inputs")]
pub(super) use table::bounded_arguments;
