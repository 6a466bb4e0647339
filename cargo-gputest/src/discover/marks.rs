//! Reading what the runtime's macros leave in a binary, without running it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use gputest_metadata::protocol::unrun::{TRACE_PREFIX, Trace};
use gputest_metadata::protocol::{HOST_MARK, MARKER_PREFIX, SURVEY_MARK, TRIALS_MARK};
use memchr::memmem;

use crate::error::Error;

/// No mark has this many bytes, since one holds at most a module's path and a file's.
const LONGEST_MARK: usize = 8192;

/// A binary may have hundreds of megabytes, so it is searched this many bytes at a time.
const STEP: usize = 1 << 18;

/// What the marker of `gputest_runtime::main!` says.
pub struct Marker {
    /// The version of the messages that the suite speaks.
    pub protocol: u32,
    /// Whether the suite can say what it runs, which those of the first release cannot.
    pub answers_survey: bool,
    pub serves_trials: bool,
}

impl Marker {
    /// Reads what follows the marker's prefix.
    fn parse(line: &str) -> Option<Self> {
        let (version, rest) = line.split_once(';')?;
        Some(Self {
            protocol: version.parse().ok()?,
            answers_survey: rest.starts_with(SURVEY_MARK),
            serves_trials: rest.starts_with(&format!("{SURVEY_MARK}{TRIALS_MARK}")),
        })
    }
}

/// Finds the marker of a suite, or gives `None` if the binary is no suite.
pub fn marker(binary: &Path) -> Result<Option<Marker>, Error> {
    let found =
        find(binary, MARKER_PREFIX, 1, Marker::parse).map_err(Error::file("read", binary))?;
    Ok(found.into_iter().next())
}

/// Whether a host test was linked into the binary.
pub fn has_host_test(binary: &Path) -> Result<bool, Error> {
    has_text(binary, HOST_MARK)
}

/// Whether the binary holds this text.
pub fn has_text(binary: &Path, text: &str) -> Result<bool, Error> {
    let found = find(binary, text, 1, |_| Some(())).map_err(Error::file("read", binary))?;
    Ok(!found.is_empty())
}

/// Finds every `#[gputest]` and `main!` that was linked into the binary.
pub fn traces(binary: &Path) -> Result<Vec<Trace>, Error> {
    find(binary, TRACE_PREFIX, usize::MAX, Trace::parse).map_err(Error::file("read", binary))
}

/// Gives what `parse` makes of the rest of the line after each `prefix`, up to `most` times.
fn find<T>(
    binary: &Path,
    prefix: &str,
    most: usize,
    parse: impl Fn(&str) -> Option<T>,
) -> io::Result<Vec<T>> {
    let finder = memmem::Finder::new(prefix);
    let mut file = File::open(binary)?;
    let mut window = Vec::new();
    let mut marks = Vec::new();
    for start in (0..file.metadata()?.len()).step_by(STEP) {
        // The window goes on far enough to hold the whole of a mark that begins within the step.
        window.clear();
        file.seek(SeekFrom::Start(start))?;
        let length = STEP + prefix.len() + LONGEST_MARK;
        (&file).take(length as u64).read_to_end(&mut window)?;
        for found in finder.find_iter(&window).take_while(|&found| found < STEP) {
            let rest = &window[found + prefix.len()..];
            let rest = &rest[..rest.len().min(LONGEST_MARK)];
            let end = memchr::memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1);
            // The prefix may also stand alone, as a constant, and then no mark follows it.
            marks.extend(parse(&String::from_utf8_lossy(&rest[..end])));
            if marks.len() == most {
                return Ok(marks);
            }
        }
    }
    Ok(marks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_found_once_wherever_it_lies_among_the_steps() {
        let binary = tempfile::NamedTempFile::new().unwrap();
        for start in STEP - 12..STEP + 2 {
            let mut bytes = vec![0; start];
            bytes.extend(b"mark:one\nmark:two");
            std::fs::write(&binary, bytes).unwrap();
            let found = find(binary.path(), "mark:", 9, |line| Some(line.to_owned()));
            assert_eq!(found.unwrap(), ["one\n", "two"], "at {start}");
        }
    }
}
