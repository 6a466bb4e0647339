//! The two streams: data goes to stdout, and everything else to stderr.
//!
//! Whatever is printed may hold a test's words, a driver's or a file's, so all of it is made
//! [harmless](text::harmless) here. Only a mark, which is a few words of ours, keeps its colour.

mod relay;
pub mod text;

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use clap::ColorChoice;
use console::style;

pub use relay::Relay;

use crate::error::{Error, Exit};

/// The most bytes of one text that go to stderr. The files hold more.
const LONGEST_TEXT: usize = 16 << 10;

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

/// A line on stderr.
pub fn say(line: impl Display) {
    write_line(&fit_to_show(line));
}

/// A line on stderr after a mark, which may be styled and must hold nobody else's text.
pub fn say_marked(mark: impl Display, text: impl Display) {
    write_line(&format!("{mark} {}", fit_to_show(text)));
}

fn fit_to_show(text: impl Display) -> String {
    text::harmless(&text::shortened(&text.to_string(), LONGEST_TEXT)).into_owned()
}

/// A closed stderr is no reason to lose a run.
fn write_line(line: &str) {
    io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

/// A line in cargo's manner, with a verb in the margin.
pub fn status(verb: &str, text: impl Display) {
    say_marked(
        format_args!("{:>12}", style(verb).for_stderr().green().bold()),
        text,
    );
}

pub fn note(text: impl Display) {
    say_marked(style("note:").for_stderr().cyan().bold(), text);
}

pub fn warning(text: impl Display) {
    say_marked(style("warning:").for_stderr().yellow().bold(), text);
}

pub fn error(text: impl Display, help: &[String]) {
    say_marked(style("error:").for_stderr().red().bold(), text);
    for line in help {
        say_marked(
            format_args!("  {}", style("help:").for_stderr().cyan().bold()),
            line,
        );
    }
}

/// The workflow command for an annotation on GitHub, of the level `error` or `warning`. The runner
/// reads commands on both streams, and stdout may be data.
pub fn annotate(level: &'static str, properties: &[(&'static str, &str)], message: &str) {
    let escape = |text: &str| {
        fit_to_show(
            text.replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A"),
        )
    };
    let properties = properties.iter().map(|(key, value)| {
        format!(
            "{key}={}",
            escape(value).replace(':', "%3A").replace(',', "%2C")
        )
    });
    write_line(&format!(
        "::{level} {}::{}",
        Vec::from_iter(properties).join(","),
        escape(message)
    ));
}

/// Prints an error with its next step, and gives its exit code.
pub fn refuse(cause: &Error) -> Exit {
    error(cause, &cause.help());
    cause.exit()
}

/// Prints lines of data.
pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<(), Error> {
    print_marked_lines(lines.into_iter().map(|line| ("", line)))
}

/// Prints lines of data, each right after a mark, which may be styled and must hold nobody else's
/// text. A reader that has had enough, such as `head`, is no error.
pub fn print_marked_lines(
    lines: impl IntoIterator<Item = (impl Display, impl Display)>,
) -> Result<(), Error> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    let written = lines.into_iter().try_for_each(|(mark, line)| {
        writeln!(stdout, "{mark}{}", text::harmless(&line.to_string()))
    });
    match written.and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.map_err(Error::system("write to stdout")),
    }
}

pub fn print_json(data: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_string(data).map_err(io::Error::from);
    print_lines([text::harmless_json(
        &json.map_err(Error::system("write JSON"))?,
    )])
}

pub fn indented(text: &str, spaces: usize) -> String {
    text.lines()
        .map(|line| format!("{:spaces$}{line}", ""))
        .collect::<Vec<_>>()
        .join("\n")
}

/// "1 case", "2 cases".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
