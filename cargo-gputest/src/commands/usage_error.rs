//! What is done in place of a command whose line does not parse.

use crate::args::UsageError;
use crate::error::Exit;
use crate::results::{Output, Retired};
use crate::{files, terminal};

/// Prints the error, and retires the old outputs that the command would have replaced.
pub fn usage_error(error: &UsageError) -> Exit {
    terminal::error(&error.message, &[]);

    let inputs = &error.other_paths;
    let mut outputs = Vec::new();
    for path in &error.results {
        if error.is_run && files::is_among(path, inputs) {
            // A run that reads the file of its `--results` writes beside it.
            outputs.push((Output::Results, files::beside(path, inputs)));
        } else {
            outputs.push((Output::Results, path.clone()));
        }
    }
    for path in &error.junit {
        outputs.push((Output::Junit, path.clone()));
    }
    for path in &error.html {
        outputs.push((Output::Page, path.clone()));
    }

    let outputs = outputs.iter().map(|(kind, path)| (*kind, path.as_path()));
    match Retired::retire(outputs, inputs) {
        Ok(_) => Exit::Usage,
        Err(error) => terminal::print_error(&error),
    }
}
