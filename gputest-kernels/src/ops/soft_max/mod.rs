//! `SOFT_MAX`: the softmax of each row, with an additive mask, ALiBi and attention sinks.

mod cases;
mod check;
mod params;
mod reference;

pub use check::SoftMaxCheck;
pub use params::SoftMax;
