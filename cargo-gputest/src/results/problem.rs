//! What keeps a result from being green, beside its failed cases.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Exit};

/// A `problem` line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub message: String,
    /// The exit code that it calls for, unless that is the one for incomplete results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exit: Option<i64>,
    /// Set for those that another shard can make up for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// What to do next. Only the command that met the problem says that.
    #[serde(skip)]
    pub help: Vec<String>,
    /// Whether a reader can tell it from the cases, so that it needs no line.
    #[serde(skip)]
    pub is_implied: bool,
}

impl Problem {
    pub const NOTHING_TIMED: &str = "nothing-timed";
    pub const NOTHING_COMPARED: &str = "nothing-compared";

    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        let exit = (exit != Exit::Incomplete).then_some(exit as i64);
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

    pub fn implied(self) -> Self {
        Self {
            is_implied: true,
            ..self
        }
    }

    pub fn is_of_kind(&self, kind: &str) -> bool {
        self.kind.as_deref() == Some(kind)
    }

    /// Never success, whatever a file says. An interrupted run is incomplete to whoever reads it.
    pub fn exit(&self) -> Exit {
        let known = [Exit::CaseFailed, Exit::Usage, Exit::NothingRan];
        known
            .into_iter()
            .find(|exit| Some(*exit as i64) == self.exit)
            .unwrap_or(Exit::Incomplete)
    }

    /// Whether it only kept its run from a result, so that another try can make up for it.
    pub fn can_be_mended(&self) -> bool {
        self.exit.is_some() && self.exit() != Exit::CaseFailed
    }
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        let kind = match error {
            Error::NothingTimed => Some(Self::NOTHING_TIMED.to_owned()),
            Error::BaselineUnrelated(_) => Some(Self::NOTHING_COMPARED.to_owned()),
            _ => None,
        };
        Self {
            kind,
            help: error.help(),
            ..Self::new(error.exit(), error.to_string())
        }
    }
}
