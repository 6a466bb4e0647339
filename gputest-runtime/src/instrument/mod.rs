//! The one path that every dispatch takes, and the passes on it that may instrument its shader.

mod loop_watch;
mod path;
pub(crate) mod sanitizer;

pub(crate) use loop_watch::{CutLoop, LoopWatch};
pub(crate) use path::{Dispatcher, Passes};
