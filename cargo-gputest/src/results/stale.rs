//! An earlier command's outputs, which must not pass for those of one that ends early.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Line, Problem, ProblemKind, Reader, write};
use crate::error::Error;
use crate::{files, terminal};

const STALE: &str =
    "these results are old: a later command should have replaced them, but ended early";

/// The first line of our LCOV, which names the test.
pub const LCOV_START: &str = "TN:gputest\n";

/// How many bytes at either end of a file are enough to recognise what we wrote there.
const PEEK_BYTES: u64 = 1024;

/// A kind of file that we write.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Results,
    /// Results that `merge` would take for another try of the run that replaces them.
    ResultsToRemove,
    Junit,
    Page,
    Lcov,
}

/// What has been done to earlier outputs. Dropping it tells the user, unless new ones have taken
/// their place.
#[derive(Default)]
pub struct Retired {
    notes: Vec<String>,
}

impl Output {
    /// Whether the file is one that we wrote, of this kind.
    pub fn is_at(self, path: &Path) -> bool {
        // Reading a pipe would wait, or take what is another's.
        if !path.is_file() {
            return false;
        }
        match self {
            Self::Results | Self::ResultsToRemove => {
                matches!(Reader::open(path), Ok(_) | Err(Error::NewerFormat { .. }))
            }
            // These signatures are part of the formats: files of earlier releases have no other.
            Self::Junit => opens_with(path, "<?xml", r#"<testsuites name="cargo-gputest""#),
            Self::Page => opens_with(path, "<!doctype html>", "<title>GPU tests: "),
            Self::Lcov => opens_with(path, LCOV_START, ""),
        }
    }
}

impl Retired {
    /// Makes sure that no earlier output is green, unless it is one of `inputs`. A results file gets
    /// a problem, and so still serves `expect`, `--failed` and `--baseline`; the others are removed.
    /// A file of another kind than its flag writes was named by mistake, and is left alone.
    pub fn retire<'a>(
        outputs: impl IntoIterator<Item = (Output, &'a Path)>,
        inputs: &[PathBuf],
    ) -> Result<Self, Error> {
        let mut retired = Self::default();
        let mut first_error = None;
        for (output, path) in outputs {
            if !output.is_at(path) || files::is_among(path, inputs) {
                continue;
            }
            // One that cannot go is no reason to leave the others.
            if let Err(error) = retired.add(output, path) {
                first_error.get_or_insert(error);
            }
        }
        match first_error {
            Some(error) => Err(error),
            None => Ok(retired),
        }
    }

    /// Says that the command has begun its own outputs, so that there is nothing to tell.
    pub fn replaced(&mut self) {
        self.notes.clear();
    }

    fn add(&mut self, output: Output, path: &Path) -> Result<(), Error> {
        // A file of a newer format is not ours to add a line to.
        let can_be_marked = output == Output::Results && Reader::open(path).is_ok();
        let fate = if can_be_marked && mark_as_stale(path).is_ok() {
            "marked as old, by a last line that makes it incomplete"
        } else {
            files::discard(path)?;
            if path.exists() { "emptied" } else { "removed" }
        };
        let path = path.display();
        self.notes.push(format!(
            "this command was to replace {path}, so that file was {fate}"
        ));
        Ok(())
    }
}

impl Drop for Retired {
    fn drop(&mut self) {
        for note in &self.notes {
            terminal::note(note);
        }
    }
}

/// Whether the file begins with `start`, and has `signature` soon after.
fn opens_with(path: &Path, start: &str, signature: &str) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    let mut head = Vec::new();
    if file.take(PEEK_BYTES).read_to_end(&mut head).is_err() {
        return false;
    }
    let head = files::without_bom(String::from_utf8_lossy(&head).into_owned());
    head.trim_start().starts_with(start) && head.contains(signature)
}

/// Ends a results file with the problem that it is old, unless it ends so already.
fn mark_as_stale(path: &Path) -> io::Result<()> {
    let mut file = File::options().read(true).append(true).open(path)?;
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(PEEK_BYTES)))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    // Our line would be joined to an unfinished one, and be lost with it.
    let Some(tail) = tail.strip_suffix(b"\n") else {
        return Err(io::Error::other("its last line is unfinished"));
    };
    let last_line = tail.rsplit(|&byte| byte == b'\n').next().unwrap_or(tail);
    if let Ok(Line::Problem(problem)) = serde_json::from_slice(last_line)
        && problem.is_of_kind(&ProblemKind::Stale)
    {
        return Ok(());
    }
    let problem = Problem::incomplete(STALE).with_kind(ProblemKind::Stale);
    let mut line = Vec::new();
    write::write_line(&mut line, &Line::Problem(problem))?;
    file.write_all(&line)
}
