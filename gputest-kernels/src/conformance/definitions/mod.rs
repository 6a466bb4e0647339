//! The keys, cases, data and references of the ops, with one module for each kind.

mod alibi;
mod attention;
mod binary;
mod concat;
mod copy;
mod dot_rows;
mod elementwise;
mod experts;
mod functions;
mod glu;
mod indexed_rows;
mod moved_values;
mod norm;
mod product;
mod rope;
mod row_edges;
mod soft_max;
mod sort;
mod sum;
#[cfg(test)]
mod tests;

pub use attention::FlashAttnExtKeys;
pub use binary::BinaryKeys;
pub use concat::ConcatKeys;
pub use copy::{ContKeys, CpyKeys};
pub use elementwise::{ActivationKeys, ClampKeys, LeakyReluKeys, MathKeys, ScaleKeys};
pub use experts::MulMatIdKeys;
pub use glu::{GluKeys, SwigluOaiKeys};
pub use indexed_rows::{GetRowsKeys, SetRowsKeys};
pub use norm::{NormKeys, NormKind};
pub use product::{MulMatKeys, cases as product_cases};
pub use rope::RopeKeys;
pub use soft_max::SoftMaxKeys;
pub use sort::{ArgmaxKeys, ArgsortKeys, TopKKeys};
pub use sum::SumKeys;
