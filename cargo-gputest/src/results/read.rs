//! Reading a results file a line at a time.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use gputest_metadata::record::Record;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::bounds::LONGEST_LINE;
use super::{FileCoverage, Header, Line, NEWEST_FORMAT, Problem};
use crate::error::Error;

/// How the lines that we write start.
const RUN_START: &[u8] = br#"{"type":"run","#;
const CASE_START: &[u8] = br#"{"type":"case","#;

/// Some Windows tools put this at the start of a text file.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Yields the cases of a results file one at a time.
pub struct Reader {
    pub header: Header,
    /// The `problem` lines so far.
    pub problems: Vec<Problem>,
    /// The `coverage` lines so far.
    pub coverage: Vec<FileCoverage>,
    /// Whether the file has ended in the middle of a line, as a killed writer leaves it.
    pub torn: bool,
    lines: Lines,
}

/// The lines of a file, of which one is in memory.
struct Lines {
    path: PathBuf,
    file: BufReader<File>,
    text: Vec<u8>,
    number: usize,
}

/// The one field that the first line has in every format.
#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// A line, read as if it had no `diagnostic`.
#[derive(Deserialize)]
struct WithoutDiagnostic {
    #[serde(rename = "diagnostic")]
    _diagnostic: IgnoredAny,
    #[serde(flatten)]
    line: Line,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut lines = Lines::open(path)?;
        lines.advance()?;
        // A newer format need not parse as a header, so its number is read first.
        lines.check_format()?;
        let Line::Run(header) = lines.parse()? else {
            return Err(lines.broken("the first line does not describe a run"));
        };
        let labels: BTreeSet<_> = header.devices.iter().map(|device| &device.label).collect();
        if labels.len() < header.devices.len() {
            return Err(lines.broken("two devices have the same label"));
        }
        if header.shard.is_some_and(|shard| !shard.is_valid()) {
            return Err(lines.broken("the shard's index is not between 1 and its count"));
        }
        Ok(Self {
            header,
            problems: Vec::new(),
            coverage: Vec::new(),
            torn: false,
            lines,
        })
    }

    fn next_case(&mut self) -> Result<Option<Record>, Error> {
        while self.lines.advance()? {
            match self.lines.parse() {
                Ok(Line::Case(record)) if self.header.device(&record.device).is_none() => {
                    let problem = format!("the run has no device `{}`", record.device);
                    return Err(self.lines.broken(problem));
                }
                Ok(Line::Case(record)) => return Ok(Some(record)),
                Ok(Line::Run(_)) => return Err(self.lines.broken("a second run starts here")),
                Ok(Line::Problem(problem)) => self.problems.push(problem),
                Ok(Line::Coverage(file)) => self.coverage.push(file),
                Ok(Line::Unknown) => {}
                // Only the last line can lack its newline, and a killed writer leaves it so.
                Err(_) if self.lines.is_unfinished() => self.torn = true,
                Err(error) => return Err(error),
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
    fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(Error::file("read", path))?;
        Ok(Self {
            path: path.to_owned(),
            file: BufReader::new(file),
            text: Vec::new(),
            number: 0,
        })
    }

    /// Moves to the next line that is not blank, and says whether there is one.
    fn advance(&mut self) -> Result<bool, Error> {
        loop {
            self.text.clear();
            self.number += 1;
            // Without a limit, a file that has no newline would be read into memory whole.
            let length = (&mut self.file)
                .take(LONGEST_LINE as u64)
                .read_until(b'\n', &mut self.text)
                .map_err(Error::file("read", &self.path))?;
            if length == 0 {
                return Ok(false);
            }
            if length == LONGEST_LINE {
                return Err(self.broken("the line is longer than 64 MiB"));
            }
            if !self.content().is_empty() {
                return Ok(true);
            }
        }
    }

    /// Refuses a first line that is of a newer format, or that its writer did not finish.
    fn check_format(&self) -> Result<(), Error> {
        match serde_json::from_slice(self.content()) {
            Ok(Versioned { format }) if format > NEWEST_FORMAT => Err(Error::NewerFormat {
                path: self.path.clone(),
                found: format,
                known: NEWEST_FORMAT,
            }),
            Err(cause) if !cause.is_data() && self.is_unfinished() && self.starts_a_run() => {
                Err(Error::ResultsUnbegun(self.path.clone()))
            }
            // Parsing the whole header says more about any other fault.
            _ => Ok(()),
        }
    }

    fn content(&self) -> &[u8] {
        self.text
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(&self.text)
            .trim_ascii()
    }

    fn is_unfinished(&self) -> bool {
        !self.text.ends_with(b"\n")
    }

    fn starts_a_run(&self) -> bool {
        self.content().starts_with(RUN_START) || RUN_START.starts_with(self.content())
    }

    fn parse(&self) -> Result<Line, Error> {
        let content = self.content();
        // serde copies a whole line to find its tag, which the lines of cases can be spared.
        let parsed = if content.starts_with(CASE_START) {
            serde_json::from_slice(content).map(Line::Case)
        } else {
            serde_json::from_slice(content)
        };
        let cause = match parsed {
            Ok(line) => return Ok(line),
            Err(cause) => cause,
        };
        if let Err(cause) = str::from_utf8(&self.text) {
            let cause = io::Error::new(io::ErrorKind::InvalidData, cause);
            return Err(Error::file("read", &self.path)(cause));
        }
        // A diagnostic only repeats the message, so one that is damaged, or that a later release
        // has reshaped, is not worth the record.
        match serde_json::from_slice(content) {
            Ok(WithoutDiagnostic { line, .. }) => Ok(line),
            Err(_) => Err(self.broken(cause)),
        }
    }

    fn broken(&self, problem: impl ToString) -> Error {
        Error::ResultsBroken {
            path: self.path.clone(),
            line: self.number,
            problem: problem.to_string(),
        }
    }
}
