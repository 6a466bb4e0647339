//! Showing what another program prints, made harmless as our own lines are.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::error::Error;

/// A longer line is shown in pieces, so that it is never held whole, nor shortened.
const LONGEST_PIECE: usize = super::LONGEST_TEXT / 4;

/// Follows a file that the program writes. A pipe would stay open as long as any process that a
/// test has left behind.
pub struct Relay {
    reader: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
    show: fn(&str),
}

impl Relay {
    pub fn to_stderr(path: &Path) -> Result<Self, Error> {
        Self::open(path, |line| super::say(line))
    }

    pub fn to_stdout(path: &Path) -> Result<Self, Error> {
        Self::open(path, |line| {
            // A run does not depend on anybody reading what is relayed.
            super::print_lines([line]).ok();
        })
    }

    fn open(path: &Path, show: fn(&str)) -> Result<Self, Error> {
        let reader = BufReader::new(File::open(path).map_err(Error::file("read", path))?);
        Ok(Self {
            reader,
            line: Vec::new(),
            show,
        })
    }

    /// Shows the lines that have ended since the last call.
    pub fn show_new(&mut self) {
        loop {
            let room = (LONGEST_PIECE - self.line.len()) as u64;
            (&mut self.reader)
                .take(room)
                .read_until(b'\n', &mut self.line)
                .ok();
            let is_complete = self.line.ends_with(b"\n") || self.line.len() >= LONGEST_PIECE;
            if !is_complete {
                return;
            }
            self.show_line();
        }
    }

    fn show_line(&mut self) {
        let line = String::from_utf8_lossy(&self.line);
        (self.show)(line.trim_end_matches(['\r', '\n']));
        self.line.clear();
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.show_new();
        // The program's last line may lack a line break.
        if !self.line.is_empty() {
            self.show_line();
        }
    }
}
