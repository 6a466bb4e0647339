//! The terms in flags, and in the files that `@file` names.

use std::io::Read;
use std::path::{Path, PathBuf};

use gputest_metadata::filter::{self, Term};

use crate::args::SelectArgs;
use crate::error::Error;
use crate::files;

/// Room for the names of the largest suite.
const LARGEST_FILE: u64 = 256 << 20;

pub fn read(lists: &[String]) -> Result<Vec<Term>, Error> {
    let mut terms = Vec::new();
    for list in lists {
        read_list(list, None, &mut terms)?;
    }
    Ok(terms)
}

/// The files that `@file` names, in the lists that can be read.
pub fn files_of_terms(args: &SelectArgs) -> Vec<PathBuf> {
    let lists = args.ops.iter().chain(&args.exclude_ops);
    let parts = lists.flat_map(|list| filter::split_list(list).unwrap_or_default());
    parts.filter_map(named_file).map(Path::to_owned).collect()
}

fn named_file(part: &str) -> Option<&Path> {
    part.strip_prefix('@').map(|path| Path::new(path.trim()))
}

/// The term for one case, where its defaults are not at hand: a bare family would mean all of it.
pub fn term_for(name: &str) -> String {
    if name.ends_with(')') {
        name.to_owned()
    } else {
        format!("{name}()")
    }
}

fn read_list(list: &str, file: Option<&Path>, terms: &mut Vec<Term>) -> Result<(), Error> {
    let unreadable = |cause| Error::Term {
        file: file.map(Path::to_owned),
        cause,
    };
    for part in filter::split_list(list).map_err(unreadable)? {
        match (named_file(part), file) {
            (None, _) => terms.push(part.parse().map_err(unreadable)?),
            (Some(path), None) => read_list(&without_comments(path)?, Some(path), terms)?,
            (Some(_), Some(file)) => {
                return Err(Error::TermFile {
                    path: file.to_owned(),
                    problem: "may not name another with `@`",
                });
            }
        }
    }
    Ok(())
}

fn without_comments(path: &Path) -> Result<String, Error> {
    let mut text = String::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_string(&mut text));
    if read.map_err(Error::file("read", path))? as u64 > LARGEST_FILE {
        return Err(Error::TermFile {
            path: path.to_owned(),
            problem: "is larger than 256 MiB",
        });
    }
    let text = files::without_bom(text);
    let lines = text
        .split(['\n', '\r'])
        .map(|line| line.split_once('#').map_or(line, |(terms, _)| terms));
    Ok(lines.collect::<Vec<_>>().join("\n"))
}
