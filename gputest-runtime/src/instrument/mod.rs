//! The one path that every dispatch takes, and the passes on it that may instrument its shader.

mod findings;
mod loop_watch;
mod path;
mod probe;
mod room;
pub(crate) mod sanitizer;

pub(crate) use loop_watch::{CutLoop, LoopWatch};
pub(crate) use path::{Dispatcher, Passes};
pub(crate) use probe::{CoverageProbe, Guard, Printer, Probe, ReachedShader, StoreWatch};
pub(crate) use room::with_room;
