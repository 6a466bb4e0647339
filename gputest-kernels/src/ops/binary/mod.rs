//! `ADD` and `MUL`: tensors combined element by element, with broadcasting.

mod cases;
mod check;
mod params;
mod reference;

pub use check::BinaryCheck;
pub use params::{Binary, Operator, SecondType};
