//! A command line that does not parse.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::error::Exit;
use crate::{files, terminal};

/// The commands that take `--results` and `--junit`, beside the default one.
const WRITERS: [&str; 3] = ["run", "perf", "merge"];

/// Says what is wrong with `words`, the arguments after the program's name, and exits.
pub fn refuse(mut error: clap::Error, cli: &clap::Command, words: &[OsString]) -> ! {
    if !error.use_stderr() {
        // Help and the version are no errors.
        error.exit();
    }
    let command = words.first().and_then(|first| cli.find_subcommand(first));
    let stray =
        error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument);
    if command.is_none() && stray.is_some_and(|word| !word.to_string().starts_with('-')) {
        let tip = "to select cases, put `--ops` or `run` before their names".into();
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
    }
    let report = error.to_string();
    terminal::error(report.trim_start_matches("error: ").trim_end(), &[]);

    let writes = match command {
        Some(command) => WRITERS.contains(&command.get_name()),
        None => error.kind() != ErrorKind::InvalidSubcommand,
    };
    if writes {
        let (outputs, others) = named_paths(words);
        if let Err(cause) = files::discard_old(outputs.iter().map(PathBuf::as_path), &others) {
            terminal::refuse(&cause);
        }
    }
    std::process::exit(Exit::Usage as i32)
}

/// What `--results` and `--junit` name, and then every other word, since any may name an input.
/// clap stops at the first mistake, so it cannot tell.
fn named_paths(words: &[OsString]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let is_output = |flag: &str| ["--results", "--junit"].contains(&flag);
    let mut outputs = Vec::new();
    let mut others = Vec::new();
    let mut words = words.iter().take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        match text.split_once('=').filter(|_| text.starts_with("--")) {
            Some((flag, value)) if is_output(flag) => outputs.push(value.into()),
            Some((_, value)) => others.push(value.trim_start_matches('@').into()),
            None if is_output(&text) => outputs.extend(words.next().map(PathBuf::from)),
            None => others.push(text.strip_prefix('@').map_or(Path::new(word), Path::new).into()),
        }
    }
    (outputs, others)
}
