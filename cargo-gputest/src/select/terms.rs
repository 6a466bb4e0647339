//! The terms in flags, and in the files that `@file` names.

use std::io::Read;
use std::path::{Path, PathBuf};

use gputest_metadata::filter::{self, Term};

use crate::args::SelectArgs;
use crate::error::Error;
use crate::files;

/// The most bytes in a file of terms, which leaves room for the names of the largest suite.
const LARGEST_FILE: u64 = 256 << 20;

/// Parses the values of a flag, each of which is a list of terms and of `@file`.
pub fn read(lists: &[String]) -> Result<Vec<Term>, Error> {
    let mut terms = Vec::new();
    for list in lists {
        for part in filter::split_list(list)? {
            match named_file(part) {
                Some(path) => terms.extend(read_file(path)?),
                None => terms.push(part.parse()?),
            }
        }
    }
    Ok(terms)
}

/// Gives the files that `@file` names in the flags.
pub fn files_of_terms(args: &SelectArgs) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for list in args.ops.iter().chain(&args.exclude_ops) {
        // A list that cannot be split is refused later, when its terms are read.
        for part in filter::split_list(list).unwrap_or_default() {
            if let Some(path) = named_file(part) {
                paths.push(path.to_owned());
            }
        }
    }
    paths
}

fn named_file(part: &str) -> Option<&Path> {
    part.strip_prefix('@').map(|path| Path::new(path.trim()))
}

/// Gives the term for one case, where its defaults are not at hand.
pub fn term_for(name: &str) -> String {
    if name.ends_with(')') {
        name.to_owned()
    } else {
        // A bare family would mean all of its cases.
        format!("{name}()")
    }
}

fn read_file(path: &Path) -> Result<Vec<Term>, Error> {
    let in_file = |cause| Error::TermInFile {
        file: path.to_owned(),
        cause,
    };
    let list = without_comments(&read_text(path)?);
    let mut terms = Vec::new();
    for part in filter::split_list(&list).map_err(in_file)? {
        if named_file(part).is_some() {
            return Err(Error::TermFile {
                path: path.to_owned(),
                problem: "may not name another with `@`",
            });
        }
        terms.push(part.parse().map_err(in_file)?);
    }
    Ok(terms)
}

fn read_text(path: &Path) -> Result<String, Error> {
    let file = std::fs::File::open(path).map_err(Error::file("read", path))?;
    // The path may be a pipe or a device, whose size is known only by reading it.
    let mut text = String::new();
    let length = file
        .take(LARGEST_FILE + 1)
        .read_to_string(&mut text)
        .map_err(Error::file("read", path))?;
    if length as u64 > LARGEST_FILE {
        return Err(Error::TermFile {
            path: path.to_owned(),
            problem: "is larger than 256 MiB",
        });
    }
    Ok(files::without_bom(text))
}

fn without_comments(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.split(['\n', '\r']) {
        let (terms, _comment) = line.split_once('#').unwrap_or((line, ""));
        lines.push(terms);
    }
    lines.join("\n")
}
