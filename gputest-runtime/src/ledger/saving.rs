//! `--save-buffers`.

use std::path::PathBuf;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::record::Record;
use crate::check::{Values, npy};

/// Writes buffers as `.npy` files, if the run asks for that.
pub(crate) struct Saver {
    directory: Option<PathBuf>,
}

impl Saver {
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self { directory }
    }

    pub fn is_on(&self) -> bool {
        self.directory.is_some()
    }

    /// Saves one `view` of a buffer, such as what was `found` in it.
    pub fn save(&self, record: &Record, view: &str, values: Values<'_>) -> Result<(), Failure> {
        let Some(directory) = &self.directory else {
            return Ok(());
        };
        let label = record.label().unwrap_or_else(|| "buffer".to_owned());
        // A label is the test's own text, and must not lead out of the directory.
        let label = label.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name = format!("{}-{label:.64}.{view}", record.id);
        npy::save(directory, &name, values, &shape_of(record, values)).map_err(|error| {
            let headline = format!("cannot save buffers in {}: {error}", directory.display());
            Failure::new(FailureKind::Setup, headline)
        })
    }
}

/// The buffer's shape, unless the `values` are more or fewer, as those expected in any order can be.
fn shape_of(record: &Record, values: Values<'_>) -> Vec<usize> {
    let lanes = record.layout.lanes;
    let elements = values.len() / lanes;
    if elements == record.len {
        record.shape()
    } else if lanes > 1 {
        vec![elements, lanes]
    } else {
        vec![elements]
    }
}
