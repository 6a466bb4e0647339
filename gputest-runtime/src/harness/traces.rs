//! Where the processes of a suite write their traces.
//!
//! None of them can use its stderr: a worker's is the output of its case, a supervisor has none, and
//! nextest hides that of a client that passes. So they all append to one file.

use std::path::PathBuf;

use gputest_metadata::trace::{self, Role};

use super::{settings, show};

/// The file at the workspace root that takes the traces under plain cargo and nextest.
const PLAIN_FILE_NAME: &str = "gputest.log";

/// Starts the traces of a client, a supervisor or a worker, if they are asked for.
pub fn start(role: Role) {
    // Every client comes by here, and must pay no more than this look at its environment.
    if trace::is_requested() {
        // The first process of the run has reported any error, and no case may fail over traces.
        trace::start_in_suite(role, &file()).ok();
    }
}

/// Starts the traces of the first process under plain cargo and nextest, if they are asked for, and
/// says where they go or why there are none.
pub fn start_in_runner() {
    if !trace::is_requested() {
        return;
    }
    let file = file();
    match trace::start_in_suite(Role::Runner, &file) {
        Ok(()) => show::note(format_args!("traces are appended to {}", file.display())),
        Err(error) => show::warn(error.diagnostic()),
    }
}

fn file() -> PathBuf {
    if let Some(run_dir) = settings::run_dir() {
        return run_dir.traces();
    }
    let root = settings::workspace_root().unwrap_or_default();
    root.join(PLAIN_FILE_NAME)
}
