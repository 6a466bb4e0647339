//! An earlier command's outputs, which must not pass for those of one that ends early.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Line, Problem, Reader, write};
use crate::error::Error;
use crate::files;

const STALE: &str = "these results are old: a later command was to replace them, and ended first";

/// Makes sure that none of `outputs` is green, unless it is one of `inputs`. A results file gets a
/// problem, and so still serves `expect`, `--failed` and `--baseline`. Any other file is discarded.
pub fn retire_old<'a>(
    outputs: impl IntoIterator<Item = &'a Path>,
    inputs: &[PathBuf],
) -> Result<(), Error> {
    let old = outputs.into_iter().filter(|path| path.is_file() && !files::is_among(path, inputs));
    let unmarked = old.filter(|path| Reader::open(path).is_err() || mark(path).is_err());
    files::discard_old(unmarked, inputs)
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
