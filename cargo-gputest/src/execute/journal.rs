//! Follows the file to which the suites append each attempt, and makes one record of a case's
//! attempts.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use gputest_metadata::protocol::Entry;
use gputest_metadata::record::{Record, Status};

use super::Event;
use crate::error::Error;
use crate::{files, interrupt};

type Listener<'a> = &'a mut dyn FnMut(Event) -> Result<(), Error>;

pub struct Journal {
    path: PathBuf,
    reader: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
    /// The first failure of each case that nextest is going to retry.
    retrying: BTreeMap<(String, String, String), Box<Record>>,
}

impl Journal {
    pub fn create(path: PathBuf) -> Result<Self, Error> {
        files::create(&path)?;
        let reader = BufReader::new(File::open(&path).map_err(Error::file("read", &path))?);
        Ok(Self {
            path,
            reader,
            line: Vec::new(),
            retrying: BTreeMap::new(),
        })
    }

    pub fn read_new(&mut self, on_event: Listener<'_>) -> Result<(), Error> {
        loop {
            self.reader
                .read_until(b'\n', &mut self.line)
                .map_err(Error::file("read", &self.path))?;
            if !self.line.ends_with(b"\n") {
                return Ok(());
            }
            let event = match serde_json::from_slice(&self.line) {
                Ok(Entry::Attempt { record, will_retry }) => {
                    self.settle(record, will_retry).map(Event::Ended)
                }
                Ok(Entry::Progress(text)) => Some(Event::Progress(text)),
                // A line that a killed process tore is a case without a record, and reported as that.
                Err(_) => None,
            };
            self.line.clear();
            event.map_or(Ok(()), &mut *on_event)?;
        }
    }

    /// Reads the rest, and gives up on the retries that never came.
    pub fn finish(mut self, on_event: Listener<'_>) -> Result<(), Error> {
        self.read_new(on_event)?;
        self.retrying
            .into_values()
            .map(Event::Ended)
            .try_for_each(on_event)
    }

    fn settle(&mut self, mut record: Box<Record>, will_retry: bool) -> Option<Box<Record>> {
        // An interruption by SIGTERM looks to a case like its timeout.
        if record.status == Status::Timeout && interrupt::requested() {
            return None;
        }
        let key = (
            record.suite.clone(),
            record.device.clone(),
            record.name.clone(),
        );
        if will_retry {
            self.retrying.entry(key).or_insert(record);
            return None;
        }
        if let Some(first) = self
            .retrying
            .remove(&key)
            .filter(|_| record.status == Status::Flaky)
        {
            record.message = format!(
                "only a retry went as expected; the first attempt: {}",
                first.message
            );
            (record.kind, record.output) = (first.kind, first.output);
        }
        Some(record)
    }
}
