//! Reading what the runtime's macros leave in a binary, without running it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use aho_corasick::AhoCorasick;
use gputest_metadata::protocol::unrun::{TRACE_PREFIX, Trace};
use gputest_metadata::protocol::{MARKER_PREFIX, SURVEY_MARK};

use crate::error::Error;

/// Longer than any mark, which holds at most a module's path and a file's.
const LONGEST_MARK: u64 = 8192;

/// What the marker of `gputest_runtime::main!` says.
pub struct Marker {
    pub protocol: u32,
    /// Suites of the first release do not.
    pub answers_survey: bool,
}

/// `None` if the binary is no suite.
pub fn marker(binary: &Path) -> Result<Option<Marker>, Error> {
    let parse = |line: &str| {
        let (version, rest) = line.split_once(';')?;
        Some(Marker {
            protocol: version.parse().ok()?,
            answers_survey: rest.starts_with(SURVEY_MARK),
        })
    };
    let found = find(binary, MARKER_PREFIX, 1, parse).map_err(Error::file("read", binary))?;
    Ok(found.into_iter().next())
}

/// Every `#[gputest]` and `main!` that was linked into the binary.
pub fn traces(binary: &Path) -> Result<Vec<Trace>, Error> {
    find(binary, TRACE_PREFIX, usize::MAX, Trace::parse).map_err(Error::file("read", binary))
}

/// What `parse` makes of the rest of the line after each `prefix`, up to `most` times.
fn find<T>(
    binary: &Path,
    prefix: &str,
    most: usize,
    parse: impl Fn(&str) -> Option<T>,
) -> io::Result<Vec<T>> {
    let searcher = AhoCorasick::new([prefix]).map_err(io::Error::other)?;
    let mut file = File::open(binary)?;
    let mut marks = Vec::new();
    for found in searcher.stream_find_iter(File::open(binary)?) {
        file.seek(SeekFrom::Start(found?.end() as u64))?;
        let mut line = Vec::new();
        BufReader::new((&file).take(LONGEST_MARK)).read_until(b'\n', &mut line)?;
        marks.extend(parse(&String::from_utf8_lossy(&line)));
        if marks.len() == most {
            break;
        }
    }
    Ok(marks)
}
