//! What can be wrong with a declaration, or with a name that should lead to one.

use std::panic::{self, AssertUnwindSafe};

use gputest_metadata::catalog::MAX_CASES;
use gputest_metadata::category::CategoryNameError;
use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::name::NameError;

/// Why a suite cannot be listed, or a name cannot be run. [`Self::diagnostic`] is the whole report.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DeclareError {
    #[error("`main!` names `{0}`, which holds no #[gputest] function")]
    EmptyModule(String),
    #[error("{location}: {family}: {problem}")]
    Declaration {
        location: String,
        family: &'static str,
        problem: Problem,
    },
    #[error("two cases are called {name}: one is declared at {first}, the other at {second}")]
    Duplicate {
        name: String,
        first: String,
        second: String,
    },
    #[error("`{name}` is not a case name: {source}")]
    Malformed { name: String, source: NameError },
    #[error("this suite has no family `{0}`")]
    UnknownFamily(String),
    #[error("{name} cannot be built")]
    NoFunctionFits {
        name: String,
        refusals: Vec<Refusal>,
    },
    #[error("{0} is not a declared case")]
    Undeclared(String),
    #[error(
        "{name} fits the functions at {}, and none of them declares it",
        .locations.join(" and ")
    )]
    Ambiguous {
        name: String,
        locations: Vec<String>,
    },
}

/// Why one function of a family cannot make a case of a name.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub location: String,
    pub problem: Problem,
}

impl DeclareError {
    /// The error with its details and its next step.
    pub(crate) fn diagnostic(&self) -> Diagnostic {
        let mut report = Diagnostic::new(self.to_string());
        match self {
            Self::EmptyModule(_) => report
                .help("give a crate or module by the path where it is defined, not by a re-export"),
            Self::Duplicate { .. } => report.help(
                "remove the repeated value, or tell them apart with a parameter or `name(..)`",
            ),
            Self::UnknownFamily(_) => report.help("`cargo gputest list --families` shows them"),
            Self::Undeclared(_) => report.help("`cargo gputest --adhoc` runs it all the same"),
            Self::Ambiguous { .. } => report
                .help("declare it in one of them, or have the others refuse it in `requires_with`"),
            Self::NoFunctionFits { refusals, .. } => {
                for Refusal { location, problem } in refusals {
                    report.push(Label::Quote, format!("  {location}: {problem}"));
                }
                report
            }
            Self::Declaration { .. } | Self::Malformed { .. } => report,
        }
    }
}

/// What is wrong with one function, or with one name for it.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// There are more than [`MAX_CASES`].
    #[error("a suite may have at most {MAX_CASES} cases: bound the ranges, or split the suite")]
    TooMany,
    /// A list of values is empty.
    #[error("it has no cases: a list of values is empty. Leave a test out with #[cfg] instead")]
    NoCases,
    /// A family, key, value or whole name is outside the grammar.
    #[error(transparent)]
    Name(#[from] NameError),
    /// A category is outside the grammar.
    #[error(transparent)]
    Category(#[from] CategoryNameError),
    /// A declared value would not reach the test as it was given.
    #[error("the value `{text}` of `{key}` does not parse back from a name: it must be {accepted}")]
    RoundTrip {
        key: String,
        text: String,
        accepted: String,
    },
    /// A name has a value that its key does not take.
    #[error("`{key}` cannot be `{text}`: it must be {accepted}")]
    Value {
        key: String,
        text: String,
        accepted: String,
    },
    /// A name has a key that the function lacks.
    #[error("there is no key `{key}`: the function's keys are ({keys})")]
    UnknownKey { key: String, keys: String },
    /// A name lacks keys that have no default.
    #[error("it needs a value for {0}")]
    MissingKeys(String),
    /// The values in `domain(..)` cannot be used.
    #[error("the domain of `{key}` {why}")]
    Domain { key: String, why: &'static str },
    /// The keys in `regression(..)` make no case.
    #[error("in `regression(\"{keys}\")`, {problem}")]
    Regression { keys: String, problem: Box<Problem> },
    /// An expression in the attribute panicked.
    #[error("the attribute panicked: {0}")]
    Panic(String),
    /// Stating the requirements panicked, which is how a test refuses values.
    #[error("the test refuses {name}: {message}")]
    Refused { name: String, message: String },
}

/// The result of generated code.
pub type Result<T> = std::result::Result<T, Problem>;

/// Runs the user's expressions. If they panic, the error is the panic's message.
pub(super) fn catch_panic<T>(run: impl FnOnce() -> T) -> std::result::Result<T, String> {
    let payload = match panic::catch_unwind(AssertUnwindSafe(run)) {
        Ok(value) => return Ok(value),
        Err(payload) => payload,
    };
    // `panic!` makes a `String` if it has arguments to format, and otherwise keeps the `&str`.
    if let Some(message) = payload.downcast_ref::<String>() {
        return Err(message.clone());
    }
    let message = payload.downcast_ref::<&str>().unwrap_or(&"no message");
    Err((*message).to_owned())
}
