//! A command line that does not parse.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// What is wrong with a command line, and the files that it seems to name. An output of an earlier
/// command must not pass for this one's.
#[derive(Default)]
pub struct UsageError {
    /// What clap says of the line.
    pub message: String,
    /// Whether it was to run cases, and so may read the file that its `--results` names.
    pub is_run: bool,
    /// The values of `--results`, if the command has that flag.
    pub results: Vec<PathBuf>,
    /// The values of `--junit`, if the command has that flag.
    pub junit: Vec<PathBuf>,
    /// The values of `--html`, if the command has that flag.
    pub html: Vec<PathBuf>,
    /// Every other word, since any may name an input.
    pub other_paths: Vec<PathBuf>,
}

impl UsageError {
    /// `words` are the arguments after the program's name.
    pub(super) fn new(mut error: clap::Error, cli: &clap::Command, words: &[OsString]) -> Self {
        let subcommand = words
            .first()
            .and_then(|first| cli.find_subcommand(first))
            .map(clap::Command::get_name);
        if subcommand.is_none() && is_about_a_stray_word(&error) {
            let tip = "to select cases, put `--ops` or `run` before their names".into();
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
        }
        let output_flags: &[&str] = match subcommand {
            Some("run" | "perf" | "merge") => &["--results", "--junit"],
            Some("report") => &["--html"],
            Some(_) => &[],
            // The default command, or any whose name is misspelled.
            None => &["--results", "--junit", "--html"],
        };
        // clap gives its message only as text, which begins with a label that we print ourselves.
        let rendered = error.to_string();
        let mut usage_error = Self {
            message: rendered.trim_start_matches("error: ").trim_end().to_owned(),
            is_run: matches!(subcommand, None | Some("run" | "perf")),
            ..Self::default()
        };
        usage_error.find_paths(words, output_flags);
        usage_error
    }

    /// Sorts the words into outputs and others. clap stops at the first mistake, so it cannot tell
    /// what the later words are.
    fn find_paths(&mut self, words: &[OsString], output_flags: &[&str]) {
        // What follows `--` is nextest's.
        let mut words = words.iter().take_while(|word| *word != "--").peekable();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            if is_long_flag(word)
                && let Some((flag, value)) = text.split_once('=')
            {
                if output_flags.contains(&flag) {
                    self.paths_of(flag).push(value.into());
                } else {
                    self.other_paths.push(value.trim_start_matches('@').into());
                }
            } else if output_flags.contains(&text.as_ref()) {
                if let Some(value) = words.next_if(|next| !is_long_flag(next)) {
                    self.paths_of(&text).push(value.into());
                }
            } else if let Some(file_of_terms) = text.strip_prefix('@') {
                self.other_paths.push(file_of_terms.into());
            } else {
                self.other_paths.push(word.into());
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

/// Whether clap met a word that is not a flag, such as a case's name, where it takes none.
fn is_about_a_stray_word(error: &clap::Error) -> bool {
    if error.kind() != ErrorKind::UnknownArgument {
        return false;
    }
    let word = error.get(ContextKind::InvalidArg);
    word.is_some_and(|word| !word.to_string().starts_with('-'))
}

fn is_long_flag(word: &OsString) -> bool {
    word.as_encoded_bytes().starts_with(b"--")
}
