//! What passes between `fuzz`, `shrink` or `--watch` and a suite that runs one name after another for it.
//!
//! Each message is a line of JSON, on the suite's standard input or output.

use serde::{Deserialize, Serialize};

use crate::observed::{Miss, Observed};
use crate::record::Record;

/// The argument that makes a suite serve [`Request`]s until its standard input ends.
pub const FLAG: &str = "--gputest-trials";

/// Stands before each [`Answer`] in its line, since libtest may print beside them.
pub const ANSWER_PREFIX: &str = "gputest answer: ";

/// Asks for one run of one name, which need not be declared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// nextest's id of the suite.
    pub suite: String,
    /// The label of the device.
    pub device: String,
    /// The name of the case.
    pub name: String,
    /// How long it may take, once its device is open.
    pub seconds: f64,
    /// Whether it must have a worker that has run nothing else.
    pub needs_new_worker: bool,
    /// The shader files that have changed since the suite was built.
    pub edits: Vec<Edit>,
}

/// The two texts of one shader file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    /// What the suite was built with.
    pub built: String,
    /// What is to be compiled in its place.
    pub current: String,
}

/// How a [`Request`] went.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// What a run would have recorded.
    pub record: Record,
    /// What else the case has shown.
    pub observed: Observed,
    /// If a comparison found wrong values, how far off they were.
    pub miss: Option<Miss>,
    /// Whether it may have run text from before an edit, so that its record means nothing.
    pub may_be_stale: bool,
    /// The indices of the edits whose texts its worker has exchanged.
    pub taken_edits: Vec<usize>,
}
