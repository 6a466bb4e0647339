//! The functions of C99 and OpenCL C, and the results that those standards prescribe.

mod function;
mod table;

pub use function::StandardFunction;
pub(super) use table::{EdgeRow, EdgeValue, Promise, bounded_arguments, builtin_of, rows_of};
