//! The form of one line of the traces.

use std::fmt;

use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::{Format, Full, Writer};
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::text::harmless;

/// What a process is in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is `cargo gputest` itself.
    Subcommand,
    /// It is a suite that answers a query, such as for its cases or for the adapters.
    Query,
    /// It is a suite that plain cargo has started, or that plain nextest lists.
    Runner,
    /// It is the process that nextest starts for one case.
    Client,
    /// It keeps a suite's workers on one physical device.
    Supervisor,
    /// It has the device open, and runs the cases.
    Worker,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Subcommand => "subcommand",
            Self::Query => "query",
            Self::Runner => "runner",
            Self::Client => "client",
            Self::Supervisor => "supervisor",
            Self::Worker => "worker",
        }
    }
}

/// Writes `TIME ROLE[PID] LEVEL MODULE: MESSAGE FIELDS`.
pub struct LineFormat {
    role: Role,
    /// This writes the level and all that follows it.
    rest: Format<Full, ()>,
}

impl LineFormat {
    pub fn new(role: Role) -> Self {
        Self {
            role,
            rest: Format::default().without_time().with_ansi(false),
        }
    }
}

impl<S, N> FormatEvent<S, N> for LineFormat
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        // The time of day is the one clock that all processes share, so sorting the lines puts
        // them in the order in which things happened.
        SystemTime.format_time(&mut writer)?;
        let mut text = String::new();
        self.rest
            .format_event(context, Writer::new(&mut text), event)?;
        let role = self.role.name();
        writeln!(
            writer,
            " {role}[{}] {}",
            std::process::id(),
            one_harmless_line(&text)
        )
    }
}

/// An event may quote a test, a driver or a file, none of which may forge a line or a command.
fn one_harmless_line(text: &str) -> String {
    harmless(text.trim()).replace('\n', "\\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_peoples_text_stays_on_its_line() {
        assert_eq!(
            one_harmless_line("a\n::error::b\r\x1b[2J ##[c]\n"),
            r"a\n\::error::b\r ##\[c]"
        );
    }
}
