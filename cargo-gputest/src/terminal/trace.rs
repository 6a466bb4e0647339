//! The stages and child processes of a command, as `GPUTEST_LOG=debug` shows them.

use std::fmt::Display;
use std::io;
use std::process::{Command, Output};
use std::time::Instant;

use tracing::span::EnteredSpan;
use tracing::{Level, Span, debug};

use super::text;

/// The most bytes of one value in a trace. A filterset alone may have 100,000.
const LONGEST_VALUE: usize = 2000;

/// A step of a command. It stays in its span until it is dropped, and then logs its time.
pub struct Stage {
    started: Instant,
    _span: EnteredSpan,
}

impl Stage {
    pub fn enter(span: Span) -> Self {
        Self {
            started: Instant::now(),
            _span: span.entered(),
        }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        debug!(elapsed = ?self.started.elapsed(), "stage ended");
    }
}

/// A child process whose start has been logged, and whose end is yet to be.
pub struct ProcessTrace {
    /// Empty while tracing is off.
    command_line: String,
    started: Instant,
}

impl ProcessTrace {
    /// Logs that `command` is about to run.
    pub fn start(command: &Command) -> Self {
        let mut line = String::new();
        if tracing::enabled!(Level::DEBUG) {
            line = printable(command_line(command));
        }
        debug!(command = %line, "starting a process");
        Self {
            command_line: line,
            started: Instant::now(),
        }
    }

    /// Logs how the process ended: its exit status, or the error that stands in for one.
    pub fn end(self, outcome: impl Display) {
        // Processes overlap, so the command is repeated to tell which one this is.
        debug!(
            outcome = %printable(outcome),
            elapsed = ?self.started.elapsed(),
            command = %self.command_line,
            "process ended"
        );
    }

    /// Logs the end of a process that was run for its output.
    pub fn end_with_output(self, output: &io::Result<Output>) {
        match output {
            Ok(output) => self.end(output.status),
            Err(error) => self.end(error),
        }
    }
}

/// Makes somebody else's text safe for a trace, which does not pass through [`super::say`].
pub fn printable(value: impl Display) -> String {
    let value = value.to_string();
    text::harmless(&text::shortened(&value, LONGEST_VALUE)).into_owned()
}

/// The program and its arguments, quoted for a shell.
///
/// The environment is left out, since cargo's `[env]` table may hold secrets.
fn command_line(command: &Command) -> String {
    let mut words = Vec::new();
    for word in std::iter::once(command.get_program()).chain(command.get_args()) {
        let word = word.to_string_lossy();
        match shlex::try_quote(&word) {
            Ok(quoted) => words.push(quoted.into_owned()),
            Err(_) => words.push(format!("{word:?}")),
        }
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_line_is_quoted_and_has_no_environment() {
        let mut command = Command::new("cargo");
        command.args(["tree", "two words"]).env("TOKEN", "secret");
        assert_eq!(command_line(&command), "cargo tree 'two words'");
    }
}
