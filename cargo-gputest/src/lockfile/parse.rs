//! Reading the text of a lockfile.

use std::path::Path;

use gputest_metadata::category;
use gputest_metadata::name::Name;

use super::{DEFAULT_PREFIX, FORMAT, LockedSuite, Lockfile};
use crate::error::Error;

const CONFLICT_MARKERS: [&str; 3] = ["<<<<<<<", "=======", ">>>>>>>"];

/// One line of the file, without the spaces around it.
#[derive(Clone, Copy)]
struct Line<'a> {
    path: &'a Path,
    number: usize,
    text: &'a str,
}

impl Line<'_> {
    fn error(self, problem: impl ToString) -> Error {
        Error::LockBroken {
            path: self.path.to_owned(),
            line: self.number,
            problem: problem.to_string(),
        }
    }
}

/// Parses the text of the file at `path`. Lines may come in any order and more than once, as a union
/// merge leaves them.
pub fn parse(text: &str, path: &Path) -> Result<Lockfile, Error> {
    // A conflict is looked for first, since it explains whatever else is wrong.
    for line in lines(text, path) {
        if CONFLICT_MARKERS
            .iter()
            .any(|marker| line.text.starts_with(marker))
        {
            return Err(line.error("a merge conflict has not been resolved"));
        }
    }

    let mut lines = lines(text, path);
    let empty_file = Line {
        path,
        number: 1,
        text: "",
    };
    check_format(lines.next().unwrap_or(empty_file))?;

    let mut lockfile = Lockfile::default();
    let mut current_suite = None;
    for line in lines {
        if let Some(id) = suite_id(line.text) {
            current_suite = Some(lockfile.suites.entry(id.to_owned()).or_default());
        } else if let Some(suite) = &mut current_suite {
            add_entry(suite, line)?;
        } else {
            return Err(line.error("a case comes before any [suite]"));
        }
    }
    Ok(lockfile)
}

/// Gives the lines that are neither blank nor comments.
fn lines<'a>(text: &'a str, path: &'a Path) -> impl Iterator<Item = Line<'a>> {
    text.lines()
        .enumerate()
        .map(move |(index, text)| Line {
            path,
            number: index + 1,
            text: text.trim(),
        })
        .filter(|line| !line.text.is_empty() && !line.text.starts_with('#'))
}

fn check_format(first: Line<'_>) -> Result<(), Error> {
    let version = first.text.strip_prefix("format").unwrap_or_default();
    match version.trim().parse::<u32>() {
        Ok(FORMAT) => Ok(()),
        Ok(found) if found > FORMAT => Err(Error::NewerFormat {
            path: first.path.to_owned(),
            found,
            known: FORMAT,
        }),
        _ => Err(first.error(format_args!("the first line should be `format {FORMAT}`"))),
    }
}

/// Gives the id in a line of the form `[package::target]`.
fn suite_id(line: &str) -> Option<&str> {
    let id = line.strip_prefix('[')?.strip_suffix(']')?;
    Some(id.trim())
}

/// Adds a line of the form `NAME CATEGORY...` or `@default NAME`.
fn add_entry(suite: &mut LockedSuite, line: Line<'_>) -> Result<(), Error> {
    let default = line.text.strip_prefix(DEFAULT_PREFIX);
    let mut words = default.unwrap_or(line.text).split_whitespace();
    let name = words.next().unwrap_or_default();
    Name::parse(name).map_err(|problem| line.error(problem))?;
    let categories: Vec<&str> = words.collect();
    for word in &categories {
        category::check_name(word).map_err(|problem| line.error(problem))?;
    }

    if default.is_some() {
        suite.defaults.insert(name.to_owned());
    } else {
        suite.cases.insert(name.to_owned(), categories.join(" "));
    }
    Ok(())
}
