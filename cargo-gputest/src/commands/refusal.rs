//! What is done in place of a command whose line does not parse.

use crate::args::Refusal;
use crate::error::Exit;
use crate::results::{Output, Retired};
use crate::{files, terminal};

pub fn refusal(refusal: &Refusal) -> Exit {
    terminal::error(&refusal.report, &[]);
    let inputs = &refusal.other_paths;
    let mut results = refusal.results.clone();
    for path in &mut results {
        if refusal.is_run && files::is_among(path, inputs) {
            *path = files::beside(path, inputs);
        }
    }
    let by_kind = [
        (Output::Results, &results),
        (Output::Junit, &refusal.junit),
        (Output::Page, &refusal.html),
    ];
    let outputs = by_kind
        .into_iter()
        .flat_map(|(output, paths)| paths.iter().map(move |path| (output, path.as_path())));
    match Retired::retire(outputs, inputs) {
        Ok(_) => Exit::Usage,
        Err(error) => terminal::refuse(&error),
    }
}
