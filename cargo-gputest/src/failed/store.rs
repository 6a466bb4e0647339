//! The file in which a workspace keeps its last run's failures. It is a results file.

use std::path::{Path, PathBuf};

use gputest_metadata::record::Record;

use crate::error::Error;
use crate::files;
use crate::results::{Header, Line};

/// Where the workspace at `root` keeps its last failures.
pub fn path(target_dir: &Path, root: &Path) -> PathBuf {
    // Several workspaces may share a target directory.
    let workspace = xxhash_rust::xxh3::xxh3_64(root.as_os_str().as_encoded_bytes());
    target_dir.join(format!("gputest/failed-{workspace:016x}.jsonl"))
}

/// Keeps a run's failures for the next `--failed`.
pub fn save(path: &Path, mut header: Header, failures: Vec<Record>) -> Result<(), Error> {
    // The other cases are left out, and a reader must not take them for missing.
    header.planned.clear();
    let mut text = json_line(&Line::Run(header));
    for record in failures {
        text += &json_line(&Line::Case(record));
    }
    files::write_atomically(path, &text)
}

fn json_line(line: &Line) -> String {
    format!("{}\n", serde_json::json!(line))
}
