//! What stops the harness itself, as opposed to a case.

use std::io;

use gputest_metadata::config::ConfigError;
use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::label::LabelError;
use gputest_metadata::query::QueryError;

use crate::declare::DeclareError;

/// Why a process of the suite cannot do its work.
#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error(transparent)]
    Declare(#[from] DeclareError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    Label(#[from] LabelError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this suite cannot do what the run asks: {0}")]
    Settings(serde_json::Error),
    #[error("{name} is `{value}`, which is not {wanted}")]
    Variable {
        name: &'static str,
        value: String,
        wanted: &'static str,
    },
    #[error("this suite is part of a run of `cargo gputest`, in which only nextest may start it")]
    NotStartedByNextest,
}

impl HarnessError {
    /// The error with its next step, where one is known.
    pub fn diagnostic(&self) -> Diagnostic {
        let report = Diagnostic::new(self.to_string());
        match self {
            Self::Declare(error) => error.diagnostic(),
            Self::Settings(_) => report.help(
                "build it with a gputest-runtime as new as cargo-gputest, or leave out that flag or key",
            ),
            Self::NotStartedByNextest => report.help("unset GPUTEST_RUN_DIR to run it by itself"),
            Self::Config(_)
            | Self::Query(_)
            | Self::Label(_)
            | Self::Io(_)
            | Self::Variable { .. } => report,
        }
    }
}
