//! What can be wrong with a declaration, or with a name that should lead to one.

use std::panic::{self, AssertUnwindSafe};

use gputest_metadata::catalog::MAX_CASES;
use gputest_metadata::category::CategoryNameError;
use gputest_metadata::name::NameError;

/// Why a suite cannot be listed, or a name cannot be run.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DeclareError {
    #[error(
        "`main!` names `{0}`, which holds no #[gputest] function\n  \
         help: give a crate or module by the path where it is defined, not by a re-export"
    )]
    EmptyScope(String),
    #[error("{location}: {family}: {problem}")]
    Declaration {
        location: String,
        family: &'static str,
        problem: Problem,
    },
    #[error(
        "two cases are called {name}: one is declared at {first}, the other at {second}\n  \
         help: remove the repeated value, or tell them apart with a parameter or `name(..)`"
    )]
    Duplicate {
        name: String,
        first: String,
        second: String,
    },
    #[error("`{name}` is not a case name: {source}")]
    Malformed { name: String, source: NameError },
    #[error("this suite has no family `{0}`\n  help: `cargo gputest list --families` shows them")]
    UnknownFamily(String),
    #[error("{name} cannot be built{}", lines(.misfits))]
    Misfit {
        name: String,
        misfits: Vec<(String, Problem)>,
    },
    #[error("{0} is not a declared case\n  help: `cargo gputest --adhoc` runs it all the same")]
    Undeclared(String),
    #[error(
        "{name} fits the functions at {}, and none of them declares it\n  \
         help: declare it in one of them, or have the others refuse it in `requires_with`",
        .locations.join(" and ")
    )]
    Ambiguous {
        name: String,
        locations: Vec<String>,
    },
}

fn lines(misfits: &[(String, Problem)]) -> String {
    misfits
        .iter()
        .map(|(location, problem)| format!("\n  {location}: {problem}"))
        .collect()
}

/// What is wrong with one function, or with one name for it.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// Over [`MAX_CASES`].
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
    #[error("there is no key `{key}`: the function's are ({keys})")]
    UnknownKey { key: String, keys: String },
    /// A name lacks keys that have no default.
    #[error("it needs a value for {0}")]
    MissingKeys(String),
    /// An expression in the attribute panicked.
    #[error("the attribute panicked: {0}")]
    Panic(String),
    /// Stating the requirements panicked, which is how a test refuses values.
    #[error("the test refuses {name}: {message}")]
    Refused { name: String, message: String },
}

/// The result of generated code.
pub type Result<T> = std::result::Result<T, Problem>;

/// Runs the user's expressions, and turns the message of a panic into a problem.
pub(super) fn catch<T>(
    run: impl FnOnce() -> Result<T>,
    problem: impl FnOnce(String) -> Problem,
) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Err(problem(text.unwrap_or("no message").to_owned()))
    })
}
