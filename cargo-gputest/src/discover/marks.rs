//! Reading what the runtime's macros leave in a binary, without running it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use aho_corasick::AhoCorasick;
use gputest_metadata::protocol::unrun::{TRACE_PREFIX, Trace};
use gputest_metadata::protocol::{HOST_MARK, MARKER_PREFIX, SURVEY_MARK, TRIALS_MARK};

use crate::error::Error;

/// No mark has this many bytes, since one holds at most a module's path and a file's.
const LONGEST_MARK: u64 = 8192;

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
    let found = find(binary, HOST_MARK, 1, |_| Some(())).map_err(Error::file("read", binary))?;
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
    let searcher = AhoCorasick::new([prefix]).map_err(io::Error::other)?;
    // A binary may have hundreds of megabytes, so it is searched as a stream. This second handle
    // reads each mark without moving the search.
    let mut file = File::open(binary)?;
    let mut marks = Vec::new();
    for found in searcher.stream_find_iter(File::open(binary)?) {
        file.seek(SeekFrom::Start(found?.end() as u64))?;
        let mut line = Vec::new();
        BufReader::new((&file).take(LONGEST_MARK)).read_until(b'\n', &mut line)?;
        // The prefix may also stand alone, as a constant, and then no mark follows it.
        if let Some(mark) = parse(&String::from_utf8_lossy(&line)) {
            marks.push(mark);
        }
        if marks.len() == most {
            break;
        }
    }
    Ok(marks)
}
