//! Follows the file to which the suites append each attempt, and makes one record of a case's attempts.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use gputest_metadata::protocol::Attempt;
use gputest_metadata::record::{Record, Status};

use crate::error::Error;
use crate::{files, interrupt};

pub struct Journal {
    path: PathBuf,
    reader: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
    /// The first failure of each case that nextest is going to retry.
    retrying: BTreeMap<(String, String, String), Record>,
}

impl Journal {
    pub fn create(path: PathBuf) -> Result<Self, Error> {
        files::create(&path)?;
        let reader = BufReader::new(File::open(&path).map_err(Error::file("read", &path))?);
        Ok(Self { path, reader, line: Vec::new(), retrying: BTreeMap::new() })
    }

    pub fn read_new(
        &mut self,
        on_record: &mut impl FnMut(Record) -> Result<(), Error>,
    ) -> Result<(), Error> {
        loop {
            self.reader
                .read_until(b'\n', &mut self.line)
                .map_err(Error::file("read", &self.path))?;
            if !self.line.ends_with(b"\n") {
                return Ok(());
            }
            // A line that a killed process tore is a case without a record, and is reported as that.
            let attempt = serde_json::from_slice(&self.line).ok();
            self.line.clear();
            if let Some(record) = attempt.and_then(|attempt| self.settle(attempt)) {
                on_record(record)?;
            }
        }
    }

    /// Reads the rest, and gives up on the retries that never came.
    pub fn finish(
        mut self,
        on_record: &mut impl FnMut(Record) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.read_new(on_record)?;
        self.retrying.into_values().try_for_each(on_record)
    }

    fn settle(&mut self, Attempt { mut record, will_retry }: Attempt) -> Option<Record> {
        // An interruption by SIGTERM looks to a case like its timeout.
        if record.status == Status::Timeout && interrupt::requested() {
            return None;
        }
        let key = (record.suite.clone(), record.device.clone(), record.name.clone());
        if will_retry {
            self.retrying.entry(key).or_insert(record);
            return None;
        }
        if let Some(first) = self.retrying.remove(&key).filter(|_| record.status == Status::Flaky) {
            record.message =
                format!("only a retry went as expected; the first attempt: {}", first.message);
            record.output = first.output;
        }
        Some(record)
    }
}
