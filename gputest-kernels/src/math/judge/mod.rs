//! Runs an expression on the device, and checks each result against an interval.

mod acceptance;
mod check;
mod curve;
mod findings;
pub mod prefilter;
mod report;
pub mod shader;
mod subject;
mod sweep;
#[cfg(test)]
mod tests;
mod value_shape;

pub use acceptance::Freedoms;
pub use check::{check_all, check_ranges, check_rows};
pub use subject::Subject;
pub use value_shape::ValueShape;
