//! Follows the file to which the suites append each attempt, and makes one record of a case's
//! attempts.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use gputest_metadata::protocol::Entry;
use gputest_metadata::record::{Record, Status};
use tracing::{debug, trace};

use super::Event;
use crate::error::Error;
use crate::{files, interrupt};

type Listener<'a> = &'a mut dyn FnMut(Event) -> Result<(), Error>;

/// The reading end of a run's journal.
pub struct Journal {
    path: PathBuf,
    reader: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
    /// The first failure of each test that nextest is going to retry.
    retrying: BTreeMap<TestKey, Box<Record>>,
}

/// What the attempts at one test have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TestKey {
    suite: String,
    device: String,
    name: String,
}

impl Journal {
    /// Makes an empty journal, in place of any that an earlier round has left.
    pub fn create(path: PathBuf) -> Result<Self, Error> {
        files::create(&path)?;
        let file = File::open(&path).map_err(Error::file("read", &path))?;
        Ok(Self {
            path,
            reader: BufReader::new(file),
            line: Vec::new(),
            retrying: BTreeMap::new(),
        })
    }

    /// Reads the lines that have ended since the last call.
    pub fn read_new(&mut self, on_event: Listener<'_>) -> Result<(), Error> {
        loop {
            self.reader
                .read_until(b'\n', &mut self.line)
                .map_err(Error::file("read", &self.path))?;
            if !self.line.ends_with(b"\n") {
                return Ok(());
            }
            let entry = serde_json::from_slice(&self.line);
            self.line.clear();
            match entry {
                Ok(Entry::Attempt { record, will_retry }) => {
                    if let Some(record) = self.add_attempt(record, will_retry) {
                        on_event(Event::Ended(record))?;
                    }
                }
                Ok(Entry::Progress(text)) => on_event(Event::Progress(text))?,
                Ok(Entry::Reached(reached)) => on_event(Event::Reached(reached))?,
                // A line that a killed process tore is a case without a record, and reported as that.
                Err(_) => debug!("passed over a torn line of the journal"),
            }
        }
    }

    /// Reads the rest, and gives up on the retries that never came.
    pub fn finish(mut self, on_event: Listener<'_>) -> Result<(), Error> {
        self.read_new(on_event)?;
        for first_failure in self.retrying.into_values() {
            on_event(Event::Ended(first_failure))?;
        }
        Ok(())
    }

    /// Takes one attempt at a test, and gives the test's record if that attempt was its last.
    fn add_attempt(&mut self, mut record: Box<Record>, will_retry: bool) -> Option<Box<Record>> {
        trace!(device = ?record.device, case = ?record.name, status = ?record.status, will_retry, "read an attempt");
        // An interruption by SIGTERM looks to a case like its timeout.
        if record.status == Status::Timeout && interrupt::requested() {
            return None;
        }
        let key = TestKey {
            suite: record.suite.clone(),
            device: record.device.clone(),
            name: record.name.clone(),
        };
        if will_retry {
            self.retrying.entry(key).or_insert(record);
            return None;
        }
        if let Some(first) = self.retrying.remove(&key)
            && record.status == Status::Flaky
        {
            show_first_failure(&mut record, *first);
        }
        Some(record)
    }
}

/// Gives a flaky record the report of its first attempt, since the last has nothing to tell.
fn show_first_failure(record: &mut Record, first: Record) {
    const INTRODUCTION: &str = "only a retry went as expected; the first attempt: ";
    record.kind = first.kind;
    record.output = first.output;
    record.message = format!("{INTRODUCTION}{}", first.message);
    // A suite of an older release gives the message alone.
    record.diagnostic = first.diagnostic;
    if let Some(diagnostic) = &mut record.diagnostic {
        diagnostic.headline.insert_str(0, INTRODUCTION);
    }
}

#[cfg(test)]
mod tests {
    use gputest_metadata::diagnostic::Diagnostic;

    use super::*;

    fn attempt(status: Status, report: Option<Diagnostic>) -> Box<Record> {
        Box::new(Record {
            name: "relu".into(),
            status,
            message: report
                .as_ref()
                .map(Diagnostic::to_string)
                .unwrap_or_default(),
            diagnostic: report.map(Box::new),
            ..Record::default()
        })
    }

    #[test]
    fn a_flaky_record_has_its_first_failure_as_text_and_as_data() {
        let directory = tempfile::tempdir().unwrap();
        let mut journal = Journal::create(directory.path().join("journal")).unwrap();
        for headline in ["first", "second"] {
            let failure = attempt(Status::Fail, Some(Diagnostic::new(headline).help("look")));
            assert_eq!(journal.add_attempt(failure, true), None);
        }

        let record = journal
            .add_attempt(attempt(Status::Flaky, None), false)
            .unwrap();
        let diagnostic = record.diagnostic.unwrap();
        assert!(diagnostic.headline.ends_with("the first attempt: first"));
        assert_eq!(record.message, diagnostic.to_string());
    }
}
