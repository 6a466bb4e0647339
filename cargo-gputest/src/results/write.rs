//! Writing results files.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use super::bounds::LONGEST_LINE;
use super::{Header, Line};
use crate::error::Error;
use crate::files;
use crate::terminal::text;

/// A draft may get a million lines, so it is written in large pieces.
const DRAFT_BUFFER_BYTES: usize = 64 << 10;

/// Writes each line at once, so that a run that is killed keeps what it had.
pub struct Writer {
    path: PathBuf,
    file: File,
}

/// Holds lines back until the header that goes before them is known.
pub struct Draft {
    path: PathBuf,
    lines: BufWriter<File>,
}

impl Writer {
    pub fn create(path: &Path, header: Header) -> Result<Self, Error> {
        let mut writer = Self {
            path: path.to_owned(),
            file: files::create(path)?,
        };
        writer.write(&Line::Run(header))?;
        Ok(writer)
    }

    pub fn write(&mut self, line: &Line) -> Result<(), Error> {
        // The file has no buffer, so the line and its newline are put together for one write.
        let mut whole = Vec::new();
        write_line(&mut whole, line).map_err(Error::file("write", &self.path))?;
        self.file
            .write_all(&whole)
            .map_err(Error::file("write", &self.path))
    }
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self, Error> {
        let lines = tempfile::tempfile().map_err(Error::system("make a temporary file"))?;
        Ok(Self {
            path: path.to_owned(),
            lines: BufWriter::with_capacity(DRAFT_BUFFER_BYTES, lines),
        })
    }

    pub fn write(&mut self, line: &Line) -> Result<(), Error> {
        write_line(&mut self.lines, line).map_err(Error::system("write a temporary file"))
    }

    pub fn finish(mut self, header: Header) -> Result<(), Error> {
        let mut writer = Writer::create(&self.path, header)?;
        self.copy_to(&mut writer.file)
            .map_err(Error::file("write", &self.path))
    }

    fn copy_to(&mut self, file: &mut File) -> io::Result<()> {
        // Seeking flushes the buffer too.
        self.lines.rewind()?;
        io::copy(self.lines.get_mut(), file)?;
        Ok(())
    }
}

pub(super) fn write_line(file: &mut impl Write, line: &Line) -> io::Result<()> {
    let json = serde_json::to_string(line)?;
    // The file may be stdout, or be printed in a log.
    let json = text::harmless_json(&json);
    if json.len() + 1 >= LONGEST_LINE {
        return Err(io::Error::other(
            "a line would be longer than 64 MiB, and so unreadable",
        ));
    }
    file.write_all(json.as_bytes())?;
    file.write_all(b"\n")
}
