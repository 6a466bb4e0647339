//! The two streams: data goes to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use clap::ColorChoice;
use console::style;

use crate::error::{Error, Exit};

pub fn set_color(choice: ColorChoice) {
    if choice != ColorChoice::Auto {
        console::set_colors_enabled(choice == ColorChoice::Always);
        console::set_colors_enabled_stderr(choice == ColorChoice::Always);
    }
}

/// What `--color` should be for a program that shares our stderr.
pub fn child_color() -> &'static str {
    if console::colors_enabled_stderr() { "always" } else { "never" }
}

/// A line on stderr. A closed stderr is no reason to lose a run.
pub fn say(line: impl Display) {
    io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

/// A line in cargo's manner, with a verb in the margin.
pub fn status(verb: &str, text: impl Display) {
    say(format_args!("{:>12} {text}", style(verb).for_stderr().green().bold()));
}

pub fn note(text: impl Display) {
    say(format_args!("{} {text}", style("note:").for_stderr().cyan().bold()));
}

pub fn warning(text: impl Display) {
    say(format_args!("{} {text}", style("warning:").for_stderr().yellow().bold()));
}

pub fn error(text: impl Display, help: &[String]) {
    say(format_args!("{} {text}", style("error:").for_stderr().red().bold()));
    for line in help {
        say(format_args!("  {} {line}", style("help:").for_stderr().cyan().bold()));
    }
}

/// Prints an error with its next step, and gives its exit code.
pub fn refuse(cause: &Error) -> Exit {
    error(cause, &cause.help());
    cause.exit()
}

/// Prints lines of data. A reader that has had enough, such as `head`, is no error.
pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<(), Error> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    let written = lines.into_iter().try_for_each(|line| writeln!(stdout, "{line}"));
    match written.and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.map_err(Error::system("write to stdout")),
    }
}

pub fn print_json(data: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_string(data).map_err(io::Error::from);
    print_lines([json.map_err(Error::system("write JSON"))?])
}

/// "1 case", "2 cases".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
