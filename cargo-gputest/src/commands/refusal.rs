//! What is done in place of a command whose line does not parse.

use std::path::PathBuf;

use crate::args::Refusal;
use crate::error::Exit;
use crate::{results, terminal};

pub fn refusal(Refusal { report, outputs, other_paths }: &Refusal) -> Exit {
    terminal::error(report, &[]);
    match results::retire_old(outputs.iter().map(PathBuf::as_path), other_paths) {
        Ok(()) => Exit::Usage,
        Err(error) => terminal::refuse(&error),
    }
}
