//! The results file: JSON Lines, a `run` line and then a `case` line as each case ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use gputest_metadata::device::Device;
use gputest_metadata::record::Record;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::files;
use crate::select::Shard;

pub const FORMAT: u32 = 1;

/// Far more than any record needs, and it stops a file that is something else from filling memory.
const LONGEST_LINE: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Line {
    Run(Header),
    Case(Record),
    /// A type that a later release added.
    #[serde(other, skip_serializing)]
    Unknown,
}

/// What a run set out to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub devices: Vec<Device>,
    pub seed: u64,
    pub repeat: u32,
    pub selection: Selected,
    pub shard: Option<Shard>,
    /// A hash of every case that the suites declare.
    pub catalog: String,
    /// For each device's label, how many cases this shard gives it, skipped ones included.
    pub planned: BTreeMap<String, usize>,
}

/// The selection flags as typed, and the cases that they came to before sharding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selected {
    pub ops: Vec<String>,
    pub exclude_ops: Vec<String>,
    pub params: Option<String>,
    pub categories: Vec<String>,
    pub all: bool,
    pub adhoc: bool,
    pub cases: usize,
    pub hash: String,
}

/// Writes each line at once, so that a run that is killed keeps what it had.
pub struct Writer {
    path: PathBuf,
    file: File,
}

impl Writer {
    pub fn create(path: &Path, header: Header) -> Result<Self, Error> {
        let mut writer = Self { path: path.to_owned(), file: files::create(path)? };
        writer.write(&Line::Run(header))?;
        Ok(writer)
    }

    pub fn write(&mut self, line: &Line) -> Result<(), Error> {
        let mut write = || {
            let mut json = serde_json::to_vec(line)?;
            json.push(b'\n');
            self.file.write_all(&json)
        };
        write().map_err(Error::file("write", &self.path))
    }
}

/// Yields the cases of a results file one at a time.
pub struct Reader {
    pub header: Header,
    lines: Lines,
}

struct Lines {
    path: PathBuf,
    file: BufReader<File>,
    text: Vec<u8>,
    number: usize,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }

        let file = BufReader::new(File::open(path).map_err(Error::file("read", path))?);
        let mut lines = Lines { path: path.to_owned(), file, text: Vec::new(), number: 0 };
        if !lines.advance()? {
            return Err(lines.broken("the file is empty"));
        }
        if let Ok(Versioned { format: found }) = lines.parse()
            && found > FORMAT
        {
            return Err(Error::NewerFormat { path: path.to_owned(), found, known: FORMAT });
        }
        match lines.parse()? {
            Line::Run(header) => Ok(Self { header, lines }),
            _ => Err(lines.broken("the first line does not describe a run")),
        }
    }

    fn next_case(&mut self) -> Result<Option<Record>, Error> {
        while self.lines.advance()? {
            match self.lines.parse()? {
                Line::Case(record) => return Ok(Some(record)),
                Line::Run(_) => return Err(self.lines.broken("a second run starts here")),
                Line::Unknown => {}
            }
        }
        Ok(None)
    }
}

impl Iterator for Reader {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_case().transpose()
    }
}

impl Lines {
    /// Moves to the next line that is not blank, if there is one.
    fn advance(&mut self) -> Result<bool, Error> {
        loop {
            self.text.clear();
            self.number += 1;
            let read = (&mut self.file).take(LONGEST_LINE).read_until(b'\n', &mut self.text);
            match read.map_err(Error::file("read", &self.path))? as u64 {
                0 => return Ok(false),
                LONGEST_LINE => return Err(self.broken("the line is longer than 64 MiB")),
                _ if self.content().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }

    fn content(&self) -> &[u8] {
        self.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.text).trim_ascii()
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_slice(self.content()).map_err(|cause| self.broken(cause))
    }

    fn broken(&self, problem: impl ToString) -> Error {
        let problem = problem.to_string();
        Error::ResultsBroken { path: self.path.clone(), line: self.number, problem }
    }
}
