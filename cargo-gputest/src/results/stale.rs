//! An earlier command's outputs, which must not pass for those of one that ends early.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Line, Problem, Reader, write};
use crate::error::Error;
use crate::{files, terminal};

const STALE: &str = "these results are old: a later command was to replace them, and ended first";

/// A kind of file that we write.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Results,
    /// Results that `merge` would take for another try of the run that replaces them.
    ResultsToRemove,
    Junit,
    Page,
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
            Self::Junit => opens_with(path, "<?xml", r#"<testsuites name="cargo-gputest""#),
            Self::Page => opens_with(path, "<!doctype html>", "<title>GPU tests: "),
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
        let mut outcome = Ok(());
        for (output, path) in outputs {
            if output.is_at(path) && !files::is_among(path, inputs) {
                // One that cannot go is no reason to leave the others.
                outcome = outcome.and(retired.add(output, path));
            }
        }
        outcome.map(|()| retired)
    }

    /// Says that the command has begun its own outputs, so that there is nothing to tell.
    pub fn replaced(&mut self) {
        self.notes.clear();
    }

    fn add(&mut self, output: Output, path: &Path) -> Result<(), Error> {
        let fate = if output == Output::Results && Reader::open(path).is_ok() && mark(path).is_ok()
        {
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
        self.notes.iter().for_each(terminal::note);
    }
}

/// Whether the file begins with `start`, and has `signature` soon after.
fn opens_with(path: &Path, start: &str, signature: &str) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(1024).read_to_end(&mut head));
    let head = files::without_bom(String::from_utf8_lossy(&head).into_owned());
    read.is_ok() && head.trim_start().starts_with(start) && head.contains(signature)
}

/// Ends the file with the problem, once.
fn mark(path: &Path) -> io::Result<()> {
    let mut line = Vec::new();
    write::write_line(&mut line, &Line::Problem(Problem::incomplete(STALE)))?;
    let mut file = File::options().read(true).append(true).open(path)?;
    let mut tail = Vec::new();
    file.seek(SeekFrom::End(-(line.len() as i64)))?;
    file.read_to_end(&mut tail)?;
    if tail == line {
        Ok(())
    } else if tail.ends_with(b"\n") {
        file.write_all(&line)
    } else {
        Err(io::Error::other("its last line is unfinished"))
    }
}
