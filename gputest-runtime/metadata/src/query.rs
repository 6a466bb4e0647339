//! Questions that a suite's binary answers in a process of its own.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::catalog::SuiteCatalog;
use crate::device::{Backend, Device};
use crate::trace::QueryTraces;

/// The argument that makes a suite answer a [`Query`]. The next one is a file that holds the query
/// and receives the answer, since drivers and tests print what they like.
pub const FLAG: &str = "--gputest-query";

/// A question to a suite.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Query {
    /// Its cases. Answered by `Result<SuiteCatalog, String>`, with no GPU opened.
    Catalog,
    /// The cases that these names would be. Answered by [`Adhoc`].
    Adhoc(Vec<String>),
    /// The adapters of one backend. Answered by `Vec<Device>`.
    Devices(Backend),
    /// What it runs and what it cannot. Answered by [`Survey`](crate::protocol::unrun::Survey).
    Survey,
}

/// The answer to [`Query::Adhoc`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Adhoc {
    /// The cases that could be built.
    pub catalog: SuiteCatalog,
    /// For each name asked about, the case's own spelling of it, or why there is no such case.
    pub names: Vec<Result<String, String>>,
}

/// A question that got no answer.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// The process or its file could not be made.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The process failed.
    #[error("it ended with {status}{}", after_a_colon(.stderr))]
    Died {
        /// How it ended.
        status: ExitStatus,
        /// What it printed on stderr.
        stderr: String,
    },
    /// The file holds no message of the expected kind.
    #[error("it gave no answer that could be read: {0}")]
    Garbled(#[from] serde_json::Error),
}

fn after_a_colon(text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!(": {text}")
    }
}

impl Query {
    /// Runs `suite`, and returns its answer. The file for that is made in `scratch`.
    pub fn ask<T: DeserializeOwned>(
        &self,
        mut suite: Command,
        scratch: &Path,
    ) -> Result<T, QueryError> {
        let mut file = tempfile::NamedTempFile::new_in(scratch)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        let traces = QueryTraces::request(&mut suite, scratch)?;
        let output = suite.arg(FLAG).arg(file.path()).output()?;
        if let Some(traces) = traces {
            traces.pass_on();
        }
        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr).trim().to_owned();
            return Err(QueryError::Died {
                status: output.status,
                stderr,
            });
        }
        // The suite has written its answer over the question.
        let mut answer = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut answer)?;
        Ok(serde_json::from_slice(&answer)?)
    }

    /// The suite's side of [`Self::ask`]: reads the question.
    pub fn read(file: &Path) -> Result<Self, QueryError> {
        let reader = BufReader::new(File::open(file)?);
        Ok(serde_json::from_reader(reader)?)
    }

    /// The suite's side of [`Self::ask`]: writes the answer.
    pub fn answer(file: &Path, answer: &impl Serialize) -> Result<(), QueryError> {
        let mut writer = BufWriter::new(File::create(file)?);
        serde_json::to_writer(&mut writer, answer)?;
        Ok(writer.flush()?)
    }
}

/// The adapters of some backends. Each backend is probed in a process of its own, so a driver that
/// crashes costs only its own adapters, and is listed as one that is unusable.
pub fn probe(
    backends: &[Backend],
    scratch: &Path,
    suite: impl Fn() -> Command + Sync,
) -> Vec<Device> {
    let suite = &suite;
    // Drivers are slow to load, so all the backends are asked at once.
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for &backend in backends {
            threads.push(scope.spawn(move || probe_backend(backend, suite(), scratch)));
        }
        let mut devices = Vec::new();
        for thread in threads {
            devices.extend(thread.join().unwrap_or_default());
        }
        devices
    })
}

fn probe_backend(backend: Backend, suite: Command, scratch: &Path) -> Vec<Device> {
    match Query::Devices(backend).ask(suite, scratch) {
        Ok(devices) => devices,
        Err(error) => vec![Device {
            label: backend.to_string(),
            backend,
            unusable: Some(format!(
                "the process that looked for adapters failed: {error}"
            )),
            ..Device::default()
        }],
    }
}
