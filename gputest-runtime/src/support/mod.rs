//! Small things that every other module may need.

pub(crate) mod callbacks;
pub(crate) mod captures;
pub(crate) mod pages;
pub(crate) mod panics;
pub(crate) mod slices;

use std::io;
use std::panic::Location;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gputest_metadata::diagnostic::{Diagnostic, Label};

/// Where in a test something was asked for.
pub(crate) type Caller = &'static Location<'static>;

/// Locks a mutex even if a failing case unwound through it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A report of someone else's `words`, whose first line is the headline.
pub(crate) fn report_of(words: &str) -> Diagnostic {
    match words.split_once('\n') {
        Some((first, rest)) => Diagnostic::new(first).with(Label::Quote, rest),
        None => Diagnostic::new(words),
    }
}

/// Like [`report_of`], with `topic` at the start of the headline.
pub(crate) fn headed_by(topic: &str, words: &str) -> Diagnostic {
    report_of(&format!("{topic}: {}", words.trim()))
}

/// The root of the workspace whose test cargo has started.
pub(crate) fn cargo_workspace() -> io::Result<PathBuf> {
    // cargo starts a test in its package's directory, and keeps `Cargo.lock` at the workspace root.
    let package = std::env::current_dir()?;
    for directory in package.ancestors() {
        if directory.join("Cargo.lock").exists() {
            return Ok(directory.to_owned());
        }
    }
    Ok(package)
}
