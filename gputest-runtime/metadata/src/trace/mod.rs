//! Traces of what the processes of a run do, for those who debug them.
//!
//! All code uses `tracing`'s own macros. The subcommand owns its process, so its subscriber is the
//! global one. A suite's process belongs to the tests, which may install a global subscriber of
//! their own, so there ours is in force only on the harness's threads.

mod filter;
mod line;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use tempfile::NamedTempFile;
use tracing::Dispatch;
use tracing::dispatcher::DefaultGuard;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

pub use filter::{FilterError, case_log_filter};
pub use line::Role;

use crate::diagnostic::Diagnostic;
use crate::text::harmless;

/// Switches tracing on. Its value is a filter, such as `debug` or `gputest_runtime=trace`.
pub const VARIABLE: &str = "GPUTEST_LOG";

/// Names the file in which a suite leaves its traces for the process that asked it a query.
const QUERY_FILE_VARIABLE: &str = "GPUTEST_QUERY_LOG";

/// This is set once tracing has started in this process.
static TRACER: OnceLock<Tracer> = OnceLock::new();

struct Tracer {
    dispatch: Dispatch,
    sink: Arc<Sink>,
}

/// Where the lines go.
enum Sink {
    Stderr,
    /// Many processes append to this file. Each line is one write, so lines stay whole.
    File(File),
}

/// Why there are no traces, although they were asked for.
#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    /// The variable's value is not a filter.
    #[error("{VARIABLE} is not a filter for traces: {0}")]
    Filter(#[from] FilterError),
    /// The file cannot be opened.
    #[error("cannot write traces to {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

/// The traces of a suite that answers a query, on their way to the process that asked.
pub(crate) struct QueryTraces(NamedTempFile);

/// Whether [`VARIABLE`] asks for traces.
pub fn is_requested() -> bool {
    requested_filter().is_some()
}

/// Prints the subcommand's traces on stderr from now on, if [`VARIABLE`] asks for that. A filter
/// that cannot be read gets a warning.
pub fn start() {
    let Some(text) = requested_filter() else {
        return;
    };
    match filter::parse(&text) {
        Ok(targets) => {
            let tracer = install(Role::Subcommand, targets, Sink::Stderr);
            tracing::dispatcher::set_global_default(tracer.dispatch.clone()).ok();
        }
        Err(error) => {
            let warning = format!("warning: {}", TraceError::from(error).diagnostic());
            writeln!(io::stderr(), "{}", harmless(&warning)).ok();
        }
    }
}

/// Appends the traces of this thread of a suite to `path` from now on, if [`VARIABLE`] asks for that.
pub fn start_in_suite(role: Role, path: &Path) -> Result<(), TraceError> {
    let Some(text) = requested_filter() else {
        return Ok(());
    };
    let targets = filter::parse(&text)?;
    let opened = File::options().create(true).append(true).open(path);
    let file = opened.map_err(|cause| TraceError::File {
        path: path.to_owned(),
        cause,
    })?;
    install(role, targets, Sink::File(file));
    // This is the main thread, whose traces are wanted until the process ends.
    std::mem::forget(include_this_thread());
    Ok(())
}

/// Adds this thread to a suite's traces until the guard is dropped. `None` if there are no traces.
#[must_use]
pub fn include_this_thread() -> Option<DefaultGuard> {
    let tracer = TRACER.get()?;
    Some(tracing::dispatcher::set_default(&tracer.dispatch))
}

/// Starts the traces of a suite that answers a query, if the process that asked wants them.
pub fn start_in_query() {
    if let Some(path) = std::env::var_os(QUERY_FILE_VARIABLE) {
        // The answer matters more than its traces.
        start_in_suite(Role::Query, Path::new(&path)).ok();
    }
}

fn requested_filter() -> Option<String> {
    let value = std::env::var_os(VARIABLE)?;
    match value.to_string_lossy().trim() {
        "" | "0" | "off" => None,
        filter => Some(filter.to_owned()),
    }
}

fn install(role: Role, targets: Targets, sink: Sink) -> &'static Tracer {
    TRACER.get_or_init(|| {
        let sink = Arc::new(sink);
        let lines = tracing_subscriber::fmt::layer()
            // A complaint about a full disk would go to stderr, which may be a case's output.
            .log_internal_errors(false)
            .event_format(line::LineFormat::new(role))
            .with_writer(Arc::clone(&sink));
        let subscriber = tracing_subscriber::registry().with(lines).with(targets);
        Tracer {
            dispatch: Dispatch::new(subscriber),
            sink,
        }
    })
}

impl TraceError {
    /// The error with its next step.
    pub fn diagnostic(&self) -> Diagnostic {
        let help = match self {
            Self::Filter(_) => {
                "write a level, such as `debug`, or `gputest_runtime::harness=debug`"
            }
            Self::File { .. } => {
                "use `cargo gputest`, which prints the traces, or unset GPUTEST_LOG"
            }
        };
        Diagnostic::new(self.to_string()).help(help)
    }
}

impl QueryTraces {
    /// Has `suite` write its traces to a new file in `scratch`. `None` if this process has none.
    pub(crate) fn request(suite: &mut Command, scratch: &Path) -> io::Result<Option<Self>> {
        if TRACER.get().is_none() {
            return Ok(None);
        }
        let file = NamedTempFile::new_in(scratch)?;
        suite.env(QUERY_FILE_VARIABLE, file.path());
        Ok(Some(Self(file)))
    }

    /// Adds the lines to this process's own traces.
    pub(crate) fn pass_on(self) {
        if let Some(tracer) = TRACER.get()
            && let Ok(lines) = std::fs::read_to_string(self.0.path())
        {
            // The suite may be of another release, so its lines are not taken to be harmless.
            let mut sink = &*tracer.sink;
            sink.write_all(harmless(&lines).as_bytes()).ok();
        }
    }
}

impl Write for &Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Sink::Stderr => io::stderr().write(bytes),
            Sink::File(file) => (&*file).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        // Neither kind has a buffer.
        Ok(())
    }
}
