//! All that the harness prints may hold a test's words, a driver's or a file's, so it is made
//! [`harmless`] here. Records keep the text as it was.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use gputest_metadata::text::harmless;

use super::FAILED;
use super::error::HarnessError;

/// A longer line is broken, so that it is never held whole.
const LONGEST_LINE: usize = 64 * 1024;

/// Prints a line on stderr.
pub fn say(line: impl Display) {
    eprintln!("{}", harmless(&line.to_string()));
}

/// Prints a note on stderr.
pub fn note(text: impl Display) {
    say(format_args!("note: {text}"));
}

/// Prints a warning on stderr.
pub fn warn(text: impl Display) {
    say(format_args!("warning: {text}"));
}

/// Prints a line on stderr where libtest would hide that of [`say`], as it does for a pass.
pub fn say_uncaptured(line: impl Display) {
    writeln!(io::stderr(), "{}", harmless(&line.to_string())).ok();
}

/// The code with which a process ends that has come to this result. An error is printed.
pub fn exit_code(result: Result<ExitCode, HarnessError>) -> ExitCode {
    match result {
        Ok(code) => code,
        Err(error) => {
            say(format_args!("error: {}", error.diagnostic()));
            ExitCode::from(FAILED)
        }
    }
}

/// Passes on a case's output a whole line at a time, since a workflow command or an escape
/// sequence may come in pieces. Dropping it ends the last line.
pub struct HarmlessLines<W: Write> {
    sink: W,
    /// The start of a line that is still being written.
    line: Vec<u8>,
}

impl<W: Write> HarmlessLines<W> {
    pub fn new(sink: W) -> Self {
        Self {
            sink,
            line: Vec::new(),
        }
    }

    fn end_line(&mut self) -> io::Result<()> {
        let line = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&line);
        let text = line.trim_end_matches(['\r', '\n']);
        writeln!(self.sink, "{}", harmless(text))
    }
}

impl<W: Write> Write for HarmlessLines<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.line.len() >= LONGEST_LINE {
                self.end_line()?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

impl<W: Write> Drop for HarmlessLines<W> {
    fn drop(&mut self) {
        if !self.line.is_empty() {
            self.end_line().ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_shown_the_same_wherever_it_is_split() {
        let text = "a::b\r\n::c ##[d] \x1b[31mé\rf";
        for split in 0..text.len() {
            let (first, second) = text.as_bytes().split_at(split);
            let mut shown = Vec::new();
            let mut lines = HarmlessLines::new(&mut shown);
            lines.write_all(first).unwrap();
            lines.write_all(second).unwrap();
            drop(lines);
            assert_eq!(
                String::from_utf8(shown).unwrap(),
                "a::b\n\\::c ##\\[d] é\\rf\n"
            );
        }
    }
}
