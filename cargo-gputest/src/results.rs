//! The results file: JSON Lines, a `run` line and then a `case` line as each case ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use gputest_metadata::device::Device;
use gputest_metadata::record::Record;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::files;
use crate::select::Shard;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Line {
    Run(Header),
    Case(Record),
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
