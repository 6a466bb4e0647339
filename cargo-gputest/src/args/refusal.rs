//! A command line that does not parse.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};

#[derive(Default)]
pub struct Refusal {
    /// What is wrong with the line.
    pub report: String,
    /// Whether it was to run cases, and so may read the file that its `--results` names.
    pub is_run: bool,
    /// What the flags of these names hold, if the command has them.
    pub results: Vec<PathBuf>,
    pub junit: Vec<PathBuf>,
    pub html: Vec<PathBuf>,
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
        let report = error
            .to_string()
            .trim_start_matches("error: ")
            .trim_end()
            .to_owned();
        let name = command.map(clap::Command::get_name);
        let output_flags: &[&str] = match name {
            Some("run" | "perf" | "merge") => &["--results", "--junit"],
            Some("report") => &["--html"],
            Some(_) => &[],
            // The default command, or any whose name is misspelled.
            None => &["--results", "--junit", "--html"],
        };
        let is_run = matches!(name, None | Some("run" | "perf"));
        let mut refusal = Self {
            report,
            is_run,
            ..Self::default()
        };
        refusal.find_paths(words, output_flags);
        refusal
    }

    /// clap stops at the first mistake, so it cannot tell what the later words are.
    fn find_paths(&mut self, words: &[OsString], output_flags: &[&str]) {
        let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"--");
        let mut words = words.iter().take_while(|word| *word != "--").peekable();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            match text.split_once('=').filter(|_| is_flag(word)) {
                Some((flag, value)) if output_flags.contains(&flag) => {
                    self.paths_of(flag).push(value.into());
                }
                Some((_, value)) => self.other_paths.push(value.trim_start_matches('@').into()),
                None if output_flags.contains(&&*text) => {
                    let value = words.next_if(|next| !is_flag(next));
                    self.paths_of(&text).extend(value.map(PathBuf::from));
                }
                None => {
                    let path = text.strip_prefix('@').map_or(Path::new(word), Path::new);
                    self.other_paths.push(path.to_owned());
                }
            }
        }
    }

    fn paths_of(&mut self, output_flag: &str) -> &mut Vec<PathBuf> {
        match output_flag {
            "--results" => &mut self.results,
            "--junit" => &mut self.junit,
            _ => &mut self.html,
        }
    }
}
