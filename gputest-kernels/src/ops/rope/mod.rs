//! `ROPE`: rotary position embedding, with YaRN and the modes for several positions a token.

mod cases;
mod check;
mod params;
mod reference;

pub use check::RopeCheck;
pub use params::{Mode, Rope};
