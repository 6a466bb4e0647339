//! What keeps a result from being green, beside its failed cases.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Exit};

/// One reason why a result is not green. It is stored as a `problem` line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub message: String,
    /// The exit code that it calls for, unless that is the one for incomplete results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exit: Option<i64>,
    /// Only the problems that a reader has to recognise have a kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<ProblemKind>,
    /// What to do next. Only the command that met the problem says that.
    #[serde(skip)]
    pub help: Vec<String>,
    /// Whether a reader can tell it from the cases, so that it needs no line.
    #[serde(skip)]
    pub is_implied: bool,
}

/// The code by which a problem is recognised, whatever its wording.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    /// `perf` timed no case.
    NothingTimed,
    /// The baseline has none of the cases that `perf` timed.
    NothingCompared,
    /// The run is strict, and has a warning that belongs to no case.
    StrictWarnings,
    /// A later command should have replaced the file, but ended early.
    Stale,
    /// A code of a later release, which `merge` passes on.
    #[serde(untagged)]
    Other(String),
}

impl Problem {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        let exit = match exit {
            Exit::Incomplete => None,
            other => Some(other as i64),
        };
        Self {
            message: message.into(),
            exit,
            ..Self::default()
        }
    }

    pub fn incomplete(message: impl Into<String>) -> Self {
        Self::new(Exit::Incomplete, message)
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    pub fn with_kind(mut self, kind: ProblemKind) -> Self {
        self.kind = Some(kind);
        self
    }

    pub fn implied(mut self) -> Self {
        self.is_implied = true;
        self
    }

    pub fn is_of_kind(&self, kind: &ProblemKind) -> bool {
        self.kind.as_ref() == Some(kind)
    }

    /// The exit code that it calls for, which is never success, whatever a file says. An
    /// interrupted run is incomplete to whoever reads it.
    pub fn exit(&self) -> Exit {
        for known in [Exit::CaseFailed, Exit::Usage, Exit::NothingRan] {
            if self.exit == Some(known as i64) {
                return known;
            }
        }
        Exit::Incomplete
    }

    /// Whether it only kept its run from a result, so that another try can make up for it.
    pub fn can_be_mended(&self) -> bool {
        self.exit.is_some() && self.exit() != Exit::CaseFailed
    }
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        let kind = match error {
            Error::NothingTimed => Some(ProblemKind::NothingTimed),
            Error::BaselineUnrelated(_) => Some(ProblemKind::NothingCompared),
            _ => None,
        };
        Self {
            kind,
            help: error.help(),
            ..Self::new(error.exit(), error.to_string())
        }
    }
}
