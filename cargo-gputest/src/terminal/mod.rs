//! The two streams: data goes to stdout, and everything else to stderr.
//!
//! Whatever is printed may hold a test's words, a driver's or a file's, so all of it is made
//! [harmless](text::harmless) here. Only a mark, which is a few words of ours, keeps its colour.

mod relay;
pub mod text;
pub mod trace;

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use clap::ColorChoice;
use console::style;

pub use relay::Relay;

use crate::error::{Error, Exit};

/// The most bytes of one text that go to stderr. The files hold more.
const LONGEST_TEXT: usize = 16 << 10;

/// Applies `--color` to both streams. With `auto`, each stream decides for itself.
pub fn set_color(choice: ColorChoice) {
    if choice != ColorChoice::Auto {
        console::set_colors_enabled(choice == ColorChoice::Always);
        console::set_colors_enabled_stderr(choice == ColorChoice::Always);
    }
}

/// What `--color` should be for a program that shares our stderr.
pub fn child_color() -> &'static str {
    if console::colors_enabled_stderr() {
        "always"
    } else {
        "never"
    }
}

/// Prints a line on stderr.
pub fn say(line: impl Display) {
    write_line(&fit_to_show(line));
}

/// Prints a line on stderr after a mark, which may be styled and must hold nobody else's text.
pub fn say_marked(mark: impl Display, text: impl Display) {
    write_line(&format!("{mark} {}", fit_to_show(text)));
}

fn fit_to_show(text: impl Display) -> String {
    text::harmless(&text::shortened(&text.to_string(), LONGEST_TEXT)).into_owned()
}

/// Writes a line to stderr as it is.
fn write_line(line: &str) {
    // One write keeps the line whole beside those of other threads and processes. Its result is
    // ignored, since a closed stderr is no reason to lose a run.
    io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

/// Prints a line in cargo's manner, with a verb in the margin.
pub fn status(verb: &str, text: impl Display) {
    let verb = style(verb).for_stderr().green().bold();
    say_marked(format_args!("{verb:>12}"), text);
}

pub fn note(text: impl Display) {
    say_marked(style("note:").for_stderr().cyan().bold(), text);
}

pub fn warning(text: impl Display) {
    say_marked(style("warning:").for_stderr().yellow().bold(), text);
}

/// Prints an error, and under it each line of `help`.
pub fn error(text: impl Display, help: &[String]) {
    say_marked(style("error:").for_stderr().red().bold(), text);
    let label = style("help:").for_stderr().cyan().bold();
    for line in help {
        say_marked(format_args!("  {label}"), line);
    }
}

/// Prints the workflow command for an annotation on GitHub, of the level `error` or `warning`.
pub fn annotate(level: &'static str, properties: &[(&'static str, &str)], message: &str) {
    let mut pairs = Vec::new();
    for (key, value) in properties {
        // A comma would end the property, and colons the whole list.
        let value = escape_for_workflow(value)
            .replace(':', "%3A")
            .replace(',', "%2C");
        pairs.push(format!("{key}={value}"));
    }
    let properties = pairs.join(",");
    let message = escape_for_workflow(message);
    // The runner reads commands on both streams, and stdout may be data.
    write_line(&format!("::{level} {properties}::{message}"));
}

/// Encodes text for a workflow command, which must be a single line.
fn escape_for_workflow(text: &str) -> String {
    // `%` goes first, or it would be escaped again in the other two.
    let one_line = text
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    fit_to_show(one_line)
}

/// Prints an error with its next step, and gives its exit code.
pub fn print_error(cause: &Error) -> Exit {
    error(cause, &cause.help());
    cause.exit()
}

/// Prints lines of data.
pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<(), Error> {
    print_marked_lines(lines.into_iter().map(|line| ("", line)))
}

/// Prints lines of data, each right after a mark, which may be styled and must hold nobody else's
/// text.
pub fn print_marked_lines(
    lines: impl IntoIterator<Item = (impl Display, impl Display)>,
) -> Result<(), Error> {
    match write_marked_lines(lines) {
        Ok(()) => Ok(()),
        // A reader that has had enough, such as `head`, is no error.
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(cause) => Err(Error::system("write to stdout")(cause)),
    }
}

fn write_marked_lines(
    lines: impl IntoIterator<Item = (impl Display, impl Display)>,
) -> io::Result<()> {
    // Stdout flushes at every line by itself, and a listing may have millions.
    let mut stdout = BufWriter::new(io::stdout().lock());
    for (mark, line) in lines {
        writeln!(stdout, "{mark}{}", text::harmless(&line.to_string()))?;
    }
    stdout.flush()
}

/// Prints `data` as one line of JSON.
pub fn print_json(data: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_string(data)
        .map_err(io::Error::from)
        .map_err(Error::system("write JSON"))?;
    print_lines([text::harmless_json(&json)])
}

/// Puts `spaces` spaces before each line of `text`.
pub fn indented(text: &str, spaces: usize) -> String {
    text.lines()
        .map(|line| format!("{:spaces$}{line}", ""))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Joins a count and its noun, as in "1 case" and "2 cases".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}
