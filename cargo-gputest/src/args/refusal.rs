//! A command line that does not parse.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// The commands that take `--results` and `--junit`, beside the default one.
const WRITERS: [&str; 3] = ["run", "perf", "merge"];

pub struct Refusal {
    /// What is wrong with the line.
    pub report: String,
    /// What its `--results` and `--junit` name.
    pub outputs: Vec<PathBuf>,
    /// Every other word, since any may name an input.
    pub other_paths: Vec<PathBuf>,
}

impl Refusal {
    /// `words` are the arguments after the program's name.
    pub(super) fn new(mut error: clap::Error, cli: &clap::Command, words: &[OsString]) -> Self {
        let command = words.first().and_then(|first| cli.find_subcommand(first));
        let is_unknown = error.kind() == ErrorKind::UnknownArgument;
        let stray = error.get(ContextKind::InvalidArg).filter(|_| is_unknown);
        if command.is_none() && stray.is_some_and(|word| !word.to_string().starts_with('-')) {
            let tip = "to select cases, put `--ops` or `run` before their names".into();
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
        }
        let report = error.to_string().trim_start_matches("error: ").trim_end().to_owned();
        let mut refusal = Self { report, outputs: Vec::new(), other_paths: Vec::new() };
        if command.is_none_or(|command| WRITERS.contains(&command.get_name())) {
            refusal.find_paths(words);
        }
        refusal
    }

    /// clap stops at the first mistake, so it cannot tell what the later words are.
    fn find_paths(&mut self, words: &[OsString]) {
        let is_output = |flag: &str| ["--results", "--junit"].contains(&flag);
        let mut words = words.iter().take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            match text.split_once('=').filter(|_| text.starts_with("--")) {
                Some((flag, value)) if is_output(flag) => self.outputs.push(value.into()),
                Some((_, value)) => self.other_paths.push(value.trim_start_matches('@').into()),
                None if is_output(&text) => self.outputs.extend(words.next().map(PathBuf::from)),
                None => {
                    let path = text.strip_prefix('@').map_or(Path::new(word), Path::new);
                    self.other_paths.push(path.to_owned());
                }
            }
        }
    }
}
