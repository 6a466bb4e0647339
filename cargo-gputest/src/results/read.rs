//! Reading a results file a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use gputest_metadata::record::Record;
use serde::Deserialize;

use super::bounds::LONGEST_LINE;
use super::{FORMAT, Header, Line, Problem};
use crate::error::Error;

/// How the lines that we write start.
const RUN_START: &[u8] = br#"{"type":"run","#;
const CASE_START: &[u8] = br#"{"type":"case","#;

/// Yields the cases of a results file one at a time.
pub struct Reader {
    pub header: Header,
    /// The `problem` lines so far.
    pub problems: Vec<Problem>,
    /// Whether the file has ended in the middle of a line, as a killed writer leaves it.
    pub torn: bool,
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
        let mut lines = Lines {
            path: path.to_owned(),
            file,
            text: Vec::new(),
            number: 0,
        };
        lines.advance()?;
        match serde_json::from_slice(lines.content()) {
            Ok(Versioned { format: found }) if found > FORMAT => {
                return Err(Error::NewerFormat {
                    path: path.to_owned(),
                    found,
                    known: FORMAT,
                });
            }
            Err(cause) if !cause.is_data() && lines.is_unfinished() && lines.starts_a_run() => {
                return Err(Error::ResultsUnbegun(path.to_owned()));
            }
            _ => {}
        }
        let Line::Run(header) = lines.parse()? else {
            return Err(lines.broken("the first line does not describe a run"));
        };
        let labels = || header.devices.iter().map(|device| &device.label);
        if labels()
            .enumerate()
            .any(|(index, label)| labels().take(index).any(|l| l == label))
        {
            return Err(lines.broken("two devices have one label"));
        }
        if header.shard.is_some_and(|shard| !shard.is_valid()) {
            return Err(lines.broken("the shard is not one from 1 to its count"));
        }
        Ok(Self {
            header,
            problems: Vec::new(),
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
                Ok(Line::Unknown) => {}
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
    /// Moves to the next line that is not blank, if there is one.
    fn advance(&mut self) -> Result<bool, Error> {
        loop {
            self.text.clear();
            self.number += 1;
            let mut limited = (&mut self.file).take(LONGEST_LINE as u64);
            let read = limited.read_until(b'\n', &mut self.text);
            match read.map_err(Error::file("read", &self.path))? {
                0 => return Ok(false),
                LONGEST_LINE => return Err(self.broken("the line is longer than 64 MiB")),
                _ if self.content().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }

    fn content(&self) -> &[u8] {
        self.text
            .strip_prefix("\u{feff}".as_bytes())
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
        // serde copies a whole line to find its tag, which these lines can be spared.
        let line = match self.content() {
            case if case.starts_with(CASE_START) => serde_json::from_slice(case).map(Line::Case),
            other => serde_json::from_slice(other),
        };
        line.map_err(|cause| match str::from_utf8(&self.text) {
            Ok(_) => self.broken(cause),
            Err(cause) => {
                Error::file("read", &self.path)(io::Error::new(io::ErrorKind::InvalidData, cause))
            }
        })
    }

    fn broken(&self, problem: impl ToString) -> Error {
        let problem = problem.to_string();
        Error::ResultsBroken {
            path: self.path.clone(),
            line: self.number,
            problem,
        }
    }
}
